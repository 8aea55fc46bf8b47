#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "common.glsl"

void masks() {
  ODD(uint, u);
  uint low = u & ~0xffu | i;
  KEEP(low & 0xff);
  KEEP(low % 256);
  KEEP((low + 1) << 24);
  KEEP(low * 0x1000000);
  KEEP(uint8_t(low));
  KEEP((u | 0xf0) & 0x30);
  KEEP(u * (i % 2));
  KEEP((u & 0xff) / 256 + (u >> 31 >> 1));
  KEEP(bitfieldExtract(bitfieldInsert(u, i, 4, 8), 4, 8));
  KEEP(bitfieldReverse(low) >> 24);
  KEEP(floatBitsToUint(uintBitsToFloat(low)) & 0xf);
  KEEP((mix(0u, 2u, u > 4) | i % 2) & 1);
  DROP(low); // uninit 8 `u`
  DROP(low & 0x100); // uninit 8
  DROP(u & i / 8); // uninit 4
  DROP(int(low) >> 31); // uninit 8
  DROP(int(int8_t(u << 7)) & 0x100); // uninit 8
  DROP(1u << (u & 3)); // uninit 8
  DROP(bitfieldExtract(low, 4, 8)); // uninit 8
}

void comparisons() {
  ODD(uint, u);
  KEEP((u | 1) != 0);
  KEEP((u & 0xff) < 256);
  KEEP(int(u >> 1) >= 0);
  KEEP((u & 3) + 0 <= 3);
  DROP((u & 3) < 3); // uninit 8
  DROP((u & 3) > 2); // uninit 8
  DROP((u | 1) == 1); // uninit 8
  DROP(int(u << 31) < 0); // uninit 8
}

void bounds() {
  ODD(uint, u);
  ODD(int, s);
  // These are 0, 1 and 3 in the even invocations.
  uint none = i % 2, one = none + 1, three = none + 3;
  KEEP(min(u, none));
  KEEP(max(~none, u));
  KEEP(min(s, int(0x80000000 + none)));
  KEEP(clamp(u, 3, three));
  KEEP(clamp(s, -int(three), -3));
  KEEP(clamp(i16vec2(s), int16_t(-3), int16_t(none - 3)).y);
  KEEP(max(int64_t(u), int64_t(1) << 40) >> 32);
  KEEP(min(max(u, 5), three));
  KEEP(min(u | 16, i));
  KEEP(min(u, 5) <= 5);
  KEEP(u < none);
  KEEP(s <= int(0x7fffffff - none));
  KEEP(u == u);
  KEEP(u % one + s % int(one));
  DROP(min(u, i)); // uninit 7 `u`
  DROP(max(u, none)); // uninit 8
  DROP(min(s, 0)); // uninit 8 `s`
  DROP(clamp(u, 2, three)); // uninit 8
  DROP(min(uint(max(s, 5)), 6)); // uninit 8
  DROP(min(u, 5) < 5); // uninit 8
  DROP(u < i); // uninit 7
  DROP(s < int(none)); // uninit 8
  DROP(u % three); // uninit 8
}

void packs() {
  ODD(uint, u);
  uint word;
  for (uint k = 0; k < 3 + i % 2; k++) word = word << 8 | i + k;
  KEEP(word & 0xffffff);
  KEEP(unpack8(word).z);
  DROP(word); // uninit 8 `word`
  DROP(unpackUnorm4x8(word).w); // uninit 8
  KEEP(unpackHalf2x16(packHalf2x16(vec2(i, u))).x);
  KEEP(pack32(u16vec2(u, i)) >> 16);
  DROP(packHalf2x16(vec2(i, u)) >> 16); // uninit 8
  uint64_t wide = uint64_t(u) << 32 | i;
  KEEP(wide);
  KEEP(unpack32(wide).x);
  KEEP(pack64(uvec2(u, i)) >> 32);
  DROP(wide >> 40); // uninit 8
}

void inMemory() {
  uint flags[2];
  for (uint bit = 0; bit < 63 + i % 2; bit++)
    flags[bit / 32] = flags[bit / 32] & ~(1u << bit % 32) | (i + bit) % 2 << bit % 32;
  KEEP(flags[0]);
  KEEP(flags[1] << 1);
  DROP(flags[1]); // uninit 8 `flags`
}

void main() {
  start();
  masks();
  comparisons();
  bounds();
  packs();
  inMemory();
}
