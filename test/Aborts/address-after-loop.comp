// Every invocation aborts ahead of the inner loop. lavapipe goes on with none active, and must not load
// through the address that the loop would have left behind.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{pointer} = --memory limits=3,5 --set 'limits=&limits' --check=no-address
// DEFINE: %{run} = shader-run %t.spv %{pointer} --buffer Results=zeros:4 --print Results
// RUN: not %{run} --buffer Table=1 2>&1 | FileCheck %s
// RUN: %{run} --buffer Table=0,1,2,3,4,5,6,7,8 | FileCheck %s --check-prefix=GOOD

// CHECK: error: index {{[1-4]}} is out of bounds for `table`
// GOOD: Results = [13, 15, 17, 19]

#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Limits { uint inner, bonus; };
layout(push_constant) uniform Push { Limits limits; };
layout(binding = 0) readonly buffer Table { uint table[]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };

void main() {
  uint id = gl_LocalInvocationIndex, total = 0;
  for (uint round = id; round != id + 2; ++round) {
    total += table[round + 1];
    results[id] = total;
    uint k = 0;
    do
      results[id] += limits.bonus;
    while (++k < limits.inner + id);
    total += limits.bonus;
  }
  results[id] = total;
}
