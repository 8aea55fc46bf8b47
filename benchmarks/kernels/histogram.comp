#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A histogram of 16-bit samples: a grid-stride loop, and atomics at indices that the data gives.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Samples { uint pairs[]; };
layout(binding = 1) buffer Bins { uint bins[]; };
layout(push_constant) uniform Parameters { uint n, binCount; };
shared uint counts[256];

uint binOf(uint value) { return value * binCount >> 16; }

void main() {
  uint lane = gl_LocalInvocationIndex;
  STORE(counts, lane, 0);
  barrier();
  for (uint i = gl_GlobalInvocationID.x; i < n; i += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
    uint pair;
    LOAD(pair, pairs, i);
    ATOMIC_ADD(counts, binOf(pair & 0xffffu), 1u);
    ATOMIC_ADD(counts, binOf(pair >> 16), 1u);
  }
  barrier();
  if (lane < binCount) {
    uint count;
    LOAD(count, counts, lane);
    ATOMIC_ADD(bins, lane, count);
  }
}
