// A loop's first iteration gives a value to a variable of which the proof knew nothing. A later
// iteration may still change that value.
// RUN: glslang --quiet -V %s -o %t.spv
// RUN: echo 1 1 1 16 1 > %t.dispatches
// RUN: echo 1 1 1 16 4 >> %t.dispatches
// RUN: prove-plan %build/lib/shaderdialect/shader-sanitize-worker %t.spv %t.request < %t.dispatches \
// RUN:   | FileCheck %s --match-full-lines
// CHECK: proven
// CHECK-NEXT: unproven
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint count; };

void main() {
  uint at[2], sum = 0;
  at[data[1] & 1] = 0;
  for (uint i = 0; i < count; ++i) {
    if (i == 0)
      at[0] = 0;
    data[at[0]] = sum;
    if (i == 2)
      at[0] = 4;
    sum += data[0];
    data[sum & 1] = 1;
  }
}
