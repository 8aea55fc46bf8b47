#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A binary search: the index depends on what the loop has loaded.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Sorted { uint sorted[]; };
layout(binding = 1) writeonly buffer Found { uint found[]; };
layout(binding = 2) readonly buffer Parameters { uint n; };

void main() {
  uint key = gl_GlobalInvocationID.x * 2654435761u % n, low = 0, high = n;
  while (low < high) {
    uint middle = low + (high - low) / 2, value;
    LOAD(value, sorted, middle);
    if (value < key) low = middle + 1;
    else high = middle;
  }
  STORE(found, gl_GlobalInvocationID.x, low);
}
