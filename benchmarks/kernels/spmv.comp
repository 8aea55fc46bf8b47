#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A sparse matrix (CSR) times a vector: the loop's bounds and one index come from memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Starts { uint starts[]; };
layout(binding = 1) readonly buffer Columns { uint columns[]; };
layout(binding = 2) readonly buffer Values { float values[]; };
layout(binding = 3) readonly buffer X { float x[]; };
layout(binding = 4) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows; };

void main() {
  uint row = gl_GlobalInvocationID.x, first, end;
  if (row >= rows) return;
  LOAD(first, starts, row);
  LOAD(end, starts, row + 1);
  float sum = 0.0;
  for (uint k = first; k < end; k++) {
    uint column;
    float value, factor;
    LOAD(column, columns, k);
    LOAD(value, values, k);
    LOAD(factor, x, column);
    sum += value * factor;
  }
  STORE(y, row, sum);
}
