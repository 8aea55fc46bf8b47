// What --check=bounds adds.

// RUN: shader-opt %s --shader-insert-bounds-checks=check=bounds --verify-diagnostics | FileCheck %s
// RUN: shader-opt %s --shader-insert-bounds-checks 2>&1 | FileCheck %s --check-prefix=PLAIN --implicit-check-not=Query
// PLAIN-DAG: 1 access is not checked: the array behind a computed pointer is not known without --check=bounds
// PLAIN-DAG: 2 accesses are not checked in full: {{.*}} need --check=bounds

!Image = !shader.type<"OpTypeImage", [f32, "2D", 0, 0, 0, 1, "Unknown"]>
!Matrix = !shader.type<"OpTypeCooperativeMatrixKHR", [f32, 3 : i32, 8 : i32, 8 : i32, 2 : i32]>
!Tile = !shader.ptr<!shader.array<64 x f32>, Workgroup>
!Cell = !shader.ptr<f32, Workgroup>

shader.global @tile : !Tile

// CHECK-LABEL: @fetch
// CHECK: "OpImageQueryLevels"
// CHECK: shader.assert {{.*}} "level {} is out of bounds for an image
// CHECK: "OpImageQuerySizeLod"(%arg0, %arg2 :
// CHECK: shader.check_index {{.*}} "dimension 0 of an image"
// CHECK: shader.check_index {{.*}} "dimension 1 of an image"
// CHECK: "OpImageFetch"
func.func @fetch(%image: !Image, %at: vector<2xi32>, %level: i32) {
  %texel = shader.instr "OpImageFetch"(%image, %at, %level : !Image, vector<2xi32>, i32)
      [unit, unit, "Lod", unit] -> vector<4xf32>
  return
}

// CHECK-LABEL: @matrix
// CHECK: shader.check_index %arg0, {{.*}} "`tile`"
// CHECK: shader.assert {{.*}} "the stride {} takes
// CHECK: %[[LAST:.*]] = arith.addi %arg0,
// CHECK: shader.check_index %[[LAST]], {{.*}} "the end of a cooperative matrix in `tile`"
func.func @matrix(%first: i32, %stride: i32) {
  %rows = arith.constant 0 : i32
  %tile = shader.address_of @tile : !Tile
  %start = shader.access %tile[%first : i32] : !Tile
  %m = shader.instr "OpCooperativeMatrixLoadKHR"(%start, %rows, %stride : !Cell, i32, i32) -> !Matrix
  return
}

// CHECK-LABEL: @merged
// CHECK: %[[BOTH:.*]]:2 = scf.if
// CHECK: shader.assert {{.*}} "index {} is out of bounds for `tile` of length {:u}"
// CHECK-NEXT: shader.load %[[BOTH]]#
func.func @merged(%which: i1, %i: i32) {
  %tile = shader.address_of @tile : !Tile
  %first = shader.access %tile[0] : !Tile
  %p = scf.if %which -> !Cell {
    %next = shader.instr "OpPtrAccessChain"(%first, %i : !Cell, i32) -> !Cell
    scf.yield %next : !Cell
  } else {
    scf.yield %first : !Cell
  }
  %x = shader.load %p : !Cell
  return
}
