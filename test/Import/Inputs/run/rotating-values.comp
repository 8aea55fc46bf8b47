// Values that rotate on a conditional back edge, and are read from before the last turn.
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
  uint id = gl_LocalInvocationIndex, a = 1, b = src[id], c = 3, before, turns = 0;
  do {
    before = a;
    uint first = a;
    a = b; b = c; c = first;
    if ((turns & 1) == 0) { uint second = b; b = c + 1; c = second; }
  } while (++turns <= id);
  dst[id * 4] = a; dst[id * 4 + 1] = b; dst[id * 4 + 2] = c; dst[id * 4 + 3] = before;
}
