// RUN: shader-opt %s --split-input-file --shader-lower-interface --shader-insert-barrier-checks -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-opt %t.mlir --split-input-file --shader-insert-barrier-checks | FileCheck %s
// RUN: shader-opt %t.mlir --split-input-file --shader-lower-aborts \
// RUN:   | FileCheck %s --check-prefix=LOWERED --implicit-check-not=OpGroupNonUniform

// What uniformity proves gets no code, and neither does a return after the last barrier.
// CHECK-LABEL: @proven
// CHECK-NOT:   shader.instr
// CHECK-NOT:   shader.string
// LOWERED-LABEL: @proven
// LOWERED-NOT:   shader_flags
// LOWERED:       // -----
shader.entry compute @proven(%lane: i32 builtin(LocalInvocationIndex), %n: i32 push_constant)
    workgroup_size(4, 1, 1) {
  %waits = arith.trunci %n : i32 to i1
  scf.if %waits {
    shader.barrier
  }
  %odd = arith.trunci %lane : i32 to i1
  scf.if %odd {
    shader.leave
  }
  shader.return
}

// -----

// Only the first barrier after a doubtful return needs a count.
// CHECK:       // -----
// CHECK-LABEL: @returns
// CHECK:       shader.instr "OpGroupNonUniformBitwiseOr"(%{{.*}} : i32) [2 : i32, "Reduce", unit]
// CHECK:       shader.instr "OpGroupNonUniformUMax"
// CHECK:       shader.abort "only part of the workgroup reached this barrier{{.*}} {shader.kind = "barrier"}
// CHECK:       shader.abort "" {shader.kind = "stop"}
// CHECK:       shader.barrier
// CHECK-NEXT:  shader.barrier
// CHECK:       shader.string "shaderdialect.checked barrier"

// The whole workgroup stops together, so no barrier has to look for failures.
// LOWERED-LABEL: @returns
// LOWERED:       "OpAtomicOr"
// LOWERED-NEXT:  shader.barrier
// LOWERED-NOT:   OpAtomicLoad
// LOWERED:       shader.return
shader.entry compute @returns(%lane: i32 builtin(LocalInvocationIndex)) workgroup_size(4, 1, 1) {
  %odd = arith.trunci %lane : i32 to i1
  scf.if %odd {
    shader.leave
  }
  shader.barrier
  shader.barrier
  shader.return
}

// -----

// A callee is told who is away.
// CHECK-LABEL: func.func @wait(%{{.*}}: i32, %{{.*}}: i32, %arg2: i1)
// CHECK:       scf.if %arg2
// CHECK:       "OpGroupNonUniformBitwiseOr"
// CHECK:       shader.barrier
func.func @wait() {
  shader.barrier
  return
}

// CHECK-LABEL: @calls
// CHECK:       func.call @wait(%c0_i32, %c0_i32, %false)
// CHECK:       "OpGroupNonUniformBitwiseOr"
// CHECK:       func.call @wait(%{{[0-9]}}
shader.entry compute @calls(%lane: i32 builtin(LocalInvocationIndex)) workgroup_size(4, 1, 1) {
  func.call @wait() : () -> ()
  %odd = arith.trunci %lane : i32 to i1
  scf.if %odd {
    func.call @wait() : () -> ()
  }
  shader.return
}

// -----

// All can count this loop for themselves, away or not, so it keeps its test.
// CHECK-LABEL: @follows
// CHECK:       scf.while
// CHECK:       %[[MORE:.*]] = arith.cmpi ult
// CHECK-NEXT:  scf.condition(%[[MORE]])
shader.entry compute @follows(%lane: i32 builtin(LocalInvocationIndex), %n: i32 push_constant)
    workgroup_size(4, 1, 1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %odd = arith.trunci %lane : i32 to i1
  scf.if %odd {
    shader.leave
  }
  scf.while (%i = %zero) : (i32) -> i32 {
    %more = arith.cmpi ult, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    shader.barrier
    %next = arith.addi %i, %one : i32
    scf.yield %next : i32
  }
  shader.return
}
