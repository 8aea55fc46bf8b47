// RUN: shader-opt %s --shader-legalize-breaks | FileCheck %s

// A break out of the loop first leaves the switch. A continue needs no relay.
// CHECK:      shader.block %[[LOOP:[a-z0-9]+]]
// CHECK:      scf.while
// CHECK:      shader.block %[[NEXT:[a-z0-9]+]]
// CHECK:      %[[FLAG:.*]] = shader.block %[[SWITCH:[a-z0-9]+]] -> i1
// CHECK:      case 0
// CHECK:      shader.break %[[SWITCH]](
// CHECK:      case 1
// CHECK:      shader.break %[[NEXT]]
// CHECK:      scf.if %[[FLAG]]
// CHECK-NEXT: shader.break %[[LOOP]]
func.func @f(%x: i32, %c: i1, %d: i1) {
  %i = arith.index_cast %x : i32 to index
  shader.block %loop {
    scf.while : () -> () {
      scf.condition(%c)
    } do {
      shader.block %next {
        scf.index_switch %i
        case 0 {
          scf.if %d { shader.break %loop }
          shader.barrier
          scf.yield
        }
        case 1 {
          scf.if %d { shader.break %next }
          shader.barrier
          scf.yield
        }
        default { scf.yield }
        shader.barrier
      }
      scf.yield
    }
  }
  return
}
