// A launch past lavapipe's 65,535 workgroups has the ids of the whole, however a binary reads them.

// RUN: glslang -V --quiet --target-env vulkan1.0 %s -o %t.old.spv
// RUN: glslang -V --quiet -gV --target-env vulkan1.3 %s -o %t.new.spv
// RUN: test-c-launch %t.old.spv 4,4/70000 4,4/3 4,4/131071 | FileCheck %s
// RUN: test-c-launch %t.new.spv 4,4/70000 4,4/3 4,4/131071 | FileCheck %s
// CHECK:      ran: 139999
// CHECK-NEXT: ran: 5
// CHECK-NEXT: ran: 262141

#version 460
layout(local_size_y = 2) in;
layout(binding = 0) buffer Input { uint zero; };
layout(binding = 1) buffer Output { uint last; };

uint getGroup() { return gl_WorkGroupID[zero + 1]; }

void main() {
  uvec3 id = gl_GlobalInvocationID;
  if (getGroup() == gl_NumWorkGroups.y - 1 && gl_LocalInvocationID.y == 1)
    atomicAdd(last, id.x + id.y);
}
