// Chains of && and || whose operands count their own evaluations.
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

uint calls = 0;
bool test(uint word, uint bit) { calls = calls * 4 + bit; return (word >> bit & 1) != 0; }

void main() {
  uint id = gl_LocalInvocationIndex, word = src[id + 3], turns = 0;
  while (turns < 3 && (test(word, 1) || (test(word, 2) && !test(word, 3)))) { word >>= 1; ++turns; }
  dst[id] = (test(word, 0) ? test(word, 2) : turns++ == 1 || test(word, 3)) ? calls : ~calls;
  dst[8 + id] = turns;
}
