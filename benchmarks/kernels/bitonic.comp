#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A bitonic sort of each block of 256: many barriers, with little work between them.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sorted { float sorted[]; };
shared float block[256];

void main() {
  uint lane = gl_LocalInvocationID.x;
  float own, other;
  LOAD(own, values, gl_GlobalInvocationID.x);
  STORE(block, lane, own);
  barrier();
  for (uint run = 2; run <= 256; run <<= 1) {
    for (uint gap = run >> 1; gap > 0; gap >>= 1) {
      uint partner = lane ^ gap;
      if (partner > lane) {
        LOAD(own, block, lane);
        LOAD(other, block, partner);
        if (((lane & run) == 0) == (own > other)) {
          STORE(block, lane, other);
          STORE(block, partner, own);
        }
      }
      barrier();
    }
  }
  LOAD(own, block, lane);
  STORE(sorted, gl_GlobalInvocationID.x, own);
}
