// A continue from nested switches, in a do-while whose condition has an effect.
// TARGET: vulkan1.0
// TARGET: vulkan1.2 -g
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
  uint id = gl_LocalInvocationIndex, i = 0, sum = 0;
  do {
    switch (src[id * 9 + i] % 3) {
    case 0:
      switch (i & 3) {
      case 1: continue;
      case 2: sum += 7; break;
      }
      sum *= 3;
      break;
    case 1:
      if (sum > 40) continue;
      sum += 11;
    }
    sum += i;
  } while (++i < 9);
  dst[id] = sum;
}
