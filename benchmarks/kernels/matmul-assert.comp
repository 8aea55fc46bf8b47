#version 450
#extension GL_GOOGLE_include_directive : require
#include "asserts.glsl"

// A tiled matrix product that asserts on its data in the loop, with barriers ahead.
const uint TILE = 16;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Parameters { uint n; };
shared float tileA[TILE][TILE], tileB[TILE][TILE];

void main() {
  uint y = gl_LocalInvocationID.x / TILE, x = gl_LocalInvocationID.x % TILE, tiles = n / TILE;
  uint row = gl_WorkGroupID.x / tiles * TILE + y, column = gl_WorkGroupID.x % tiles * TILE + x;
  float sum = 0.0;
  for (uint t = 0; t < tiles; t++) {
    float left = a[row * n + t * TILE + x], right = b[(t * TILE + y) * n + column];
    REQUIRE(left < 1e6, left);
    tileA[y][x] = left;
    tileB[y][x] = right;
    barrier();
    for (uint k = 0; k < TILE; k++) sum += tileA[y][k] * tileB[k][x];
    barrier();
  }
  c[row * n + column] = sum;
}
