// The runner gives zeroed shadow memory, more of it for larger buffers, and a stamp.
// RUN: shader-run %s --print out | FileCheck %s --check-prefix=SMALL
// SMALL: out = [1311744, 0, 1]
// RUN: shader-run %s --buffer data=zeros:65536 --print out | FileCheck %s --check-prefix=LARGE
// LARGE: out = [5243904, 0, 1]

shader.entry compute @main(%out: memref<3xi32> storage(0, 0), %data: memref<?xi32> storage(0, 1))
    workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = memref.load %data[%c0] : memref<?xi32>
  %one = arith.constant 1 : i32
  %length = shader.host_length 1
  %end = arith.subi %length, %one : i32
  %last = shader.host_word 1[%end]
  %stamp = shader.host_word 2[%zero]
  memref.store %length, %out[%c0] : memref<3xi32>
  memref.store %last, %out[%c1] : memref<3xi32>
  memref.store %stamp, %out[%c2] : memref<3xi32>
  shader.return
}
