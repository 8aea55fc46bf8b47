#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// y += scale * x: bound by memory bandwidth, with no loop.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; float scale; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= n) return;
  float a, b;
  LOAD(a, x, i);
  LOAD(b, y, i);
  STORE(y, i, scale * a + b);
}
