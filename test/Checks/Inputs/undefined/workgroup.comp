#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
struct Pair { uint key; uvec3 value; };
shared uint tile[40], total, cleared, staged[16], bytes[4], large[100];
shared uint least[16], filled;
shared int most;
shared Pair pairs[16];
shared uvec4 quads[5];

void main() {
  start();
  ODD(uint, u);
  if (i < 13) tile[i + 25] = i;
  pairs[i].value = uvec3(i);
  if (i % 4 != 0) pairs[i].key = i;
  quads[i / 4][i % 4] = i;
  if (i == 0) cleared = 0;
  if (i == 1) { uint ones[100]; for (uint k = 0; k < 100; k++) ones[k] = 1; large = ones; }
  staged[i] = u;
  atomicAnd(bytes[i / 4], ~(0xffu << i % 4 * 8));
  atomicOr(bytes[i / 4], i << i % 4 * 8);
  atomicMin(least[i], i / 4);
  atomicMax(most, 0x7fffffff - int(i));
  atomicOr(filled, ~i);
  barrier();
  KEEP(least[i % 4] + most + filled);
  DROP(least[15 - i]); // uninit 12 `least`
  KEEP(tile[25 + i % 13]);
  DROP(tile[24 + i]); // uninit 3 `tile`
  Pair pair = pairs[15 - i];
  KEEP(pair.value.x + pair.value.z);
  DROP(pair.key); // uninit 4 `pairs`
  KEEP(quads[i % 4].w);
  DROP(dot(vec4(quads[i % 5]), vec4(1))); // uninit 3 `quads`
  KEEP(large[6 * i]);
  KEEP(bytes[i % 4]);
  KEEP(staged[i | 1]);
  DROP(staged[i / 2]); // uninit 8 `u`
  atomicAdd(total, i);
  atomicAdd(cleared, i);
  barrier();
  staged[i] = i < 3 ? u : 1;
  barrier();
  KEEP(cleared);
  DROP(total); // uninit 16 `total`
  DROP(staged[15 - i]); // uninit 2 `u`
}
