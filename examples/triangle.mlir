// A vertex and a fragment shader: one triangle whose colour is interpolated.
//
//   shader-run examples/triangle.mlir --size 256x256 -o out.png

shader.entry vertex @place(
    %vertex: index builtin(VertexIndex),
    %position: memref<vector<4xf32>> builtin(Position),
    %tint: memref<vector<4xf32>> output(0)) {
  %corners = arith.constant dense<[
      [0.0, -0.75, 0.0, 1.0], [0.75, 0.75, 0.0, 1.0], [-0.75, 0.75, 0.0, 1.0]]> : vector<3x4xf32>
  %colors = arith.constant dense<[
      [1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]> : vector<3x4xf32>
  %corner = vector.extract %corners[%vertex] : vector<4xf32> from vector<3x4xf32>
  %color = vector.extract %colors[%vertex] : vector<4xf32> from vector<3x4xf32>
  memref.store %corner, %position[] : memref<vector<4xf32>>
  memref.store %color, %tint[] : memref<vector<4xf32>>
  shader.return
}

shader.entry fragment @paint(
    %tint: vector<4xf32> input(0),
    %color: memref<vector<4xf32>> output(0)) {
  memref.store %tint, %color[] : memref<vector<4xf32>>
  shader.return
}
