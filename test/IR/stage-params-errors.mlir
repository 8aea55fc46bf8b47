// RUN: shader-opt %s --split-input-file --verify-diagnostics

shader.entry vertex @main(
    // expected-error @+1 {{builtin FragCoord, which a vertex shader does not have}}
    %p: vector<4xf32> builtin(FragCoord)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{is an output, so it must be a memref}}
    %p: vector<4xf32> builtin(Position)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{but FragDepth is 'f32'}}
    %p: memref<f16> builtin(FragDepth)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{ClipDistance is an array of 'f32'}}
    %p: memref<f32> builtin(ClipDistance)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-note @+1 {{first used here}}
    %a: memref<f32> builtin(FragDepth),
    // expected-error @+1 {{uses the builtin FragDepth a second time}}
    %b: memref<f32> builtin(FragDepth)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{cannot be 'workgroup' in a vertex shader}}
    %p: memref<4xf32> workgroup) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{cannot be 'input' in a compute shader}}
    %p: f32 input(0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{cannot be 'payload' in a fragment shader}}
    %p: !shader.struct<(a: f32)> payload) {
  shader.return
}

// -----

shader.entry task @main(
    // expected-error @+1 {{must be a pointer to a struct}}
    %p: !shader.ptr<f32, TaskPayloadWorkgroupEXT> payload) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{is an input, so it must be a value}}
    %p: memref<f32> input(0)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{must be 'flat'}}
    %p: vector<2xsi32> input(0)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{must be 'flat'}}
    %p: !shader.struct<(a: f32, b: f64)> input(0)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-note @+2 {{shader.cast}}
    // expected-error @+1 {{must state its signedness: write si32 or ui32}}
    %p: i32 input(0)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{holds 'i1'}}
    %p: memref<i1> output(0)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{cannot be 'flat' here}}
    %p: si32 input(0) flat) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{qualifiers that contradict}}
    %p: f32 input(0) flat noperspective) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{cannot be a struct}}
    %p: !shader.struct<(a: f32)> input(0)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{cannot be stored in an attachment}}
    %p: memref<f64> output(0)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-error @+1 {{cannot start at component 2}}
    %p: vector<3xf32> input(0, 2)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-note @+1 {{'a' is declared here}}
    %a: !shader.matrix<4 x vector<4xf32>> input(0),
    // expected-error @+1 {{overlaps another at location 3, component 0}}
    %b: f32 input(3)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-note @+1 {{'a' is declared here}}
    %a: vector<2xf32> input(1),
    // expected-error @+1 {{overlaps another at location 1, component 1}}
    %b: f32 input(1, 1)) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-note @+1 {{'a' is declared here}}
    %a: vector<3xf64> input(0),
    // expected-error @+1 {{overlaps another at location 1, component 0}}
    %b: f64 input(1)) {
  shader.return
}

// -----

shader.entry fragment @main(
    // expected-note @+1 {{'a' is declared here}}
    %a: f32 input(0),
    // expected-error @+1 {{shares location 0 with one of another}}
    %b: f32 input(0, 1) flat) {
  shader.return
}

// -----

shader.entry vertex @main(
    // expected-error @+1 {{passes the limit of 4096 locations}}
    %p: memref<2000000000xf32> output(0)) {
  shader.return
}

// -----

shader.entry mesh @main(
    // expected-error @+1 {{one element for each of the 1 primitives}}
    %p: memref<3xf32> output(0) per_primitive) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.return
}

// -----

shader.entry mesh @main(
    // expected-error @+1 {{one element for each of the 3 vertices}}
    %p: memref<4xvector<4xf32>> builtin(Position)) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.return
}

// -----

shader.entry mesh @main(
    // expected-error @+1 {{a shader that draws triangles has PrimitiveTriangleIndicesEXT}}
    %p: memref<1xi32> builtin(PrimitivePointIndicesEXT)) workgroup_size(1, 1, 1)
    triangles(vertices = 3, primitives = 1) {
  shader.return
}

// -----

shader.entry mesh @main(
    // expected-error @+1 {{needs the mesh shader's limits}}
    %p: memref<3xf32> output(0)) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{must point to the storage class StorageBuffer}}
    %p: !shader.ptr<f32, Uniform> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{holds 'i1', but a buffer holds numbers}}
    %p: !shader.struct<(a: i1)> uniform(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{has more than one layout}}
    %p: f32 uniform(0, 0) std140 scalar) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{must point to an array of structs}}
    %p: !shader.ptr<f32, Uniform> uniform(0, 0) descriptors) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{must hold a fixed number of values}}
    %p: !shader.ptr<!shader.array<? x f32>, Workgroup> workgroup) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-error @+1 {{must be an image, a sampler or a sampled image}}
    %p: f32 resource(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}
