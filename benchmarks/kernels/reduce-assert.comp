#version 450
#extension GL_GOOGLE_include_directive : require
#include "asserts.glsl"

// A tree reduction that asserts on each partial sum: little work between its barriers.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
shared float partial[256];

void main() {
  uint lane = gl_LocalInvocationID.x;
  partial[lane] = values[gl_GlobalInvocationID.x];
  barrier();
  for (uint stride = 128; stride > 0; stride >>= 1) {
    if (lane < stride) {
      float sum = partial[lane] + partial[lane + stride];
      REQUIRE(sum < 1e6, sum);
      partial[lane] = sum;
    }
    barrier();
  }
  if (lane == 0) sums[gl_WorkGroupID.x] = partial[0];
}
