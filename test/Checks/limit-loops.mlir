// RUN: shader-opt %s --shader-limit-loops=limit=10 -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-opt %t.mlir --shader-limit-loops=limit=10 | diff - %t.mlir

// CHECK-LABEL: @tests_first
// CHECK:      scf.while (%{{.*}} = %c0_i32)
// CHECK-NEXT:   scf.condition
// CHECK:        shader.assert %{{.*}}, "the loop ran past the limit of 10 iterations"
// CHECK:        shader.print
func.func @tests_first(%p: i1) {
  scf.while : () -> () {
    scf.condition(%p)
  } do {
    shader.print "body"
    scf.yield
  }
  return
}

// CHECK-LABEL: @tests_last
// CHECK: shader.assert
// CHECK: shader.print
// CHECK: scf.condition
func.func @tests_last(%p: i1) {
  scf.while : () -> () {
    shader.print "body"
    scf.condition(%p)
  } do {
    scf.yield
  }
  return
}
