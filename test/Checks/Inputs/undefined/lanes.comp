#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#include "common.glsl"
// The counts are for lavapipe's subgroups of 8.
shared uint staged[16];

void missing() {
  uint lane = gl_SubgroupInvocationID, sum = i;
  for (uint step = 1; step < gl_SubgroupSize; step *= 2) {
    uint left = subgroupShuffleUp(sum, step);
    if (lane >= step) sum += left;
  }
  KEEP(sum);
  KEEP(subgroupShuffleXor(i, 7) + subgroupRotate(i, 11) + subgroupQuadSwapDiagonal(i));
  DROP(subgroupShuffleUp(i, 2)); // lane 4 an invocation that is not active is stored to `junk`
  DROP(subgroupShuffleDown(vec2(i), 3).y); // lane 6
  DROP(subgroupShuffleXor(i, 8)); // lane 16
  DROP(subgroupShuffle(i, i * 20)); // lane 15
  staged[i] = subgroupShuffleDown(i, 1);
  barrier();
  KEEP(staged[i & 6]);
  DROP(staged[i ^ 1]); // lane 2
}

void inactive() {
  if (gl_SubgroupInvocationID % 4 == 1) return;
  KEEP(subgroupBroadcast(i, 2) + subgroupQuadBroadcast(i, 3) + subgroupBroadcastFirst(i));
  DROP(subgroupBroadcast(i, 5)); // lane 12
  DROP(subgroupQuadBroadcast(i, 1)); // lane 12
  DROP(subgroupQuadSwapHorizontal(i)); // lane 4
  DROP(subgroupQuadSwapVertical(i)); // lane 4
  DROP(subgroupRotate(i, 1)); // lane 4
  DROP(subgroupClusteredRotate(i, 1, 2)); // lane 4
}

void carried() {
  ODD(uint, u);
  KEEP(subgroupShuffle(u, gl_SubgroupInvocationID | 1));
  KEEP(subgroupAny(u > 0));
  KEEP(subgroupMin(u * (i % 8 / 2)) + subgroupMax(i % 8 == 1 ? 0x7fffffff : int(u)));
  DROP(subgroupMin(u)); // uninit 16
  DROP(subgroupBroadcastFirst(u)); // uninit 16 `u`
  DROP(subgroupShuffle(u, gl_SubgroupInvocationID / 4)); // uninit 8
  DROP(subgroupExclusiveAdd(u)); // uninit 14
  DROP(subgroupAll(u > 0)); // uninit 8
}

void main() {
  start();
  missing();
  carried();
  inactive();
}
