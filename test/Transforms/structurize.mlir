// RUN: shader-opt %s --shader-structurize --shader-promote-variables \
// RUN:   | FileCheck %s --implicit-check-not=" cf." --implicit-check-not=scf.for

// A chain of early returns stays flat.
// CHECK-LABEL: @early_returns
// CHECK:      scf.if %arg0 {
// CHECK-NEXT:   shader.leave %arg2
// CHECK:      {{^}}    scf.if %arg1 {
// CHECK:        shader.leave
// CHECK:      {{^}}    return
func.func @early_returns(%p: i1, %q: i1, %a: i32, %b: i32, %c: i32) -> i32 {
  cf.cond_br %p, ^a, ^next
^a:
  return %a : i32
^next:
  cf.cond_br %q, ^b, ^c
^b:
  return %b : i32
^c:
  return %c : i32
}

// CHECK-LABEL: @diamond
// CHECK:      %[[R:.*]] = scf.if %arg0 -> (i32) {
// CHECK-NEXT:   scf.yield %arg1
// CHECK:        scf.yield %arg2
// CHECK:      shader.subgroup_reduce add %[[R]]
func.func @diamond(%p: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %p, ^join(%a : i32), ^join(%b : i32)
^join(%r: i32):
  %sum = shader.subgroup_reduce add %r : i32
  return %sum : i32
}

// CHECK-LABEL: @op_before_break
// CHECK:      scf.while
// CHECK:        scf.if %arg1 {
// CHECK-NEXT:     shader.print "breaks"
// CHECK-NEXT:     shader.break
// CHECK:      {{^}}    shader.print "after"
func.func @op_before_break(%p: i1, %q: i1) {
  cf.br ^header
^header:
  cf.cond_br %p, ^body, ^after
^body:
  cf.cond_br %q, ^break, ^latch
^break:
  shader.print "breaks"
  cf.br ^after
^latch:
  cf.br ^header
^after:
  shader.print "after"
  return
}

// Neither entry of the cycle is copied.
// CHECK-LABEL: @irreducible
// CHECK:     scf.while
// CHECK-DAG:   shader.print "a"
// CHECK-DAG:   shader.print "b"
// CHECK-NOT: shader.print
func.func @irreducible(%p: i1, %q: i1) {
  cf.cond_br %p, ^a, ^b
^a:
  shader.print "a"
  cf.cond_br %q, ^b, ^end
^b:
  shader.print "b"
  cf.br ^a
^end:
  return
}

// CHECK-LABEL: @unreachable
// CHECK-NEXT: shader.abort "entered unreachable code"
// CHECK-NEXT: return
func.func @unreachable() {
  ub.unreachable
^dead:
  shader.print "dead"
  return
}

// CHECK-LABEL: @one_case
// CHECK-NOT: scf.index_switch
// CHECK:     scf.if
func.func @one_case(%x: i32) {
  cf.switch %x : i32, [default: ^end, 7: ^seven]
^seven:
  shader.print "seven"
  cf.br ^end
^end:
  return
}

// Only a step that may jump past the largest value needs a guard.
// CHECK-LABEL: @counted
// CHECK:     scf.while
// CHECK:       arith.cmpi slt
// CHECK-NOT:   arith.select
// CHECK:     scf.while
// CHECK:       arith.cmpi ult
// CHECK:       arith.select
func.func @counted(%n: i32, %step: i32) {
  %one = arith.constant 1 : i32
  scf.for %i = %one to %n step %one : i32 {
  }
  scf.for unsigned %i = %one to %n step %step : i32 {
  }
  return
}

// CHECK-LABEL: @execute_region
// CHECK-NOT: scf.execute_region
// CHECK:     %[[R:.*]] = scf.if %arg0 -> (i32)
// CHECK:     return %[[R]]
func.func @execute_region(%p: i1, %a: i32, %b: i32) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.cond_br %p, ^a, ^b
  ^a:
    scf.yield %a : i32
  ^b:
    scf.yield %b : i32
  }
  return %r : i32
}
