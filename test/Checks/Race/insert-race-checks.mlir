// RUN: shader-opt %s --shader-expand-ops --shader-structurize --shader-lower-interface --shader-lower-memrefs --shader-narrow-index --shader-insert-bounds-checks=bounds=off -o %t.in.mlir
// RUN: shader-opt %t.in.mlir --shader-insert-race-checks -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-opt %t.mlir --shader-insert-race-checks | diff - %t.mlir

// Each invocation writes its own element, and a barrier keeps the reads apart.
// CHECK-LABEL: @proven
// CHECK-NOT:   func.call
// CHECK:       shader.return
shader.entry compute @proven(
    %l: i32 builtin(LocalInvocationIndex), %from: index push_constant,
    %tile: memref<64xi32> workgroup) workgroup_size(32, 1, 1) {
  %c2 = arith.constant 2 : i32
  %twice = arith.muli %l, %c2 : i32
  %own = arith.index_cast %twice : i32 to index
  memref.store %l, %tile[%own] : memref<64xi32>
  shader.barrier
  %x = memref.load %tile[%from] : memref<64xi32>
  shader.print "{}"(%x : i32)
  shader.return
}

// CHECK-LABEL: @unproven
// CHECK:       func.call @shader_draw_ticket
// CHECK:       func.call @shader_visit
// CHECK:         shader.expect warning %{{.*}}, "data race on `tile[{}]`: two invocations write the same value
// CHECK:         shader.assert %{{.*}}, "data race on `tile[{}]`: nothing orders this write
// CHECK:       shader.store
// CHECK-NOT:   func.call
// CHECK:       shader.return
shader.entry compute @unproven(
    %l: i32 builtin(LocalInvocationIndex), %from: index push_constant,
    %tile: memref<64xi32> workgroup) workgroup_size(32, 1, 1) {
  %c2 = arith.constant 2 : i32
  %half = arith.divui %l, %c2 : i32
  %pair = arith.index_cast %half : i32 to index
  memref.store %l, %tile[%pair] : memref<64xi32>
  shader.barrier
  %x = memref.load %tile[%from] : memref<64xi32>
  shader.print "{}"(%x : i32)
  shader.return
}

// The second of each pair aborts. `--loop-limit` spares the check's own loops.
// RUN: not shader-run %s --entry=unproven --check=race --loop-limit=1 2>&1 | FileCheck %s --check-prefix=FOUND
// FOUND: error: data race on `tile[0]`: nothing orders this write
// FOUND: in invocation (1, 0, 0); 15 more invocations failed here
// FOUND: note: the other access is this write
// FOUND: in invocation (0, 0, 0)
