#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// All-pairs gravity: one uniform index in a loop of arithmetic, which calls a helper.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Forces { vec4 forces[]; };
layout(push_constant) uniform Parameters { uint n; };

vec3 pull(vec3 position, vec4 other) {
  vec3 offset = other.xyz - position;
  float closeness = inversesqrt(dot(offset, offset) + 0.01);
  return offset * (other.w * closeness * closeness * closeness);
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= n) return;
  vec4 self, other;
  LOAD(self, bodies, i);
  vec3 force = vec3(0.0);
  for (uint j = 0; j < n; j++) {
    LOAD(other, bodies, j);
    force += pull(self.xyz, other);
  }
  STORE(forces, i, vec4(force, 0.0));
}
