#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A square matrix product, one output an invocation: two affine indices, and a size that is read
// from a buffer at each use.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(binding = 3) readonly buffer Parameters { uint n; };

void main() {
  uint row = gl_GlobalInvocationID.x / n, column = gl_GlobalInvocationID.x % n;
  float sum = 0.0;
  for (uint k = 0; k < n; k++) {
    float left, right;
    LOAD(left, a, row * n + k);
    LOAD(right, b, k * n + column);
    sum += left * right;
  }
  STORE(c, row * n + column, sum);
}
