// A recording that runs again gets new stamps, and sees the buffers that came and went.

// RUN: shader-compile %s -o %t.spv
// RUN: test-replay %t.spv | FileCheck %s
// CHECK:      no buffer: stamps 1 2, 0 entries, destroyed 0
// CHECK-NEXT: one buffer: stamps 3 4, 1 entries, destroyed 0
// CHECK-NEXT: none again: stamps 5 6, 1 entries, destroyed 1
// CHECK-NEXT: many buffers: many more buffers have an address than when the commands were recorded
// CHECK-NEXT: recorded again: stamps 7 8, {{100[01]}} entries

// %seen is the last two stamps, the entries of the list, and whether the first is destroyed.
shader.entry compute @main(%seen: memref<4xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %eight = arith.constant 8 : i32
  %top = arith.constant 31 : i32
  %earlier = memref.load %seen[%c1] : memref<4xi32>
  %stamp = shader.host_word 2[%zero]
  %list = shader.host_word 0[%zero]
  %count = shader.host_word 0[%list]
  %at = arith.addi %list, %eight : i32
  %number = shader.host_word 0[%at]
  %flag = arith.shrui %number, %top : i32
  %any = arith.minui %count, %flag : i32
  memref.store %earlier, %seen[%c0] : memref<4xi32>
  memref.store %stamp, %seen[%c1] : memref<4xi32>
  memref.store %count, %seen[%c2] : memref<4xi32>
  memref.store %any, %seen[%c3] : memref<4xi32>
  shader.return
}
