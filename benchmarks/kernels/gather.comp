#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// Sixteen elements for each invocation, from places that a table names: a loop with stores whose
// indices come from memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) readonly buffer Places { uint places[]; };
layout(binding = 2) writeonly buffer Gathered { float gathered[]; };
layout(push_constant) uniform Parameters { uint invocations; };

void main() {
  for (uint round = 0; round < 16; round++) {
    uint i = round * invocations + gl_GlobalInvocationID.x, place;
    float value;
    LOAD(place, places, i);
    LOAD(value, values, place);
    STORE(gathered, i, value);
  }
}
