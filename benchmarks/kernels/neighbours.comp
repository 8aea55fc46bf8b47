#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A neighbour search in a grid of particles, sorted by cell: two clamped loops over the cells
// around a particle, and inside them a short loop whose bounds come from memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Starts { uint starts[]; };
layout(binding = 1) readonly buffer Places { vec2 places[]; };
layout(binding = 2) writeonly buffer Densities { float densities[]; };
layout(push_constant) uniform Parameters { uint n; int side; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  if (id >= n) return;
  vec2 own;
  LOAD(own, places, id);
  ivec2 home = ivec2(own);
  float density = 0.0;
  for (int y = max(home.y - 1, 0); y <= min(home.y + 1, side - 1); y++) {
    for (int x = max(home.x - 1, 0); x <= min(home.x + 1, side - 1); x++) {
      uint cell = y * side + x, first, end;
      LOAD(first, starts, cell);
      LOAD(end, starts, cell + 1);
      for (uint k = first; k < end; k++) {
        vec2 other;
        LOAD(other, places, k);
        float weight = max(1.0 - dot(other - own, other - own), 0.0);
        density += weight * weight;
      }
    }
  }
  STORE(densities, id, density);
}
