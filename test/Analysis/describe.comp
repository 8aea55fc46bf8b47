// RUN: glslang --quiet -V --target-env vulkan1.3 %s -o %t.spv
// RUN: test-describe < %t.spv | FileCheck %s --match-full-lines

#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_realtime_clock : require
#pragma use_vulkan_memory_model
layout(local_size_x = 8) in;
layout(push_constant) uniform P { uint pushed; };
layout(binding = 0) uniform U { uint fixed_; };
layout(binding = 1) coherent buffer C { uint flag; };
layout(binding = 2) buffer D { uint word; float values[]; };
layout(binding = 3, r32ui) uniform uimage2D image;

void main() {
  // CHECK: shader.load: movable, r 0, harmless
  uint x = pushed;
  // A descriptor may be unbound.
  // CHECK: shader.load: movable, r 0
  // CHECK: arith.divui: movable
  x /= fixed_;
  // CHECK: arith.remui: movable, harmless
  x %= 3;
  // CHECK: shader.load: fixed, r 0 coherently
  // CHECK: OpAtomicIAdd: fixed, rw 0 atomically
  x += atomicAdd(word, flag);
  // CHECK: OpGroupNonUniformIAdd: fixed, in subgroup
  x = subgroupAdd(x);
  // CHECK: shader.barrier: fixed, whole workgroup, fences
  barrier();
  // CHECK: OpControlBarrier: fixed, in subgroup, fences
  subgroupBarrier();
  // CHECK: OpImageWrite: fixed, w 0
  imageStore(image, ivec2(0), uvec4(x));
  // CHECK: OpCooperativeMatrixLoadKHR: fixed, r 0, whole subgroup
  // CHECK: OpFAdd: fixed, in subgroup
  // CHECK: OpCooperativeMatrixStoreKHR: fixed, w 0, whole subgroup
  coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
  coopMatLoad(m, values, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(m + m, values, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  // CHECK: GLSL.std.450.Sqrt: speculatable, harmless
  values[0] = sqrt(float(x));
  // The table does not know this one.
  // CHECK: OpReadClockKHR: fixed, in unknown, effects
  word = clockRealtime2x32EXT().x;
}
