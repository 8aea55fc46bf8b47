// RUN: glslang --quiet -V -g --target-env vulkan1.3 %s -o %t.spv
// RUN: not shader-compile %t.spv -o %t.out.spv 2>&1 | FileCheck %s

#version 460
#extension GL_EXT_abort : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { float numbers[]; };

float root(const in uint row, const in uint column, const in float value) {
  // CHECK: callback-abort.comp:[[#@LINE+1]]:{{.*}} a cooperative-matrix instruction calls cannot abort
  if (value < 0) abortEXT("negative");
  return sqrt(value);
}

void main() {
  coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> matrix;
  coopMatLoad(matrix, numbers, 0, 16, 0);
  coopMatPerElementNV(matrix, matrix, root);
  coopMatStore(matrix, numbers, 0, 16, 0);
}
