// Invocation 1 branches to a cleanup block that another branch shares, past a barrier. It must
// clean up and abort at once, so that its workgroup stops at that barrier; the other one finishes.

// RUN: shader-compile %s --abort=report --report-binding=0:2 -o %t.spv
// RUN: %python -m support.interpret %t.spv --groups 2 | FileCheck %s
// CHECK: dst: 1 77 1 1 3 3 3 3 0
// CHECK: reported aborts: 1

shader.entry compute @main(
    %id: vector<3xi32> builtin(GlobalInvocationId),
    %dst: memref<?xi32> storage(0, 1))
    workgroup_size(4, 1, 1) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %first = arith.constant 77 : i32
  %second = arith.constant 88 : i32
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  %i = arith.index_castui %x : i32 to index
  memref.store %one, %dst[%i] : memref<?xi32>
  %bad = arith.cmpi eq, %x, %one : i32
  cf.cond_br %bad, ^cleanup(%first : i32), ^wait
^wait:
  shader.barrier
  memref.store %two, %dst[%i] : memref<?xi32>
  %worse = arith.cmpi eq, %x, %two : i32
  cf.cond_br %worse, ^cleanup(%second : i32), ^finish
^finish:
  shader.barrier
  memref.store %three, %dst[%i] : memref<?xi32>
  shader.return
^cleanup(%code: i32):
  memref.store %code, %dst[%i] : memref<?xi32>
  shader.abort "failed with {}"(%code : i32)
  ub.unreachable
}
