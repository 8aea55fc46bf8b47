// DEFINE: %{prepare} = shader-opt %s --split-input-file --shader-expand-ops --shader-structurize \
// DEFINE:   --shader-lower-interface --shader-lower-memrefs --shader-narrow-index \
// DEFINE:   --shader-promote-variables --shader-insert-bounds-checks --shader-simplify
// RUN: %{prepare} --shader-optimize-checks | FileCheck %s --implicit-check-not=shader.check_index
// RUN: %{prepare} --shader-optimize-checks=remarks 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK --implicit-check-not=remark:
// RUN: %{prepare} --shader-optimize-checks="remarks optimize=false" 2>&1 >/dev/null | FileCheck %s --check-prefix=OFF

// Every check that is left has its line below; none else may be.

// CHECK-LABEL: @by_ranges
// OFF: :[[#@LINE+7]]:{{.*}} remark: the check of `tile` remains: optimization is off
shader.entry compute @by_ranges(%lane: i32 builtin(LocalInvocationIndex), %x: index push_constant,
    %tile: memref<64xi32> workgroup) workgroup_size(64, 1, 1) {
  %c26 = arith.constant 26 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %own = arith.index_castui %lane : i32 to index
  memref.store %lane, %tile[%own] : memref<64xi32>
  %masked = arith.andi %x, %c63 : index
  memref.store %lane, %tile[%masked] : memref<64xi32>
  %rest = arith.remui %x, %c64 : index
  memref.store %lane, %tile[%rest] : memref<64xi32>
  %least = arith.minui %x, %c63 : index
  memref.store %lane, %tile[%least] : memref<64xi32>
  %top = arith.shrui %x, %c26 : index
  memref.store %lane, %tile[%top] : memref<64xi32>
  shader.return
}

// -----

// Each of these is out of bounds by one, or by being negative.
// CHECK-LABEL: @just_past_ranges
// CHECK-COUNT-4: shader.check_index
shader.entry compute @just_past_ranges(%lane: i32 builtin(LocalInvocationIndex), %x: index push_constant,
    %tile: memref<64xi32> workgroup) workgroup_size(65, 1, 1) {
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %c65 = arith.constant 65 : index
  %own = arith.index_castui %lane : i32 to index
  // REMARK: :[[#@LINE+1]]:{{.*}} remark: the check of `tile` remains: no range, guard or earlier check proves it
  memref.store %lane, %tile[%own] : memref<64xi32>
  %masked = arith.andi %x, %c64 : index
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  memref.store %lane, %tile[%masked] : memref<64xi32>
  %rest = arith.remui %x, %c65 : index
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  memref.store %lane, %tile[%rest] : memref<64xi32>
  %least = arith.minsi %x, %c63 : index
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  memref.store %lane, %tile[%least] : memref<64xi32>
  shader.return
}

// -----

// CHECK-LABEL: @by_guard_and_loop
shader.entry compute @by_guard_and_loop(%x: index push_constant, %dst: memref<?xi32> storage(0, 0))
    workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %length = memref.dim %dst, %c0 : memref<?xi32>
  %fits = arith.cmpi ult, %x, %length : index
  scf.if %fits {
    memref.store %one, %dst[%x] : memref<?xi32>
  }
  scf.for %i = %c0 to %length step %c1 {
    memref.store %one, %dst[%i] : memref<?xi32>
  }
  shader.return
}

// -----

// x + 1 wraps to 0, a signed guard lets negative numbers pass, and the buffer may be empty.
// CHECK-LABEL: @weak_guards
// CHECK-COUNT-3: shader.check_index
shader.entry compute @weak_guards(%x: index push_constant, %dst: memref<?xi32> storage(0, 0))
    workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %length = memref.dim %dst, %c0 : memref<?xi32>
  %next = arith.addi %x, %c1 : index
  %next_fits = arith.cmpi ult, %next, %length : index
  scf.if %next_fits {
    // REMARK: :[[#@LINE+1]]:{{.*}} remark:
    memref.store %one, %dst[%x] : memref<?xi32>
  }
  %less = arith.cmpi slt, %x, %length : index
  scf.if %less {
    // REMARK: :[[#@LINE+1]]:{{.*}} remark:
    memref.store %one, %dst[%x] : memref<?xi32>
  }
  %last = arith.subi %length, %c1 : index
  %least = arith.minui %x, %last : index
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  memref.store %one, %dst[%least] : memref<?xi32>
  shader.return
}

// -----

// Two checks share a branch, in their order. They prove the index between them, and the store's.
// CHECK-LABEL: @neighbours
// CHECK: scf.if
// CHECK-NEXT: shader.check_index
// CHECK-NEXT: shader.check_index
// CHECK-NEXT: }
// CHECK-COUNT-3: shader.load
shader.entry compute @neighbours(%x: index push_constant, %dst: memref<?xi32> storage(0, 0))
    workgroup_size(1, 1, 1) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y = arith.addi %x, %c1 : index
  %z = arith.addi %x, %c2 : index
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  %a = memref.load %dst[%x] : memref<?xi32>
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  %c = memref.load %dst[%z] : memref<?xi32>
  %b = memref.load %dst[%y] : memref<?xi32>
  %ab = arith.addi %a, %b : i32
  %abc = arith.addi %ab, %c : i32
  memref.store %abc, %dst[%x] : memref<?xi32>
  shader.return
}

// -----

// The first store must happen even if the second fails.
// CHECK-LABEL: @store_between
// CHECK: shader.check_index
// CHECK: shader.store
// CHECK: shader.check_index
// CHECK: shader.store
shader.entry compute @store_between(%x: index push_constant, %y: index push_constant,
    %dst: memref<?xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %one = arith.constant 1 : i32
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  memref.store %one, %dst[%x] : memref<?xi32>
  // REMARK: :[[#@LINE+1]]:{{.*}} remark:
  memref.store %one, %dst[%y] : memref<?xi32>
  shader.return
}

// -----

// The callee is inlined, so that its check can leave the loop.
// CHECK-LABEL: @versioned
// CHECK: scf.if
// CHECK: scf.while
// CHECK: shader.store
// CHECK: } else {
// CHECK: scf.while
// CHECK: shader.check_index
// CHECK: shader.store
func.func private @put(%dst: memref<?xi32>, %i: index) {
  %one = arith.constant 1 : i32
  // REMARK: :[[#@LINE+1]]:{{.*}} remark: {{.*}} it is tested once before its loop
  memref.store %one, %dst[%i] : memref<?xi32>
  return
}
shader.entry compute @versioned(%n: index push_constant, %stride: index push_constant,
    %dst: memref<?xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %at = arith.muli %i, %stride : index
    func.call @put(%dst, %at) : (memref<?xi32>, index) -> ()
  }
  shader.return
}

// -----

// CHECK-LABEL: @replayed
// CHECK: scf.while
// CHECK: arith.minui
// CHECK: scf.while
// CHECK: shader.check_index
shader.entry compute @replayed(%n: index push_constant, %next: memref<?xi32> storage(0, 0) readonly,
    %dst: memref<1xi32> storage(0, 1)) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%node = %zero) -> i32 {
    %at = arith.index_castui %node : i32 to index
    // REMARK: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its loop runs with clamped indices
    %link = memref.load %next[%at] : memref<?xi32>
    scf.yield %link : i32
  }
  memref.store %end, %dst[%c0] : memref<1xi32>
  shader.return
}

// -----

// A loop that stores cannot run twice.
// CHECK-LABEL: @not_replayed
// CHECK: scf.while
// CHECK: shader.check_index
// CHECK-NOT: scf.while
shader.entry compute @not_replayed(%n: index push_constant, %next: memref<?xi32> storage(0, 0) readonly,
    %dst: memref<1xi32> storage(0, 1)) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%node = %zero) -> i32 {
    %at = arith.index_castui %node : i32 to index
    // REMARK: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its loop has stores
    %link = memref.load %next[%at] : memref<?xi32>
    memref.store %link, %dst[%c0] : memref<1xi32>
    scf.yield %link : i32
  }
  shader.return
}

// -----

// With a barrier, the test covers all lanes. An index that each lane loads has no such test.
// CHECK-LABEL: @uniform_choice
// CHECK: scf.if
// CHECK: scf.while
// CHECK: shader.check_index {{.*}}`dst`
// CHECK: shader.barrier
// CHECK: } else {
// CHECK: scf.while
// CHECK: shader.check_index {{.*}}`src`
// CHECK: shader.check_index {{.*}}`dst`
// CHECK: shader.barrier
shader.entry compute @uniform_choice(%lane: i32 builtin(LocalInvocationIndex), %n: index push_constant,
    %src: memref<?xi32> storage(0, 0) readonly, %dst: memref<?xi32> storage(0, 1))
    workgroup_size(64, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %own = arith.index_castui %lane : i32 to index
  scf.for %i = %c0 to %n step %c1 {
    %at = arith.addi %i, %own : index
    // REMARK-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} it is tested once before its loop
    %word = memref.load %src[%at] : memref<?xi32>
    %to = arith.index_castui %word : i32 to index
    // REMARK-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its loop has a barrier
    memref.store %lane, %dst[%to] : memref<?xi32>
    shader.barrier
  }
  shader.return
}

// -----

// CHECK-LABEL: @asserts
// CHECK: shader.assert {{.*}} "first"
// CHECK-NOT: shader.assert
shader.entry compute @asserts(%x: i32 push_constant) workgroup_size(1, 1, 1) {
  %c10 = arith.constant 10 : i32
  %c20 = arith.constant 20 : i32
  %small = arith.cmpi ult, %x, %c10 : i32
  // REMARK: :[[#@LINE+1]]:{{.*}} remark: this assert remains
  shader.assert %small, "first"
  %medium = arith.cmpi ult, %x, %c20 : i32
  shader.assert %medium, "second"
  shader.return
}
