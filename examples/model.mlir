// A textured, lit, depth-tested model. make_model.py writes its mesh, texture and uniforms:
//
//   python3 examples/make_model.py knot
//   shader-run examples/model.mlir --size 256x256 -o out.png --depth-test \
//       --vertex position=knot/position.npy --vertex normal=knot/normal.npy \
//       --vertex uv=knot/uv.npy --indices knot/indices.npy \
//       --texture albedo=knot/albedo.png --set scene=knot/scene.npy

!mat4 = !shader.matrix<4 x vector<4xf32>>
!mat3 = !shader.matrix<3 x vector<3xf32>>
!Light = !shader.struct<"Light" (direction: vector<3xf32>, ambient: f32, shininess: f32)>
!Scene = !shader.struct<"Scene" (to_clip: !mat4, rotation: !mat3, light: !Light)>

shader.entry vertex @project(
    %position: vector<3xf32> input(0),
    %normal: vector<3xf32> input(1),
    %uv: vector<2xf32> input(2),
    %scene: !Scene uniform(0, 0),
    %clip: memref<vector<4xf32>> builtin(Position),
    %turned_normal: memref<vector<3xf32>> output(0),
    %passed_uv: memref<vector<2xf32>> output(1)) {
  %to_clip = shader.extract %scene["to_clip"] : !Scene
  %rotation = shader.extract %scene["rotation"] : !Scene
  %ones = arith.constant dense<1.0> : vector<3xf32>
  %point = vector.shuffle %position, %ones [0, 1, 2, 3] : vector<3xf32>, vector<3xf32>
  %projected = shader.matmul %to_clip, %point : !mat4, vector<4xf32>
  %turned = shader.matmul %rotation, %normal : !mat3, vector<3xf32>
  memref.store %projected, %clip[] : memref<vector<4xf32>>
  memref.store %turned, %turned_normal[] : memref<vector<3xf32>>
  memref.store %uv, %passed_uv[] : memref<vector<2xf32>>
  shader.return
}

// The diffuse and the specular term, for a viewer far along +z.
func.func private @illuminate(%light: !Light, %normal: vector<3xf32>) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %direction = shader.extract %light["direction"] : !Light
  %ambient = shader.extract %light["ambient"] : !Light
  %facing = shader.glsl dot %normal, %direction : vector<3xf32>
  %lit = arith.maxnumf %facing, %zero : f32
  %diffuse = shader.glsl mix %ambient, %one, %lit : f32

  %view = arith.constant dense<[0.0, 0.0, 1.0]> : vector<3xf32>
  %between = arith.addf %direction, %view : vector<3xf32>
  %halfway = shader.glsl normalize %between : vector<3xf32>
  %aligned = shader.glsl dot %normal, %halfway : vector<3xf32>
  %cosine = arith.maxnumf %aligned, %zero : f32
  %shininess = shader.extract %light["shininess"] : !Light
  %highlight = math.powf %cosine, %shininess : f32
  %gloss = arith.constant 0.5 : f32
  %specular = arith.mulf %highlight, %gloss : f32
  return %diffuse, %specular : f32, f32
}

shader.entry fragment @shade(
    %normal: vector<3xf32> input(0),
    %uv: vector<2xf32> input(1),
    %scene: !Scene uniform(0, 0),
    %albedo: !shader.sampled_image<2d, f32> resource(0, 1),
    %color: memref<vector<4xf32>> output(0)) {
  %light = shader.extract %scene["light"] : !Scene
  %unit = shader.glsl normalize %normal : vector<3xf32>
  %diffuse, %specular = func.call @illuminate(%light, %unit) : (!Light, vector<3xf32>) -> (f32, f32)
  %texel = shader.sample %albedo[%uv] : !shader.sampled_image<2d, f32> -> vector<4xf32>
  %scale = vector.broadcast %diffuse : f32 to vector<4xf32>
  %shine = vector.broadcast %specular : f32 to vector<4xf32>
  %shaded = math.fma %texel, %scale, %shine : vector<4xf32>
  %one = arith.constant 1.0 : f32
  %opaque = vector.insert %one, %shaded[3] : f32 into vector<4xf32>
  memref.store %opaque, %color[] : memref<vector<4xf32>>
  shader.return
}
