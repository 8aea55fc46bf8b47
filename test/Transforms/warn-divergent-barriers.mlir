// RUN: shader-opt %s --shader-structurize --shader-lower-interface --shader-lower-memrefs \
// RUN:   --shader-insert-bounds-checks --shader-promote-variables \
// RUN:   --shader-warn-divergent-barriers --split-input-file --verify-diagnostics

func.func @wait() {
  shader.barrier
  return
}

shader.entry compute @divergent(%lane: i32 builtin(LocalInvocationIndex))
    workgroup_size(4, 1, 1) {
  %one = arith.constant 1 : i32
  %first = arith.cmpi ult, %lane, %one : i32
  // expected-note @below {{invocations may go different ways here}}
  scf.if %first {
    // expected-warning @below {{only part of a workgroup may reach this barrier}}
    shader.barrier
  }
  // expected-note @below {{invocations may go different ways here}}
  scf.for %i = %one to %lane step %one : i32 {
    // expected-warning @below {{may reach the barrier in this call}}
    func.call @wait() : () -> ()
  }
  scf.if %first {
    // expected-note @below {{invocations may go different ways here}}
    shader.leave
  }
  // expected-warning @below {{only part of a workgroup may reach this barrier}}
  shader.barrier
  shader.return
}

// -----

func.func @wait_if(%p: i1) {
  // expected-note @below {{invocations may go different ways here}}
  scf.if %p {
    // expected-warning @below {{only part of a workgroup may reach this barrier}}
    shader.barrier
  }
  return
}

shader.entry compute @through_an_argument(%lane: i32 builtin(LocalInvocationIndex))
    workgroup_size(4, 1, 1) {
  %odd = arith.trunci %lane : i32 to i1
  func.call @wait_if(%odd) : (i1) -> ()
  shader.return
}

// -----

// No warning: the whole workgroup agrees on each of these, and an abort is safe.
shader.entry compute @uniform(%lane: i32 builtin(LocalInvocationIndex),
    %group: vector<3xi32> builtin(WorkgroupId), %n: i32 push_constant,
    %shared: memref<i32> workgroup) workgroup_size(4, 1, 1) {
  %one = arith.constant 1 : i32
  %odd = arith.trunci %lane : i32 to i1
  scf.if %odd {
    shader.abort "odd"
  }
  shader.barrier
  %x = vector.extract %group[0] : i32 from vector<3xi32>
  scf.for %i = %x to %n step %one : i32 {
    %word = memref.load %shared[] : memref<i32>
    %set = arith.trunci %word : i32 to i1
    scf.if %set {
      shader.barrier
    }
  }
  shader.return
}
