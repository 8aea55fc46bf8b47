// RUN: shader-opt %s --split-input-file --verify-diagnostics --shader-verify-stages

func.func @inner(%x: f32) {
  // expected-error @+1 {{'shader.dpdx' needs a fragment shader, but 'place' is a vertex shader}}
  %slope = shader.dpdx %x : f32
  return
}
func.func @outer(%x: f32) {
  // expected-note @+1 {{'inner' is called here}}
  func.call @inner(%x) : (f32) -> ()
  return
}
shader.entry fragment @paint(%x: f32 push_constant) {
  func.call @outer(%x) : (f32) -> ()
  shader.return
}
shader.entry vertex @place(%x: f32 push_constant) {
  // expected-note @+1 {{'outer' is called here}}
  func.call @outer(%x) : (f32) -> ()
  shader.return
}

// -----

shader.entry fragment @main() {
  // expected-error @+1 {{needs a compute, task or mesh shader}}
  shader.barrier
  shader.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @+1 {{'shader.discard' needs a fragment shader}}
  shader.discard
  shader.return
}

// -----

shader.entry vertex @main() {
  // expected-error @+1 {{'OpKill' needs a fragment shader}}
  shader.terminate "OpKill"
  shader.return
}

// -----

shader.entry vertex @main(%t: !shader.sampled_image<2d, f32> resource(0, 0), %uv: vector<2xf32> input(0)) {
  // expected-note @+2 {{give it lod}}
  // expected-error @+1 {{needs a fragment shader}}
  %r = shader.sample %t[%uv] : !shader.sampled_image<2d, f32> -> vector<4xf32>
  shader.return
}

// -----

shader.entry mesh @main(%n: i32 push_constant) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  // expected-error @+1 {{needs a task shader}}
  shader.emit_mesh_tasks %n, %n, %n
  shader.return
}

// -----

shader.entry task @main(%n: i32 push_constant) workgroup_size(1, 1, 1) {
  // expected-error @+1 {{needs a mesh shader}}
  shader.set_mesh_outputs %n, %n
  shader.return
}

// -----

shader.entry mesh @main(%n: i32 push_constant) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.set_mesh_outputs %n, %n
  // expected-error @+1 {{may set its outputs only once}}
  shader.set_mesh_outputs %n, %n
  shader.return
}

// -----

shader.entry task @main(%n: i32 push_constant, %c: i1 spec_constant(0)) workgroup_size(1, 1, 1) {
  scf.if %c { shader.emit_mesh_tasks %n, %n, %n }
  // expected-note @+2 {{to draw nothing}}
  // expected-error @+1 {{must end in shader.emit_mesh_tasks}}
  shader.return
}

// -----

// Every path launches or aborts.
shader.entry task @main(%n: i32 push_constant, %c: i1 spec_constant(0)) workgroup_size(1, 1, 1) {
  cf.cond_br %c, ^either, ^launch
^either:
  scf.if %c { shader.emit_mesh_tasks %n, %n, %n } else { shader.abort "no" }
  cf.br ^end
^launch:
  shader.emit_mesh_tasks %n, %n, %n
  cf.br ^end
^end:
  shader.return
}

// -----

func.func @launch(%n: i32) {
  // expected-error @+1 {{must stand in the entry point itself}}
  shader.emit_mesh_tasks %n, %n, %n
  return
}
shader.entry task @main(%n: i32 push_constant) workgroup_size(1, 1, 1) {
  func.call @launch(%n) : (i32) -> ()
  shader.return
}

// -----

// expected-error @+1 {{needs its topology and limits}}
shader.entry mesh @main() workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @+1 {{only a fragment shader has the mode EarlyFragmentTests}}
shader.entry vertex @main() early_fragment_tests {
  shader.return
}

// -----

module attributes {shader.target = #shader.target<vulkan = 1, spirv = 3>} {
  // expected-error @+1 {{mesh shading needs --target-env=vulkan1.2}}
  shader.entry fragment @main(%x: f32 input(0) per_primitive) {
    shader.return
  }
}

// -----

// expected-note @+1 {{that shader is here}}
shader.entry vertex @first(%a: memref<f32> output(0)) {
  shader.return
}
// expected-error @+1 {{reads location 1, component 0, where no output of the vertex shader starts}}
shader.entry fragment @second(%b: f32 input(1)) {
  shader.return
}

// -----

// expected-note @+1 {{there 'a' is}}
shader.entry vertex @first(%a: memref<ui32> output(0)) {
  shader.return
}
// expected-error @+1 {{disagrees with the vertex shader about its type}}
shader.entry fragment @second(%b: si32 input(0) flat) {
  shader.return
}

// -----

// expected-note @+1 {{there 'a' is}}
shader.entry mesh @first(%a: memref<1xf32> output(0) per_primitive) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.return
}
// expected-error @+1 {{about 'per_primitive'}}
shader.entry fragment @second(%b: f32 input(0)) {
  shader.return
}

// -----

// expected-note @+1 {{there 'a' is}}
shader.entry vertex @first(%a: f32 uniform(0, 0)) {
  shader.return
}
// expected-error @+1 {{about binding 0:0}}
shader.entry fragment @second(%b: !shader.sampler resource(0, 0)) {
  shader.return
}

// -----

// expected-note @+1 {{there 'a' is}}
shader.entry vertex @first(%a: f32 push_constant) {
  shader.return
}
// expected-error @+1 {{about the push constant 'a'}}
shader.entry fragment @second(%a: i32 push_constant) {
  shader.return
}

// -----

// expected-note @+1 {{there 'a' is}}
shader.entry task @first(%a: !shader.ptr<!shader.struct<(a: f32)>, TaskPayloadWorkgroupEXT> payload) workgroup_size(1, 1, 1) {
  %n = arith.constant 1 : i32
  shader.emit_mesh_tasks %n, %n, %n
  shader.return
}
// expected-error @+1 {{disagrees with the task shader about its type}}
shader.entry mesh @second(%b: !shader.struct<(a: i32)> payload) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.return
}

// -----

shader.entry task @first() workgroup_size(1, 1, 1) {
  %n = arith.constant 1 : i32
  shader.emit_mesh_tasks %n, %n, %n
  shader.return
}
// expected-error @+1 {{the task shader sends none}}
shader.entry mesh @second(%b: !shader.struct<(a: i32)> payload) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.return
}

// -----

// Two fragment shaders are not one draw, so nothing says which goes with the vertex shader.
shader.entry vertex @place() { shader.return }
shader.entry fragment @one(%x: f32 input(0)) { shader.return }
shader.entry fragment @other() { shader.return }
