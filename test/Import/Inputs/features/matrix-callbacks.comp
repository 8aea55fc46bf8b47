// Instructions that call a function, where an access cannot be checked.
// TARGET: vulkan1.3
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer B { float x[]; };
float f(const in uint r, const in uint c, const in float v) { return v * x[r]; }
float g(const in float a, const in float b) {
  float sum = a;
  while (sum < b) sum += 1;
  return sum;
}

void main() {
  coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m;
  coopMatLoad(m, x, 0, 16, 0);
  coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, g);
  coopMatPerElementNV(m, m, f);
  coopMatStore(m, x, 0, 16, 0);
}
