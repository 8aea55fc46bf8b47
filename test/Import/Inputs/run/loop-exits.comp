// Three loops deep, with a break, a continue or a return at each level.
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

uint search(uint id) {
  uint trace = 1;
  for (uint a = 0; a < 4; ++a) {
    for (uint b = 0;; ++b) {
      if (b == 3) break;
      uint c = 0;
      while (true) {
        uint word = src[id * 20 + a * 5 + b + c];
        if (word % 23 == 0) return trace + 1000000 * c;
        if (word % 3 == 0 || ++c > 4) break;
        trace = trace * 3 + c;
      }
      if (c == 1) continue;
      trace ^= b << a;
    }
    if (trace % 5 == 0) break;
  }
  return trace;
}

void main() { dst[gl_LocalInvocationIndex] = search(gl_LocalInvocationIndex); }
