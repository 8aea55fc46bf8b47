// The least integer has no absolute value, and no remainder by -1.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: not shader-run %t.spv --check=overflow --buffer Data=-2147483648,-1 2>&1 | FileCheck %s
// CHECK-DAG: error: overflow in abs(-2147483648)
// CHECK-DAG: error: overflow in -2147483648 % -1
// RUN: shader-run %t.spv --check=overflow --buffer Data=-2147483647,-1

#version 460
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { int words[]; };
shared int results[2];

void main() {
  if (gl_LocalInvocationID.x == 0)
    results[0] = abs(words[0]);
  else
    results[1] = words[0] % words[1];
}
