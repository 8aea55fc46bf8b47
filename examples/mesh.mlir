// A task shader launches two mesh workgroups and passes them a payload of one field.
// Each draws a triangle of that size, with an invocation for each corner.
//
//   shader-run examples/mesh.mlir --size 256x256 -o out.png

!Payload = !shader.struct<"Payload" (size: f32)>

shader.entry task @launch(
    %payload: !shader.ptr<!Payload, TaskPayloadWorkgroupEXT> payload)
    workgroup_size(1, 1, 1) {
  %size = arith.constant 0.375 : f32
  %field = shader.access %payload["size"] : !shader.ptr<!Payload, TaskPayloadWorkgroupEXT>
  shader.store %size, %field : !shader.ptr<f32, TaskPayloadWorkgroupEXT>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  shader.emit_mesh_tasks %two, %one, %one
  shader.return
}

shader.entry mesh @build(
    %payload: !Payload payload,
    %group: vector<3xi32> builtin(WorkgroupId),
    %corner: index builtin(LocalInvocationIndex),
    %positions: memref<3xvector<4xf32>> builtin(Position),
    %tints: memref<3xvector<4xf32>> output(0),
    %triangles: memref<1xvector<3xi32>> builtin(PrimitiveTriangleIndicesEXT))
    workgroup_size(3, 1, 1) triangles(vertices = 3, primitives = 1) {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  shader.set_mesh_outputs %three, %one

  %shape = arith.constant dense<[
      [0.0, -1.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0], [-1.0, 1.0, 0.0, 0.0]]> : vector<3x4xf32>
  %centres = arith.constant dense<[[-0.5, 0.0, 0.0, 1.0], [0.5, 0.0, 0.0, 1.0]]> : vector<2x4xf32>
  %column = vector.extract %group[0] : i32 from vector<3xi32>
  %which = arith.index_castui %column : i32 to index
  %centre = vector.extract %centres[%which] : vector<4xf32> from vector<2x4xf32>
  %direction = vector.extract %shape[%corner] : vector<4xf32> from vector<3x4xf32>
  %size = shader.extract %payload["size"] : !Payload
  %sizes = vector.broadcast %size : f32 to vector<4xf32>
  %position = math.fma %direction, %sizes, %centre : vector<4xf32>
  memref.store %position, %positions[%corner] : memref<3xvector<4xf32>>

  %colors = arith.constant dense<[
      [1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]> : vector<3x4xf32>
  %color = vector.extract %colors[%corner] : vector<4xf32> from vector<3x4xf32>
  memref.store %color, %tints[%corner] : memref<3xvector<4xf32>>

  %zero = arith.constant 0 : index
  %first = arith.cmpi eq, %corner, %zero : index
  scf.if %first {
    %indices = arith.constant dense<[0, 1, 2]> : vector<3xi32>
    memref.store %indices, %triangles[%zero] : memref<1xvector<3xi32>>
  }
  shader.return
}

shader.entry fragment @paint(
    %tint: vector<4xf32> input(0),
    %color: memref<vector<4xf32>> output(0)) {
  memref.store %tint, %color[] : memref<vector<4xf32>>
  shader.return
}
