// RUN: shader-opt %s --shader-promote-variables | FileCheck %s --implicit-check-not=shader.variable

!Word = !shader.ptr<i32, Function>
!Pair = !shader.ptr<vector<2xi32>, Function>

// CHECK-LABEL: @branch
// CHECK:      %[[R:.*]] = scf.if %arg0 -> (i32) {
// CHECK-NEXT:   scf.yield %arg2
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %arg1
// CHECK:      return %[[R]]
func.func @branch(%p: i1, %a: i32, %b: i32) -> i32 {
  %v = shader.variable : !Word
  shader.store %a, %v : !Word
  scf.if %p {
    shader.store %b, %v : !Word
  }
  %r = shader.load %v : !Word
  return %r : i32
}

// CHECK-LABEL: @loop_with_break
// CHECK:      %[[R:.*]] = shader.block %[[OUT:.*]] -> i32 {
// CHECK:        scf.while (%{{.*}} = %arg1)
// CHECK:        ^bb0(%[[OLD:.*]]: i32):
// CHECK:          %[[NEW:.*]] = arith.addi %[[OLD]], %[[OLD]]
// CHECK:          shader.break %[[OUT]](%[[NEW]] : i32)
// CHECK:          scf.yield %[[NEW]]
// CHECK:      return %[[R]]
func.func @loop_with_break(%p: i1, %a: i32) -> i32 {
  %v = shader.variable : !Word
  shader.store %a, %v : !Word
  shader.block %out {
    scf.while : () -> () {
      scf.condition(%p)
    } do {
      %old = shader.load %v : !Word
      %new = arith.addi %old, %old : i32
      shader.store %new, %v : !Word
      scf.if %p {
        shader.break %out
      }
      scf.yield
    }
  }
  %r = shader.load %v : !Word
  return %r : i32
}

// CHECK-LABEL: @indexed
// CHECK: shader.variable
func.func @indexed(%i: i32) -> i32 {
  %v = shader.variable : !Pair
  %part = shader.access %v[%i : i32] : !Pair
  %r = shader.load %part : !Word
  return %r : i32
}

// What is stored just before a break arrives at its target, and nowhere on the way.
// CHECK-LABEL: @flag
// CHECK:      shader.block %[[OUT:.*]] -> i32 {
// CHECK-NEXT:   scf.while : () -> () {
// CHECK:          scf.if %arg0 {
// CHECK-NEXT:       shader.break %[[OUT]](%arg2 : i32)
// CHECK:        shader.yield %arg1
func.func @flag(%p: i1, %a: i32, %b: i32) -> i32 {
  %v = shader.variable : !Word
  shader.store %a, %v : !Word
  shader.block %out {
    scf.while : () -> () {
      scf.condition(%p)
    } do {
      scf.if %p {
        shader.store %b, %v : !Word
        shader.break %out
      }
      scf.yield
    }
  }
  %r = shader.load %v : !Word
  return %r : i32
}
