// RUN: shader-opt %s --split-input-file --verify-diagnostics --shader-structurize \
// RUN:   --shader-lower-interface --shader-lower-memrefs

func.func @put(%m: memref<i32>, %x: i32) {
  // expected-error @below {{cannot store to 'src', which is readonly}}
  memref.store %x, %m[] : memref<i32>
  return
}
shader.entry compute @main(
    // expected-note @below {{declared here}}
    %src: memref<i32> storage(0, 0) readonly,
    %x: i32 push_constant) {
  func.call @put(%src, %x) : (memref<i32>, i32) -> ()
  shader.return
}

// -----

// expected-note @below {{declared here}}
shader.entry compute @main(%dst: memref<i32> storage(0, 0) writeonly) {
  // expected-error @below {{cannot load from 'dst', which is writeonly}}
  %x = memref.load %dst[] : memref<i32>
  shader.return
}

// -----

// expected-note @below {{declared here}}
shader.entry compute @main(%u: memref<i32> uniform(0, 0), %x: i32 push_constant) {
  // expected-error @below {{cannot store to 'u'}}
  %old = memref.atomic_rmw addi %x, %u[] : (i32, memref<i32>) -> i32
  shader.return
}

// -----

shader.entry compute @main(%m: memref<i16> storage(0, 0), %x: i16 push_constant) workgroup_size(1, 1, 1) {
  // expected-error @below {{Vulkan has no atomics on 'i16'}}
  %old = memref.atomic_rmw addi %x, %m[] : (i16, memref<i16>) -> i16
  shader.return
}

// -----

shader.entry compute @main(%n: index push_constant) workgroup_size(1, 1, 1) {
  // expected-error @below {{can allocate only a static shape}}
  %m = memref.alloca(%n) : memref<?xi32>
  shader.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{has no memory space}}
  %m = memref.alloca() : memref<4xi32, 3>
  shader.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{more than the limit of 2^31 - 1 elements}}
  %m = memref.alloca() : memref<65536x32768xi32>
  shader.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{cannot hold memrefs}}
  %m = memref.alloca() : memref<memref<i32>>
  shader.return
}

// -----

shader.entry compute @main(%m: memref<4xi32> workgroup) workgroup_size(1, 1, 1) {
  // expected-error @below {{is not a ranked, strided memref}}
  %u = memref.cast %m : memref<4xi32> to memref<*xi32>
  shader.return
}

// -----

shader.entry compute @main(%m: memref<4xi32> workgroup) workgroup_size(1, 1, 1) {
  // expected-error @below {{cannot be compiled to SPIR-V}}
  %p = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index
  shader.return
}

// -----

// expected-note @+2 {{use a parameter of the entry point}}
// expected-error @below {{must be constant}}
memref.global @g : memref<i32> = dense<1>
