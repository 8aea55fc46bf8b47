// RUN: shader-opt %s --split-input-file --verify-diagnostics --shader-lower-interface \
// RUN:   --shader-lower-graphics-ops

shader.entry compute @main(
    // expected-error @+1 {{offset 4 of 'b' must be at least 4 and a multiple of 16}}
    %p: !shader.ptr<!shader.struct<(a: f32, b: vector<3xf32> {Offset = 4})>, StorageBuffer> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{offset 4 of 'b' must be at least 8}}
    %p: !shader.ptr<!shader.struct<(a: vector<2xf32>, b: f32 {Offset = 4})>, StorageBuffer> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{stride 4 must be at least 4 and a multiple of 16}}
    %p: !shader.array<2 x f32, stride 4> uniform(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{must be the last member}}
    %p: !shader.ptr<!shader.struct<(a: !shader.array<? x f32>, b: f32)>, StorageBuffer> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{an element of an array cannot hold a runtime array}}
    %p: !shader.ptr<!shader.array<2 x !shader.struct<(a: !shader.array<? x f32>)>>, StorageBuffer> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{only a storage buffer can hold a runtime array}}
    %p: !shader.ptr<!shader.array<? x f32>, Uniform> uniform(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{larger than the limit of 4 GiB}}
    %p: !shader.ptr<!shader.array<2000000000 x f32>, StorageBuffer> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{needs a member}}
    %p: !shader.ptr<!shader.struct<()>, StorageBuffer> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

func.func @set(%p: !shader.ptr<f32, StorageBuffer>, %x: f32) {
  // expected-error @+1 {{cannot store to 'p', which is readonly}}
  shader.store %x, %p : !shader.ptr<f32, StorageBuffer>
  return
}
// expected-note @+1 {{declared here}}
shader.entry vertex @main(%p: !shader.ptr<f32, StorageBuffer> storage(0, 0) readonly, %x: f32 input(0)) {
  func.call @set(%p, %x) : (!shader.ptr<f32, StorageBuffer>, f32) -> ()
  shader.return
}

// -----

// expected-note @+1 {{declared here}}
shader.entry vertex @main(%p: !shader.ptr<f32, Uniform> uniform(0, 0), %x: f32 input(0)) {
  // expected-error @+1 {{cannot store to 'p'}}
  shader.store %x, %p : !shader.ptr<f32, Uniform>
  shader.return
}

// -----

// expected-note @+1 {{declared here}}
shader.entry vertex @main(%p: !shader.ptr<i32, StorageBuffer> storage(0, 0) readonly, %x: i32 push_constant) {
  // expected-error @+1 {{cannot store to 'p'}}
  %r = shader.atomic add %x, %p : !shader.ptr<i32, StorageBuffer>
  shader.return
}

// -----

// expected-note @+1 {{declared here}}
shader.entry vertex @main(%p: !shader.ptr<f32, StorageBuffer> storage(0, 0) writeonly) {
  // expected-error @+1 {{cannot load from 'p', which is writeonly}}
  %r = shader.load %p : !shader.ptr<f32, StorageBuffer>
  shader.return
}

// -----

// expected-note @+1 {{declared here}}
shader.entry mesh @main(%p: !shader.ptr<!shader.struct<(a: f32)>, TaskPayloadWorkgroupEXT> payload) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  %v = shader.load %p : !shader.ptr<!shader.struct<(a: f32)>, TaskPayloadWorkgroupEXT>
  // expected-error @+1 {{cannot store to 'p'}}
  shader.store %v, %p : !shader.ptr<!shader.struct<(a: f32)>, TaskPayloadWorkgroupEXT>
  shader.return
}

// -----

shader.entry vertex @main(%p: !shader.ptr<!shader.array<? x f32>, StorageBuffer> storage(0, 0)) {
  // expected-error @+1 {{cannot be loaded or stored whole}}
  %r = shader.load %p : !shader.ptr<!shader.array<? x f32>, StorageBuffer>
  shader.return
}

// -----

shader.entry vertex @main(%p: !shader.ptr<f32, StorageBuffer> storage(0, 0), %c: i1 spec_constant(0)) {
  // expected-note @+2 {{choose an index}}
  // expected-error @+1 {{cannot be stored, returned or chosen at run time}}
  %r = arith.select %c, %p, %p : !shader.ptr<f32, StorageBuffer>
  shader.return
}

// -----

shader.entry vertex @main(%s: !shader.sampler resource(0, 0), %c: i1 spec_constant(0)) {
  // expected-note @+2 {{index an array}}
  // expected-error @+1 {{an image or sampler cannot be stored}}
  %r = arith.select %c, %s, %s : !shader.sampler
  shader.return
}

// -----

shader.entry vertex @main(%p: !shader.ptr<!shader.array<? x !shader.sampler>, UniformConstant> resource(0, 0)) {
  // expected-error @+1 {{the length of this array is not known}}
  %r = shader.array_length %p : !shader.ptr<!shader.array<? x !shader.sampler>, UniformConstant>
  shader.return
}

// -----

// expected-note @+1 {{declared here}}
shader.entry vertex @main(%t: !shader.image<2d, f32, storage R32f> resource(0, 0) writeonly) {
  %c = arith.constant dense<0> : vector<2xi32>
  // expected-error @+1 {{cannot load from 't'}}
  %r = shader.fetch %t[%c] : !shader.image<2d, f32, storage R32f> -> vector<4xf32>
  shader.return
}

// -----

shader.entry mesh @main() workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  %n = arith.constant 4 : i32
  // expected-error @+1 {{4 vertices are more than the shader's limit of 3}}
  shader.set_mesh_outputs %n, %n
  shader.return
}
