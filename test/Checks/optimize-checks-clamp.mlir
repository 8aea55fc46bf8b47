// RUN: shader-compile %s --bounds=clamp --emit=scf | FileCheck %s

// A clamp goes where a check would: the one that a guard proves, and the one in
// the fast copy of a loop. The other copy keeps its clamp.

// CHECK-LABEL: shader.entry
// CHECK-NOT: arith.minui
// CHECK: scf.while
// CHECK-NOT: {{arith.minui|scf.if}}
// CHECK: } else {
// CHECK: scf.while
// CHECK: arith.minui
// CHECK: shader.versioned
// CHECK-NOT: arith.minui
shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationId),
    %src: memref<?xi32> storage(0, 0) readonly, %dst: memref<64xi32> storage(0, 1))
    workgroup_size(64, 1, 1) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 64 : index
  %none = arith.constant 0 : i32
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  %i = arith.index_castui %x : i32 to index
  %fits = arith.cmpi ult, %i, %end : index
  scf.if %fits {
    %total = scf.for %k = %zero to %i step %one iter_args(%sum = %none) -> i32 {
      %word = memref.load %src[%k] : memref<?xi32>
      %next = arith.addi %sum, %word : i32
      scf.yield %next : i32
    }
    memref.store %total, %dst[%i] : memref<64xi32>
  }
  shader.return
}
