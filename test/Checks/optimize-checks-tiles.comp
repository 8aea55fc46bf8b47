// The shapes of a tiled matrix multiplication: counters with large steps, and ids of subgroups.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=exit --remarks -o %t.out 2>&1 | FileCheck %s --implicit-check-not="of `tile"
// RUN: shader-run %t.spv --buffer Data=range:64 --set rounds=2 --print sum | FileCheck %s --check-prefix=SUM
// RUN: not shader-run %t.spv --buffer Data=range:63 --set rounds=2 2>&1 | FileCheck %s --check-prefix=SHORT

// SUM: sum = 252
// SHORT: error: index 63 is out of bounds for `data` of length 63

#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Data { uint data[]; };
layout(binding = 1) buffer Sum { uint total; } sum;
layout(push_constant) uniform Push { uint rounds; };
shared uint tile[64], last[2], spare[4];

void main() {
  uint id = gl_LocalInvocationIndex;
  for (uint round = 0; round < rounds; ++round) {
    for (uint row = 0; row < 64; row += 8)
      // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `data` remains: it is tested once before its loop
      tile[row + id] = data[row + id];
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `last` remains: it is tested once before its loop
    if (subgroupElect()) last[gl_SubgroupID] = 2;
    // No test of the whole workgroup can pass, and the others must not wait for one.
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `spare` remains: its loop has a barrier
    if (rounds > 99) spare[id / 4 + 3] = 1;
    barrier();
    if (id == 0) sum.total += last[0] * tile[63];
    barrier();
  }
}
