// RUN: shader-opt %s --shader-abort-endless-loops --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=shader.abort --implicit-check-not=shader.barrier

!Flag = !shader.ptr<i32, Workgroup>
shader.global @flag : !Flag

// CHECK-LABEL: @forever
// CHECK: shader.print "once"
// CHECK: shader.abort "entered an endless loop"
shader.entry compute @forever() {
  %true = arith.constant true
  // expected-warning @below {{this loop never ends; it aborts the invocation instead}}
  scf.while : () -> () {
    shader.print "once"
    shader.barrier
    scf.condition(%true)
  } do {
    scf.yield
  }
  shader.return
}

// The invocations that break still need the first barrier.
// CHECK-LABEL: @barrier_before_exit
// CHECK: shader.barrier
// CHECK: shader.break
// CHECK: shader.abort "entered an endless loop"
shader.entry compute @barrier_before_exit(%p: i1 spec_constant(0), %q: i1 spec_constant(1)) {
  shader.block %out {
    // expected-warning @below {{this loop never ends once it repeats}}
    scf.while : () -> () {
      scf.condition(%p)
    } do {
      shader.barrier
      scf.if %q {
        shader.break %out
      }
      shader.barrier
      scf.yield
    }
  }
  shader.return
}

// CHECK-LABEL: @spin_wait
shader.entry compute @spin_wait(%n: i32 push_constant) {
  scf.while : () -> () {
    %flag = shader.address_of @flag : !Flag
    %seen = shader.load %flag : !Flag
    %waits = arith.cmpi ne, %seen, %n : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  shader.return
}

// CHECK-LABEL: @stores
shader.entry compute @stores(%n: i32 push_constant) {
  %true = arith.constant true
  scf.while : () -> () {
    %flag = shader.address_of @flag : !Flag
    shader.store %n, %flag : !Flag
    scf.condition(%true)
  } do {
    scf.yield
  }
  shader.return
}

// CHECK-LABEL: @ends_in_an_assert
shader.entry compute @ends_in_an_assert(%n: i32 push_constant) {
  %true = arith.constant true
  scf.while (%i = %n) : (i32) -> i32 {
    scf.condition(%true) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %i : i32
    %grows = arith.cmpi ugt, %next, %i : i32
    shader.assert %grows, "wrapped"
    scf.yield %next : i32
  }
  shader.return
}
