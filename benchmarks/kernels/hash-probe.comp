#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "checks.glsl"

// Counts keys in a hash table of 2^20 slots: a slot is a masked index, and the index of a key is
// worked out in 64 bits.
const uint MASK = (1 << 20) - 1, PROBES = 4;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) readonly buffer Table { uint table[]; };
layout(binding = 2) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Parameters { uint rows, columns; };

void main() {
  uint column = gl_GlobalInvocationID.x, count = 0;
  for (uint row = 0; row < rows; row++) {
    uint key, held;
    LOAD(key, keys, uint(uint64_t(row) * columns + column));
    for (uint probe = 0; probe < PROBES; probe++) {
      LOAD(held, table, (key * 2654435761u + probe) & MASK);
      count += uint(held == key);
    }
  }
  STORE(counts, column, count);
}
