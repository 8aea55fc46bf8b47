// The Vulkan memory model, with LocalSizeId under SPIR-V 1.6.
// TARGET: vulkan1.1
// TARGET: vulkan1.3
#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x_id = 4, local_size_y = 2) in;
layout(binding = 0) devicecoherent buffer Data { uint flag; uint words[]; };
layout(binding = 1) volatile buffer Port { uint port; };
layout(binding = 2, r32ui) coherent uniform uimage2D picture;
shared uint tile[16];

void main() {
  uint id = gl_LocalInvocationIndex;
  tile[id] = words[id] + port + imageLoad(picture, ivec2(id)).x;
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
  words[id] = tile[15 - id];
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, 0, 0);
  atomicStore(flag, 1u, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
  imageAtomicAdd(picture, ivec2(id), 1);
}
