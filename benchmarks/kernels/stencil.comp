#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A step of heat flow in a cube, marching along z: a helper that clamps signed coordinates.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Before { float before[]; };
layout(binding = 1) writeonly buffer After { float after[]; };
layout(push_constant) uniform Parameters { int n; float rate; };

float cell(int x, int y, int z) {
  ivec3 p = clamp(ivec3(x, y, z), 0, n - 1);
  RETURN_ELEMENT(before, (p.z * n + p.y) * n + p.x, 0.0);
}

void main() {
  int x = int(gl_GlobalInvocationID.x) % n, y = int(gl_GlobalInvocationID.x) / n;
  if (y >= n) return;
  for (int z = 0; z < n; z++) {
    float centre = cell(x, y, z);
    float around = cell(x - 1, y, z) + cell(x + 1, y, z) + cell(x, y - 1, z) + cell(x, y + 1, z) +
                   cell(x, y, z - 1) + cell(x, y, z + 1);
    AFTER_CALL;
    STORE(after, (z * n + y) * n + x, centre + rate * (around - 6.0 * centre));
  }
}
