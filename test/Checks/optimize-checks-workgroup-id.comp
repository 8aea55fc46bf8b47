// The test that a whole workgroup makes starts from WorkgroupId, which a driver knows to be uniform.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=scf | FileCheck %s --implicit-check-not=arith.remui
// CHECK: shader.address_of @WorkgroupId

// The second workgroup fails in its last invocation, and so stops at the barrier.
// RUN: not shader-run %t.spv --groups 2 --buffer Data=1,2,3,4,5 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT-DAG: index 5 is out of bounds
// SHORT-DAG: [3, 2, 1, 4, 5]

#version 460
layout(local_size_x = 3) in;
layout(binding = 0) buffer Data { uint words[]; };
shared uint tile[3];

void main() {
  tile[gl_LocalInvocationID.x] = words[gl_GlobalInvocationID.x];
  barrier();
  words[gl_GlobalInvocationID.x] = tile[2 - gl_LocalInvocationID.x];
}
