#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A square matrix product in workgroup tiles: checks between barriers.
const uint TILE = 16;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(binding = 3) readonly buffer Parameters { uint n; };
shared float tileA[TILE * TILE], tileB[TILE * TILE];

void main() {
  uint lane = gl_LocalInvocationID.x, y = lane / TILE, x = lane % TILE, tiles = n / TILE;
  uint row = gl_WorkGroupID.x / tiles * TILE + y, column = gl_WorkGroupID.x % tiles * TILE + x;
  float sum = 0.0, left, right;
  for (uint t = 0; t < tiles; t++) {
    LOAD(left, a, row * n + t * TILE + x);
    LOAD(right, b, (t * TILE + y) * n + column);
    STORE(tileA, lane, left);
    STORE(tileB, lane, right);
    barrier();
    for (uint k = 0; k < TILE; k++) {
      LOAD(left, tileA, y * TILE + k);
      LOAD(right, tileB, k * TILE + x);
      sum += left * right;
    }
    barrier();
  }
  STORE(c, row * n + column, sum);
}
