// DEFINE: %{lower} = shader-opt %s --split-input-file --shader-lower-interface
// RUN: %{lower} --shader-lower-aborts | FileCheck %s --check-prefixes=CHECK,EXIT \
// RUN:   --implicit-check-not=shader.assert --implicit-check-not=shader.print
// RUN: %{lower} --shader-lower-aborts="abort=report report-binding=2:3" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,REPORT
// RUN: %{lower} --shader-lower-aborts=abort=printf | FileCheck %s --check-prefixes=CHECK,PRINTF
// RUN: %{lower} --shader-lower-aborts=abort=native | FileCheck %s --check-prefixes=CHECK,NATIVE
// RUN: %{lower} --shader-lower-aborts=abort=assume | FileCheck %s --check-prefix=ASSUME \
// RUN:   --implicit-check-not=shader.assert --implicit-check-not=shader.print \
// RUN:   --implicit-check-not=shader_site

// REPORT: shader.global @shader_report {{.*}} {Binding = 3 : i64, DescriptorSet = 2 : i64}

// A function that cannot abort pays nothing, and neither does its call.
// CHECK-LABEL: func.func @double
// CHECK-NEXT:    arith.addi
// CHECK-NEXT:    return
func.func @double(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32
  return %r : i32
}

// CHECK-LABEL: func.func @check
// CHECK:         scf.if
// CHECK:           shader.address_of @shader_site
// CHECK-NEXT:      shader.store
func.func @check(%x: i32) {
  %ok = arith.trunci %x : i32 to i1
  shader.assert %ok, "{} is even"(%x : i32)
  return
}

// The entry point hands the failure to the strategy once, after its body.
// REPORT:     call @shader_abort
// PRINTF:     DebugPrintf"{{.*}}["error: %d is even\0A  at check (
// NATIVE:     shader.terminate "OpAbortKHR"
// CHECK:      call @double
// CHECK-NEXT: call @check
// CHECK-NEXT: shader.address_of @shader_site
// PRINTF:     DebugPrintf"{{.*}}["done\0A"]
shader.entry compute @main(%x: i32 push_constant) {
  %y = func.call @double(%x) : (i32) -> i32
  func.call @check(%y) : (i32) -> ()
  shader.print "done"
  shader.return
}

// -----

// No barrier lies ahead of the abort, so there are no flags and no more barriers.
// EXIT-LABEL: module
// EXIT-NOT:   Workgroup
// EXIT:       @abort_last
// EXIT-NOT:   shader.barrier {
// EXIT:       shader.barrier{{$}}
// EXIT-NOT:   shader.barrier
// ASSUME:     @abort_last
// ASSUME:       shader.terminate "OpUnreachable"
shader.entry compute @abort_last(%x: i32 push_constant) {
  shader.barrier
  %odd = arith.trunci %x : i32 to i1
  scf.if %odd {
    shader.abort "odd"
  }
  shader.return
}

// -----

// The words are cleared behind a barrier. A failure is noted before the user's and read after it.
// EXIT-LABEL: module
// EXIT:       shader.global @shader_flags : !shader.ptr<!shader.array<8 x i32>, Workgroup>
// EXIT:       @abort_first
// EXIT:       shader.barrier {semantics = 264 : i32}
// EXIT-NOT:   shader.leave
// EXIT:       call @shader_fail
// EXIT-NOT:   shader.leave
// EXIT:       shader.barrier{{$}}
// EXIT:       "OpAtomicLoad"
// EXIT:       shader.leave
// EXIT:       shader.subgroup_elect
shader.entry compute @abort_first(%lane: i32 builtin(LocalInvocationIndex)) {
  %ok = arith.trunci %lane : i32 to i1
  shader.assert %ok, "even"
  shader.barrier
  %first = shader.subgroup_elect
  shader.return
}
