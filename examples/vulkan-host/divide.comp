#version 450
#extension GL_GOOGLE_include_directive : require
#include "shaderdialect/assert.glsl"

layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };

uint checkedDiv(uint a, uint b) {
  assert1(b != 0, "attempt to divide %u by zero", a);
  return a / b;
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  data[i] = checkedDiv(120, data[i]);
}
