// A host of a user's own, which cuts two arrays from one buffer, passes the tables from C and C++.

// RUN: glslang -V -g --target-env vulkan1.2 %s -o %t.in.spv
// RUN: shader-compile %t.in.spv --abort=report --check=address,descriptor,bounds --table-binding=0:5 -o %t.spv
// RUN: test-c-tables %t.spv 3 4 | FileCheck %s --check-prefixes=CHECK,STATES
// RUN: test-tables %t.spv 3 4 | FileCheck %s
// CHECK:      index 3: 13
// CHECK-NEXT: index 4: 0
// CHECK-NEXT: error: {{.*}} offset 16 of buffer "weights", which has 16 bytes
// STATES:      error: {{.*}} only 2 bytes are bound
// STATES:      error: {{.*}} was never written
// STATES:      error: {{.*}} destroyed
// STATES:      index 0: 0
// STATES-NOT:  error

#version 450
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Push {
  Words weights;
  uint index;
};
layout(binding = 0) buffer Result { uint result; };

void main() { result = weights.at[index]; }
