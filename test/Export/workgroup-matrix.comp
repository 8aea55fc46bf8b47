// A cooperative matrix of the workgroup must be declared after the constants of LocalSizeId.

// RUN: glslang --quiet -V --target-env vulkan1.3 %s -o %t.spv
// RUN: spirv-opt --freeze-spec-const --fold-spec-const-op-composite %t.spv -o %t.frozen.spv
// RUN: shader-compile %t.frozen.spv --emit=spvasm | FileCheck %s
// CHECK: OpExecutionModeId %main LocalSizeId %uint_96
// CHECK: %uint_96 = OpConstant
// CHECK: OpTypeCooperativeMatrixKHR

#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x_id = 0, local_size_x = 96) in;
layout(binding = 0) buffer C { float c[]; };
void main() {
  coopMatStore(coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>(1.0), c, 0, 32,
               gl_CooperativeMatrixLayoutRowMajor);
}
