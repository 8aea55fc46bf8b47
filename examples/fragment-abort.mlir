// Rings around the centre take their colours from a table, which is too short for the
// corners. shader-run reports the bad index with a pixel, exits with 2, and still writes
// the picture. Add --mark-aborts to see where the shader failed.
//
//   shader-run examples/fragment-abort.mlir --size 256x256 -o out.png

memref.global "private" constant @palette : memref<4x3xf32> =
    dense<[[1.0, 1.0, 1.0], [1.0, 0.8, 0.2], [0.8, 0.4, 0.2], [0.2, 0.4, 0.6]]>

func.func private @ring_color(%ring: index) -> vector<3xf32> {
  %zero = arith.constant 0 : index
  %palette = memref.get_global @palette : memref<4x3xf32>
  %color = vector.load %palette[%ring, %zero] : memref<4x3xf32>, vector<3xf32>
  return %color : vector<3xf32>
}

shader.entry fragment @main(
    %uv: vector<2xf32> input(0),
    %color: memref<vector<4xf32>> output(0)) {
  %centre = arith.constant dense<0.5> : vector<2xf32>
  %rings = arith.constant 8.0 : f32
  %radius = shader.glsl distance %uv, %centre : vector<2xf32>
  %scaled = arith.mulf %radius, %rings : f32
  %whole = arith.fptoui %scaled : f32 to i32
  %ring = arith.index_castui %whole : i32 to index
  %rgb = func.call @ring_color(%ring) : (index) -> vector<3xf32>
  %ones = arith.constant dense<1.0> : vector<3xf32>
  %rgba = vector.shuffle %rgb, %ones [0, 1, 2, 3] : vector<3xf32>, vector<3xf32>
  memref.store %rgba, %color[] : memref<vector<4xf32>>
  shader.return
}
