// Under `continue` no invocation leaves, so cooperative matrices keep their whole subgroup. A bad load gives zeros.

// RUN: glslang --quiet -V --target-env vulkan1.3 %s -o %t.spv
// DEFINE: %{run} = not shader-run %t.spv --on-failure=continue --set n=2 --buffer A=range:64 --buffer C=zeros:64 \
// DEFINE:   --buffer D=zeros:8 --print C
// RUN: %{run} --set at=0 2>&1 | FileCheck %s --check-prefixes=CHECK,GOOD
// RUN: %{run} --set at=999 2>&1 | FileCheck %s --check-prefixes=CHECK,BAD
// GOOD:  C = [2240, 2296,
// BAD:   C = [1120, 1148,
// BAD:   index 999 is out of bounds for `a`
// CHECK: index 8 is out of bounds for `data`

#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(push_constant) uniform P { uint n, at; };
layout(binding = 0) buffer A { float16_t a[]; };
layout(binding = 1) buffer C { float c[]; };
layout(binding = 2) buffer D { uint data[]; };
void main() {
  coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> x;
  coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> y;
  coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> z = coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(0.0);
  coopMatLoad(y, a, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  uint id = gl_LocalInvocationID.x;
  for (uint i = 0; i < n; i++) {
    coopMatLoad(x, a, at * i, 8, gl_CooperativeMatrixLayoutRowMajor);
    data[id * n + i] = 1;
    barrier();
    z = coopMatMulAdd(x, y, z);
  }
  coopMatStore(z, c, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
