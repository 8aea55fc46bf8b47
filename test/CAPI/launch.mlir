// Each launch needs all its buffers, each as large as the shader says, whatever came before it.

// RUN: shader-compile %s --abort=report -o %t.spv
// RUN: test-c-launch %t.spv 64,4 64 60,4 64,4,64 64,0 64,8 | FileCheck %s
// CHECK:      ran: 7
// CHECK-NEXT: refused: 'dst' at 0:1 needs one argument, but has 0
// CHECK-NEXT: refused: 'fixed' at 0:0 needs 64 bytes, but has 60
// CHECK-NEXT: refused: 'shader_report' at 0:2 is the kernel's own report buffer
// CHECK-NEXT: aborted: 0
// CHECK-NEXT: ran: 7

shader.entry compute @main(%fixed: memref<16xi32> storage(0, 0), %dst: memref<?xi32> storage(0, 1))
    workgroup_size(1, 1, 1) {
  %first = arith.constant 0 : index
  %last = arith.constant 15 : index
  %seven = arith.constant 7 : i32
  memref.store %seven, %fixed[%last] : memref<16xi32>
  memref.store %seven, %dst[%first] : memref<?xi32>
  shader.return
}
