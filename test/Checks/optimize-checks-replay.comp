#version 450
// A loop that will be replayed runs on past a failure, where only its loads are made safe. So a
// loop is not replayed if it has another op that a bad value makes undefined.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.in.spv -DLANE
// RUN: shader-compile %t.in.spv --abort=report -o %t.spv
// RUN: %python -m support.interpret %t.spv --schedules 1 | FileCheck %s
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.in.spv -DDIVISION
// RUN: shader-compile %t.in.spv --abort=report -o %t.spv
// RUN: %python -m support.interpret %t.spv --schedules 1 | FileCheck %s
// CHECK: reported aborts: 1
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
  uint sum = 0;
  uvec4 lanes = uvec4(src[2], src[3], src[4], src[5]);
  // src[0] is 0, and src[1] is far past the end of anything.
  for (uint i = 0; i < (src[1] & 3); i++) {
#ifdef LANE
    sum += (lanes + i)[src[i]];
#else
    // Only the word that a clamped index reads gives zero.
    sum += 1000 / (src[src[i]] - src[255]);
#endif
  }
  dst[0] = sum;
}
