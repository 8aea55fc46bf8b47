// RUN: test-embed call %s %t.spv | FileCheck %s --check-prefix=CALL
// RUN: shader-run --no-compile %t.spv --buffer dst=zeros:4 | FileCheck %s
// CALL: unchanged
// CALL-NEXT: dst at 0:0
// CHECK: dst = [10, 11, 0, 0]

// RUN: test-embed passes %s %t.spv
// RUN: not shader-run --no-compile %t.spv --buffer dst=zeros:4 2>&1 | FileCheck %s --check-prefix=MAPPED
// MAPPED-DAG: dst = [10, 11, 0, 0]
// MAPPED-DAG: at main (mapped/api.mlir:

// RUN: not test-embed no-strategy %s %t.spv | FileCheck %s --check-prefix=NONE
// NONE: handled: the factory of the abort strategy gave none

// RUN: test-embed strategy %s %t.spv | FileCheck %s --check-prefix=OWN
// RUN: %newest-spirv-val --target-env vulkan1.2 %t.spv
// RUN: shader-run --no-compile %t.spv --buffer dst=zeros:4 | FileCheck %s --check-prefixes=CHECK,SUMS
// OWN: site '{} is too large'
// OWN: sums at 1:0
// SUMS: sums = {{.*}}[2, 25, 46]

// RUN: not test-embed invalid %s %t.spv 2>%t.stderr | FileCheck %s --check-prefix=INVALID
// RUN: count 0 < %t.stderr
// INVALID: handled: 'shader.assert' op has 2 placeholders in its message, but 1 values
// INVALID-NEXT: unchanged

shader.entry compute @main(
    %lane: i32 builtin(LocalInvocationIndex),
    %dst: memref<?xi32> storage(0, 0))
    workgroup_size(4, 1, 1) {
  %c10 = arith.constant 10 : i32
  %c12 = arith.constant 12 : i32
  %value = arith.addi %lane, %c10 : i32
  shader.print "{}"(%value : i32)
  %ok = arith.cmpi ult, %value, %c12 : i32
  shader.assert %ok, "{} is too large"(%value : i32)
  %i = arith.index_castui %lane : i32 to index
  memref.store %value, %dst[%i] : memref<?xi32>
  shader.return
}
