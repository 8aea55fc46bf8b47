// RUN: glslang -V --target-env vulkan1.3 -DSCOPE=gl_ScopeSubgroup %s -o %t.spv
// RUN: shader-compile %t.spv -O0 --emit=scf -o - | FileCheck %s --check-prefix=SUBGROUP
// RUN: shader-compile %t.spv --abort=report -o %t.out.spv
// RUN: %newest-spirv-val --target-env vulkan1.3 %t.out.spv
// RUN: glslang -V --target-env vulkan1.3 -DSCOPE=gl_ScopeWorkgroup %s -o %t.spv
// RUN: shader-compile %t.spv -O0 --emit=scf -o - | FileCheck %s --check-prefix=WORKGROUP
// RUN: shader-compile %t.spv --abort=report -o %t.out.spv
// RUN: %newest-spirv-val --target-env vulkan1.3 %t.out.spv

// The subgroup is counted at the start and before the load. Nothing can fail between that and
// the store. It needs no workgroup memory.
// SUBGROUP-NOT: Workgroup>
// SUBGROUP:     "OpGroupNonUniformBallotBitCount"
// SUBGROUP:     shader.leave
// SUBGROUP:     %[[PRESENT:.*]] = shader.instr "OpGroupNonUniformBallotBitCount"
// SUBGROUP:     arith.cmpi ult, %[[PRESENT]]
// SUBGROUP:     shader.leave
// SUBGROUP:     "OpCooperativeMatrixLoadKHR"
// SUBGROUP-NOT: Ballot
// SUBGROUP:     "OpCooperativeMatrixStoreKHR"

// A matrix of the whole workgroup is like a barrier: the failed invocation comes to it, and all
// leave together.
// WORKGROUP:     shader.entry
// WORKGROUP:     shader.barrier
// WORKGROUP-NOT: shader.leave
// WORKGROUP:     call @shader_fail
// WORKGROUP-NOT: shader.leave
// WORKGROUP:     shader.barrier
// WORKGROUP:     "OpAtomicLoad"
// WORKGROUP:     shader.leave
// WORKGROUP:     "OpCooperativeMatrixLoadKHR"
// WORKGROUP-NOT: shader.barrier
// WORKGROUP:     "OpCooperativeMatrixStoreKHR"

#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(binding = 0) buffer C { float c[512]; };
layout(binding = 1) buffer D { uint data[]; };
void main() {
  data[gl_LocalInvocationID.x] = 1;
  coopmat<float, SCOPE, 16, 16, gl_MatrixUseAccumulator> m;
  coopMatLoad(m, c, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(m, c, 256, 16, gl_CooperativeMatrixLayoutRowMajor);
}
