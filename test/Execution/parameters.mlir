// DEFINE: %{run} = shader-run %s --entry main --buffer table=10,20,30 --set bias=100 \
// DEFINE:   --set shift=1000,2000 --set weights=1,2,3 --set scale=2
// RUN: %{run} --groups 2 --target-env=vulkan1.0 | FileCheck %s
// RUN: %{run} --groups 2 --target-env=vulkan1.1 | FileCheck %s
// RUN: %{run} --groups 2 --target-env=vulkan1.2 | FileCheck %s
// RUN: %{run} --groups 2 --target-env=vulkan1.3 | FileCheck %s
// RUN: %{run} --groups 2 --target-env=vulkan1.4 | FileCheck %s
// RUN: %{run} --set step=0 --set reverse=false | FileCheck %s --check-prefix=SPECIALIZED
// RUN: shader-run %s --entry other --set x=5 | FileCheck %s --check-prefix=OTHER

// dst = table * weights * scale + bias + shift.y + step * group, reversed in each group.
// CHECK:       dst = [2280, 2180, 2120, 2287, 2187, 2127]
// SPECIALIZED: dst = [2120, 2180, 2280, 0, 0, 0]
shader.entry compute @main(
    %id: vector<3xindex> builtin(GlobalInvocationId),
    %lane: index builtin(LocalInvocationIndex),
    %group: vector<3xi32> builtin(WorkgroupId),
    %dst: memref<6xi32> storage(0, 0),
    %table: memref<3xi32> uniform(0, 1),
    %bias: i32 uniform(1, 0),
    %scale: i32 push_constant,
    %shift: vector<2xi32> push_constant,
    %weights: memref<3xi32> push_constant,
    %step: i32 spec_constant(0) = 7,
    %reverse: i1 spec_constant(1) = true,
    %tile: memref<3xi32> workgroup) workgroup_size(3, 1, 1) {
  %entry = memref.load %table[%lane] : memref<3xi32>
  %weight = memref.load %weights[%lane] : memref<3xi32>
  %y = vector.extract %shift[1] : i32 from vector<2xi32>
  %g = vector.extract %group[0] : i32 from vector<3xi32>
  %0 = arith.muli %entry, %weight : i32
  %1 = arith.muli %0, %scale : i32
  %2 = arith.addi %1, %bias : i32
  %3 = arith.addi %2, %y : i32
  %4 = arith.muli %step, %g : i32
  %5 = arith.addi %3, %4 : i32
  memref.store %5, %tile[%lane] : memref<3xi32>
  shader.barrier
  %c2 = arith.constant 2 : index
  %mirror = arith.subi %c2, %lane : index
  %from = arith.select %reverse, %mirror, %lane : index
  %x = memref.load %tile[%from] : memref<3xi32>
  %i = vector.extract %id[0] : index from vector<3xindex>
  memref.store %x, %dst[%i] : memref<6xi32>
  shader.return
}

// Another entry point gives the same binding and push constants other types.
// OTHER: out = {{.?}}5
shader.entry compute @other(%out: memref<f32> storage(0, 0), %x: f32 push_constant)
    workgroup_size(1, 1, 1) {
  memref.store %x, %out[] : memref<f32>
  shader.return
}
