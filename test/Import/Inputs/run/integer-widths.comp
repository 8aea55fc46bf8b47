// Signed division, shifts and conversions at 8 to 64 bits, with amounts of another width.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
  uint id = gl_LocalInvocationIndex;
  int8_t tiny = int8_t(src[id + 1]);
  int16_t small = int16_t(src[id + 9]);
  int64_t large = int64_t(small) * 123456789012L;
  dst[id] = int(tiny / int8_t(-3)) + int(tiny >> id) + int(uint8_t(tiny) >> uint64_t(id));
  dst[8 + id] = int(small << uint8_t(id)) - int(small / int16_t(7));
  dst[16 + id] = uint(large >> (id + 30)) ^ uint(uint64_t(large) >> uint16_t(id + 40));
  dst[24 + id] = abs(int(small)) % 13 - int(-large / 1000000007L);
  switch (int(tiny) >> 6) {
  case -2: dst[32 + id] = 5; break;
  case -1: dst[32 + id] = 6; break;
  case 1: dst[32 + id] = 7;
  }
}
