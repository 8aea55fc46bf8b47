// RUN: shader-opt %s --shader-simplify | FileCheck %s

!Flag = !shader.ptr<i32, Workgroup>
shader.global @flag : !Flag

// CHECK-LABEL: @folds
// CHECK:      %[[SIX:.*]] = arith.constant 6
// CHECK-NEXT: %[[A:.*]] = arith.muli %arg0, %[[SIX]]
// CHECK-NEXT: shader.print "{} {}"(%[[A]], %[[A]]
// CHECK-NEXT: shader.abort "always"
// CHECK-NEXT: return
func.func @folds(%x: i32) {
  %true = arith.constant true
  %three = arith.constant 3 : i32
  %six = arith.addi %three, %three : i32
  %a = arith.muli %x, %six : i32
  %b = arith.muli %x, %six : i32
  %flag = shader.address_of @flag : !Flag
  %unused = shader.load %flag : !Flag
  shader.assert %true, "never"
  shader.print "{} {}"(%a, %b : i32, i32)
  scf.if %true {
    shader.abort "always"
  }
  shader.print "dead"
  return
}

// Other invocations may be active at the second one.
// CHECK-LABEL: @subgroups
// CHECK: shader.subgroup_reduce
// CHECK: scf.if
// CHECK:   shader.subgroup_reduce
func.func @subgroups(%p: i1, %x: i32) {
  %all = shader.subgroup_reduce add %x : i32
  scf.if %p {
    %some = shader.subgroup_reduce add %x : i32
    shader.print "{} {}"(%all, %some : i32, i32)
  }
  return
}

// A loop that only counts is erased. One that waits for a store is not.
// CHECK-LABEL: @loops
// CHECK-NOT: arith.addi
// CHECK:     scf.while
// CHECK:       shader.load
func.func @loops(%n: i32) {
  %one = arith.constant 1 : i32
  %last = scf.while (%i = %one) : (i32) -> i32 {
    %next = arith.addi %i, %one : i32
    %more = arith.cmpi slt, %next, %n : i32
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  }
  scf.while : () -> () {
    %flag = shader.address_of @flag : !Flag
    %seen = shader.load %flag : !Flag
    %waits = arith.cmpi ne, %seen, %n : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  return
}

shader.entry compute @main(%x: i32 push_constant, %p: i1 spec_constant(0)) {
  func.call @subgroups(%p, %x) : (i1, i32) -> ()
  func.call @loops(%x) : (i32) -> ()
  func.call @folds(%x) : (i32) -> ()
  shader.return
}
