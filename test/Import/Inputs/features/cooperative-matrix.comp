// Types whose operands are constants, and arithmetic that must not be raised.
// TARGET: vulkan1.3
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const int kSize = 16;
layout(binding = 0) buffer Bytes { int8_t bytes[]; };
layout(binding = 1) buffer Sums { int sums[]; };
#define Matrix(element, use) coopmat<element, gl_ScopeSubgroup, kSize, 16, use>

void main() {
  Matrix(int8_t, gl_MatrixUseA) a;
  coopmat<int8_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
  Matrix(int, gl_MatrixUseAccumulator) c = Matrix(int, gl_MatrixUseAccumulator)(1);
  for (int k = 0; k < sums[0]; ++k) {
    coopMatLoad(a, bytes, k * 16, 64, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, bytes, k * 32, 64, gl_CooperativeMatrixLayoutColumnMajor);
    c = coopMatMulAdd(a, b, c) + c;
  }
  for (int i = 0; i < c.length(); ++i) c[i] += c[0];
  coopMatStore(-c / c, sums, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
