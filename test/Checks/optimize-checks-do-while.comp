#version 450
// A do-while runs once even if it starts past its bound, so the test before a nest must cover
// every start: here 0 to 9, though the inner loop counts only to 4.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// RUN: not shader-run %t.spv --buffer Src=range:6 --set rows=10 --set end=4 2>&1 | FileCheck %s
// CHECK: index 6 is out of bounds
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Parameters { uint rows, end; };

void main() {
  uint sum = 0;
  for (uint row = 0; row < rows; row++) {
    uint i = row;
    do {
      sum += src[i];
    } while (++i < end);
  }
  dst[0] = sum;
}
