// Row-major and column-major matrices with padding, indexed by variables.
#version 460
layout(local_size_x = 8) in;

layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1, std140) buffer Dst {
  layout(row_major) mat2x3 rows[8];
  mat3x2 columns[8];
};

void main() {
  uint id = gl_LocalInvocationIndex;
  mat2x3 m = mat2x3(src[id] & 15, 2, 3, id, 5, src[id + 1] & 15);
  rows[id] = m;
  rows[id][id & 1][id % 3] += 100.0;
  columns[id] = transpose(rows[id]);
  columns[id][id % 3] = m[id & 1].zx;
}
