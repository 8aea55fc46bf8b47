// A failed invocation stays out of the one branch of each round by that branch's own condition.

// RUN: shader-compile %s --emit=scf | FileCheck %s --check-prefix=IR
// IR:      scf.while
// IR:      %[[ALIVE:.*]] = arith.cmpi eq
// IR-NEXT: %[[BOTH:.*]] = arith.andi %[[ALIVE]],
// IR-NEXT: scf.if %[[BOTH]]

// RUN: shader-run %s --buffer src=1,2,3,4 --buffer dst=zeros:1 | FileCheck %s --check-prefix=SUM
// SUM: dst = [10]

// Lane 0 fails in the first round, and would again in the second.
// RUN: not shader-run %s --buffer src=90,200,30,4294967200 --buffer dst=zeros:1 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="too large"
// CHECK-DAG: error: 120 is too large
// CHECK-DAG: in invocation (0, 0, 0){{$}}
// CHECK-DAG: dst = [0]

shader.entry compute @main(%id: i32 builtin(LocalInvocationIndex),
    %src: memref<4xi32> storage(0, 0) readonly, %dst: memref<1xi32> storage(0, 1),
    %partial: memref<4xi32> workgroup) workgroup_size(4, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %limit = arith.constant 110 : i32
  %lane = arith.index_castui %id : i32 to index
  %own = memref.load %src[%lane] : memref<4xi32>
  memref.store %own, %partial[%lane] : memref<4xi32>
  shader.barrier
  scf.while (%stride = %c2) : (index) -> index {
    %more = arith.cmpi ugt, %stride, %c0 : index
    scf.condition(%more) %stride : index
  } do {
  ^bb0(%stride: index):
    %works = arith.cmpi ult, %lane, %stride : index
    scf.if %works {
      %other = arith.addi %lane, %stride : index
      %a = memref.load %partial[%lane] : memref<4xi32>
      %b = memref.load %partial[%other] : memref<4xi32>
      %sum = arith.addi %a, %b : i32
      %fits = arith.cmpi ult, %sum, %limit : i32
      shader.assert %fits, "{} is too large"(%sum : i32)
      memref.store %sum, %partial[%lane] : memref<4xi32>
    }
    shader.barrier
    %half = arith.shrui %stride, %c1 : index
    scf.yield %half : index
  }
  %leads = arith.cmpi eq, %lane, %c0 : index
  scf.if %leads {
    %total = memref.load %partial[%c0] : memref<4xi32>
    memref.store %total, %dst[%c0] : memref<1xi32>
  }
  shader.return
}
