#version 450
// Versioning the first loop gives `start` a new name. It still differs between invocations, so
// it must not choose the copy of the second loop, whose barriers all must reach together.
// Only the last invocation could go out of bounds, and its guard keeps it from that.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.in.spv
// RUN: shader-compile %t.in.spv --abort=report -o %t.spv
// RUN: %python -m support.interpret %t.spv --schedules 2 | FileCheck %s
// CHECK: dst: 3 3 3 0 0
// CHECK: reported aborts: 0
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
  uint lane = gl_LocalInvocationID.x, start = 0, count = 0;
  // src[1] is 28403, and no word is above 65535.
  uint rounds = src[1] & 3;
  for (uint i = 0; i < rounds; i++)
    start += (src[i] >> 16) + lane * 30;
  for (uint i = 0; i < rounds; i++) {
    if (lane < 3)
      count += 1 + (src[start + i] >> 16);
    barrier();
  }
  dst[lane] = count;
}
