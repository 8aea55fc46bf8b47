// RUN: shader-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected a stage}}
shader.entry kernel @main() workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{a workgroup size is three numbers of at least 1}}
shader.entry compute @main() workgroup_size(0, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{a workgroup size is three numbers of at least 1}}
shader.entry compute @main() workgroup_size(64) {
  shader.return
}

// -----

// expected-error @below {{a fragment shader has no workgroup size}}
shader.entry fragment @main() workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{unknown ExecutionMode 'Fast'}}
shader.entry compute @main() modes {Fast} {
  shader.return
}

// -----

// expected-error @below {{lists @missing, which is not a global}}
shader.entry compute @main() interface [@missing] {
  shader.return
}

// -----

// expected-error @below {{expected what the parameter stands for}}
shader.entry compute @main(%x: i32) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{unknown builtin "ThreadId"}}
shader.entry compute @main(%x: i32 builtin(ThreadId)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{which a compute shader does not have}}
shader.entry compute @main(%x: vector<4xf32> builtin(FragCoord)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{but GlobalInvocationId is 'vector<3xi32>'}}
shader.entry compute @main(%x: i32 builtin(GlobalInvocationId)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{'storage' takes a set and a binding}}
shader.entry compute @main(%x: memref<?xi32> storage(0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{unknown qualifier 'const'}}
shader.entry compute @main(%x: memref<?xi32> storage(0, 0) const) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{has elements of type 'i1'}}
shader.entry compute @main(%x: memref<?xi1> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{needs a static shape}}
shader.entry compute @main(%x: memref<?xi32> workgroup) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{needs a static shape}}
shader.entry compute @main(%x: memref<?xi32> uniform(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{has a layout that is not strided}}
shader.entry compute @main(%x: memref<4xi32, affine_map<(i) -> (i mod 2)>> storage(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{only a specialization constant has a default}}
shader.entry compute @main(%x: i32 push_constant = 1) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

// expected-error @below {{must be a boolean or a number}}
shader.entry compute @main(%x: vector<2xi32> spec_constant(0)) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-note @below {{first used here}}
    %a: memref<?xi32> storage(0, 1),
    // expected-error @below {{uses binding 0:1 a second time}}
    %b: f32 uniform(0, 1)) {
  shader.return
}

// -----

shader.entry compute @main(
    // expected-note @below {{first used here}}
    %a: i32 spec_constant(1),
    // expected-error @below {{uses specialization id 1 a second time}}
    %b: f32 spec_constant(1)) {
  shader.return
}
