// Only the driver knows that this factor is zero. Without the mode, lavapipe
// takes the product for zero too.

// RUN: shader-run %s --buffer data=inf | FileCheck %s
// CHECK: data = [{{-?}}nan]
shader.entry compute @main(%data: memref<1xf32> storage(0, 0),
    %factor: f32 spec_constant(0) = 0.0) workgroup_size(1, 1, 1)
    modes {SignedZeroInfNanPreserve = 32} {
  %c0 = index.constant 0
  %x = memref.load %data[%c0] : memref<1xf32>
  %product = arith.mulf %x, %factor : f32
  memref.store %product, %data[%c0] : memref<1xf32>
  shader.return
}
