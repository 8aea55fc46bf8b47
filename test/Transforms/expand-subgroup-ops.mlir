// RUN: shader-opt --shader-expand-ops --split-input-file --verify-diagnostics %s | FileCheck %s
// RUN: shader-opt --cse --canonicalize --split-input-file --verify-diagnostics %s | FileCheck %s --check-prefix=KEPT

// KEPT-LABEL: func @votes
// KEPT-COUNT-2: shader.subgroup_any %arg0
// CHECK-LABEL: func @votes
// CHECK: "OpGroupNonUniformElect" [3 : i32] -> i1
// CHECK: "OpGroupNonUniformAll"(%arg0 : i1)
// CHECK-COUNT-2: "OpGroupNonUniformAny"(%arg0 : i1)
// CHECK: "OpGroupNonUniformBallot"(%arg0 : i1) [3 : i32, unit] -> vector<4xi32>
func.func @votes(%c: i1) {
  %0 = shader.subgroup_elect
  %1 = shader.subgroup_all %c
  %2 = shader.subgroup_any %c
  %3 = shader.subgroup_any %c
  %4 = shader.subgroup_ballot %c : vector<4xi32>
  return
}

// CHECK-LABEL: func @combine
// CHECK: "OpGroupNonUniformFAdd"(%arg1 : vector<2xf32>) [3 : i32, "Reduce", unit]
// CHECK: "OpGroupNonUniformSMin"(%arg0 : i32) [3 : i32, "InclusiveScan", unit]
// CHECK: "OpGroupNonUniformLogicalXor"(%arg2 : i1) [3 : i32, "ExclusiveScan", unit]
// CHECK: "OpGroupNonUniformIMul"(%arg0 : i32) [3 : i32, "ClusteredReduce", unit, 4 : i32]
// CHECK-COUNT-2: "OpGroupNonUniformShuffleXor"
func.func @combine(%i: i32, %f: vector<2xf32>, %c: i1) {
  %0 = shader.subgroup_reduce add %f : vector<2xf32>
  %1 = shader.subgroup_inclusive_scan minsi %i : i32
  %2 = shader.subgroup_exclusive_scan add %c : i1
  %3 = gpu.subgroup_reduce mul %i cluster(size = 4) : (i32) -> i32
  %4 = gpu.subgroup_reduce add %i cluster(size = 4, stride = 2) : (i32) -> i32
  return
}

// CHECK-LABEL: func @move
// CHECK: "OpGroupNonUniformBroadcastFirst"
// CHECK: "OpGroupNonUniformBroadcast"
// CHECK: "OpGroupNonUniformShuffle"
func.func @move(%x: f32, %lane: i32) {
  %0 = shader.subgroup_broadcast_first %x : f32
  %1 = shader.subgroup_broadcast %x, %lane : f32
  %2 = shader.subgroup_shuffle %x, %lane : f32
  return
}

// -----

// SPIR-V 1.3 broadcasts only from a constant lane.
// CHECK-LABEL: func @older
// CHECK: "OpGroupNonUniformShuffle"
module attributes {shader.target = #shader.target<vulkan = 1, spirv = 3>} {
  func.func @older(%x: f32, %lane: i32) {
    %0 = gpu.subgroup_broadcast %x, specific_lane %lane : f32
    return
  }
}

// -----

func.func @kind(%x: f32) {
  // expected-error @+1 {{can apply 'xor' only to integers}}
  %0 = shader.subgroup_reduce xor %x : f32
  return
}

// -----

func.func @kind(%x: i32) {
  // expected-error @+1 {{can apply 'minimumf' only to floats}}
  %0 = shader.subgroup_exclusive_scan minimumf %x : i32
  return
}
