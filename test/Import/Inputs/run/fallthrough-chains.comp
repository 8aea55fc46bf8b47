// Cases that share a body or fall through, with the default first, inside and last in a chain.
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

uint pick(int key, uint x) {
  switch (key) {
  default: x += 1;
  case 1: case -4: x *= 3;
  case 2: x += 5; break;
  case 3: case 4: case 5: return x + 100;
  }
  switch (key) {
  case 0: x ^= 9;
  case 6: if (x > 30000) break; x += 2;
  default: x *= 5;
  case 7: case -1: x += 13; break;
  case 8: break;
  }
  switch (key) {
  case -2: x <<= 1;
  case 9: x += 17;
  default: x -= 1;
  }
  return x;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  for (int key = -5; key < 11; ++key) dst[id * 16 + key + 5] = pick(key, src[id]);
}
