// A cooperative matrix needs its whole subgroup, so no test that differs between invocations may
// choose between two copies of its loop.

// RUN: glslang --quiet -V --target-env vulkan1.3 %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv --set n=2 --buffer A=range:64 --buffer C=zeros:64 --buffer D=zeros:8 --print C
// RUN: %{run} | FileCheck %s
// RUN: %{run} -O0 | FileCheck %s
// CHECK: [2240, 2296,

#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(push_constant) uniform P { uint n; };
layout(binding = 0) buffer A { float16_t a[]; };
layout(binding = 1) buffer C { float c[]; };
layout(binding = 2) buffer D { uint data[]; };
void main() {
  coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> x;
  coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> y;
  coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> z = coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(0.0);
  coopMatLoad(x, a, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(y, a, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  uint id = gl_LocalInvocationID.x;
  for (uint i = 0; i < n; i++) {
    z = coopMatMulAdd(x, y, z);
    if (id + i < data.length()) data[id + i] = 1;
    if (id < 4) data[id * n + i] = 1;
  }
  coopMatStore(z, c, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
