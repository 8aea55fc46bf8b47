// RUN: shader-opt %s --shader-lower-interface --shader-lower-memrefs --shader-narrow-index -o %t.mlir
// RUN: shader-opt %t.mlir --shader-insert-bounds-checks=continue --shader-simplify \
// RUN:   --shader-optimize-checks | FileCheck %s
// RUN: shader-opt %t.mlir --shader-insert-bounds-checks=robust-buffers --shader-simplify \
// RUN:   | FileCheck %s --check-prefix=ROBUST
// RUN: shader-compile %s --on-failure=continue --abort=report --emit=scf -o - \
// RUN:   | FileCheck %s --check-prefix=LOWERED

// A check that may have failed proves nothing of the next, but a guard does.
// CHECK-LABEL: @twice
// CHECK:      %[[FIRST:.*]] = shader.expect {{.*}} for `a`
// CHECK-NEXT: scf.if %[[FIRST]] -> (i32) {
// CHECK-NEXT:   shader.access
// CHECK-NEXT:   shader.load
// CHECK:      } else {
// CHECK-NEXT:   scf.yield %c0_i32
// CHECK:      %[[SECOND:.*]] = shader.expect {{.*}} for `a`
// CHECK-NEXT: scf.if %[[SECOND]] {
// CHECK:        shader.store
// CHECK-NOT:  shader.expect
// CHECK:      shader.return
// ROBUST-LABEL: @twice
// ROBUST:      shader.expect warning
// ROBUST-NOT:  scf.if
// ROBUST:      shader.load
shader.entry compute @twice(%i: index builtin(LocalInvocationIndex),
    %a: memref<?xi32> storage(0, 0)) workgroup_size(64, 1, 1) {
  %c0 = arith.constant 0 : index
  %v = memref.load %a[%i] : memref<?xi32>
  memref.store %v, %a[%i] : memref<?xi32>
  %n = memref.dim %a, %c0 : memref<?xi32>
  %fits = arith.cmpi ult, %i, %n : index
  scf.if %fits {
    memref.store %v, %a[%i] : memref<?xi32>
  }
  shader.return
}

// The fast copy of a loop has neither checks nor guards.
// CHECK-LABEL: @fill
// CHECK:      scf.while
// CHECK-NOT:    {{scf.if|shader.expect}}
// CHECK:        shader.store
// CHECK:      } else {
// CHECK:      scf.while
// CHECK:        shader.expect
// CHECK:      } {shader.versioned}
shader.entry compute @fill(%n: i32 push_constant, %a: memref<?xi32> storage(0, 0))
    workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.while (%k = %c0) : (i32) -> i32 {
    %more = arith.cmpi ult, %k, %n : i32
    scf.condition(%more) %k : i32
  } do {
  ^bb0(%k: i32):
    %i = arith.index_castui %k : i32 to index
    memref.store %k, %a[%i] : memref<?xi32>
    %next = arith.addi %k, %c1 : i32
    scf.yield %next : i32
  }
  shader.return
}

// A check only notes its failure. The code that writes a report is called from one place.
// LOWERED:         func.func private @shader_note
// LOWERED-NOT:     OpAtomic
// LOWERED:         func.func private @shader_flush
// LOWERED-COUNT-1: call @shader_abort
// LOWERED-NOT:     call @shader_abort
