#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// The scatter of a radix sort pass. Each invocation moves a run of keys: a private array, and
// stores in a loop at indices that the data gives.
const uint DIGITS = 16;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) readonly buffer Offsets { uint offsets[]; };
layout(binding = 2) writeonly buffer Sorted { uint sorted[]; };
layout(push_constant) uniform Parameters { uint runs, runLength, shift; };

void main() {
  uint run = gl_GlobalInvocationID.x, next[DIGITS], place;
  if (run >= runs) return;
  for (uint digit = 0; digit < DIGITS; digit++) {
    LOAD(place, offsets, digit * runs + run);
    STORE(next, digit, place);
  }
  for (uint i = 0; i < runLength; i++) {
    uint key;
    LOAD(key, keys, run * runLength + i);
    uint digit = key >> shift & DIGITS - 1;
    LOAD(place, next, digit);
    STORE(sorted, place, key);
    STORE(next, digit, place + 1);
  }
}
