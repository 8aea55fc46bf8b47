// A lone fragment shader with nested branches. shader-run draws it over the whole
// picture, with `uv` from (0, 0) at the top left to (1, 1) at the bottom right.
//
//   shader-run examples/quadrants.mlir --size 256x256 -o out.png

shader.entry fragment @main(
    %uv: vector<2xf32> input(0),
    %color: memref<vector<4xf32>> output(0)) {
  %half = arith.constant 0.5 : f32
  %x = vector.extract %uv[0] : f32 from vector<2xf32>
  %y = vector.extract %uv[1] : f32 from vector<2xf32>
  %left = arith.cmpf olt, %x, %half : f32
  %top = arith.cmpf olt, %y, %half : f32
  %chosen = scf.if %top -> vector<4xf32> {
    %above = scf.if %left -> vector<4xf32> {
      %red = arith.constant dense<[1.0, 0.0, 0.0, 1.0]> : vector<4xf32>
      scf.yield %red : vector<4xf32>
    } else {
      %blue = arith.constant dense<[0.0, 0.0, 1.0, 1.0]> : vector<4xf32>
      scf.yield %blue : vector<4xf32>
    }
    scf.yield %above : vector<4xf32>
  } else {
    %below = scf.if %left -> vector<4xf32> {
      %white = arith.constant dense<1.0> : vector<4xf32>
      scf.yield %white : vector<4xf32>
    } else {
      %green = arith.constant dense<[0.0, 1.0, 0.0, 1.0]> : vector<4xf32>
      scf.yield %green : vector<4xf32>
    }
    scf.yield %below : vector<4xf32>
  }
  memref.store %chosen, %color[] : memref<vector<4xf32>>
  shader.return
}
