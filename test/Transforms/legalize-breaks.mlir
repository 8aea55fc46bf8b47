// RUN: shader-opt %s --shader-legalize-breaks | FileCheck %s

// CHECK-LABEL: @one_loop
// CHECK:     shader.block %[[OUT:.*]] {
// CHECK-NOT:   shader.block
// CHECK:       shader.break %[[OUT]]{{$}}
func.func @one_loop(%p: i1, %q: i1) {
  shader.block %out {
    scf.while : () -> () {
      scf.condition(%p)
    } do {
      scf.if %q {
        shader.print "found"
        shader.break %out
      }
      scf.yield
    }
  }
  return
}

// The break leaves the inner loop with a flag, and its value travels along.
// CHECK-LABEL: @two_loops
// CHECK:      shader.block %[[OUT:.*]] -> i32 {
// CHECK:        scf.while
// CHECK:          %[[RELAY:.*]]:2 = shader.block %[[INNER:.*]] -> (
// CHECK:            scf.while
// CHECK:              shader.break %[[INNER]](
// CHECK:          scf.if %[[RELAY]]#
// CHECK-NEXT:       shader.break %[[OUT]](%[[RELAY]]#
func.func @two_loops(%p: i1, %q: i1, %a: i32, %b: i32) -> i32 {
  %r = shader.block %out -> i32 {
    scf.while : () -> () {
      scf.condition(%p)
    } do {
      scf.while : () -> () {
        scf.condition(%p)
      } do {
        scf.if %q {
          shader.break %out(%a : i32)
        }
        scf.yield
      }
      scf.yield
    }
    shader.yield %b : i32
  }
  return %r : i32
}
