// RUN: shader-opt %s --shader-lower-interface --shader-lower-memrefs -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=memref < %t.mlir
// RUN: FileCheck %s --check-prefix=COPIES < %t.mlir
// RUN: not shader-opt %s --shader-lower-memrefs 2>&1 | FileCheck %s --check-prefix=ORDER
// ORDER: error: run --shader-lower-interface first

// One copy for each buffer, however many calls there are.
// COPIES-COUNT-2: func.func private @first
// COPIES-NOT:     func.func
func.func private @first(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %x = memref.load %m[%c0] : memref<4xi32>
  return %x : i32
}

// CHECK: shader.global constant @primes : !shader.ptr<!shader.array<2 x i32>, Private> init(dense<[2, 3]>
memref.global constant @primes : memref<2xi32> = dense<[2, 3]>

// CHECK-LABEL: @main
shader.entry compute @main(%a: memref<4xi32> storage(0, 0), %b: memref<4xi32> storage(0, 1),
    %i: index push_constant, %p: i1 spec_constant(0)) workgroup_size(1, 1, 1) {
  // CHECK: %[[GRID:.*]] = shader.variable : !shader.ptr<!shader.array<6 x i32>, Function>
  // CHECK: shader.subscript {{.*}} "dimension 0 of `alloca`"
  // CHECK: shader.subscript {{.*}} "dimension 1 of `alloca`"
  // CHECK: shader.access %[[GRID]][%{{.*}} : index] in_bounds
  %grid = memref.alloca() : memref<2x3xi32>
  %x = memref.load %grid[%i, %i] : memref<2x3xi32>

  // CHECK:      call @[[A:first[^(]*]]()
  // CHECK-NEXT: call @[[A]]()
  %0 = func.call @first(%a) : (memref<4xi32>) -> i32
  %1 = func.call @first(%a) : (memref<4xi32>) -> i32
  %2 = func.call @first(%b) : (memref<4xi32>) -> i32

  // CHECK: scf.if
  // CHECK:   shader.address_of @a
  // CHECK:   shader.instr "OpAtomicIAdd"
  // CHECK: else
  // CHECK:   shader.address_of @b
  // CHECK:   shader.instr "OpAtomicIAdd"
  %either = arith.select %p, %a, %b : memref<4xi32>
  %old = memref.atomic_rmw addi %x, %either[%i] : (i32, memref<4xi32>) -> i32

  // CHECK: scf.while
  // CHECK:   arith.muli
  // CHECK:   shader.instr "OpAtomicCompareExchange"
  %product = memref.atomic_rmw muli %x, %a[%i] : (i32, memref<4xi32>) -> i32
  shader.return
}
