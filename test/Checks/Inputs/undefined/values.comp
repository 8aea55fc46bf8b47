#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void uses() {
  ODD(uint, u);
  DROP(u + 1); // uninit 8 `u`, which was never written, is stored to `junk`
  if (u > 3) junk[16] = 1; // uninit 8 decides a branch
  DROP(src[u & 7]); // uninit 8 decides an address
  atomicAdd(junk[17], u); // uninit 8
  switch (u) { case 1: junk[18] = 1; break; case 3: junk[19] = 1; } // uninit 8
  for (uint k = 0; k < (u & 1); k++) junk[20] = k; // uninit 8
  uint copy = u * 3;
  if (i % 2 == 1) KEEP(copy);
}

void origins() {
  uint first, second, chosen = 5;
  if (i < 2) chosen = first;
  if (i > 12) chosen = second;
  if (i < 8) DROP(chosen); // uninit 2 `first`
  else DROP(chosen); // uninit 3 `second`
}

void logic() {
  ODD(uint, u);
  ODD(float, f);
  bool odd = i % 2 == 1, small = u < 9;
  KEEP(odd && small);
  KEEP(small && odd);
  KEEP(!odd || small);
  KEEP(mix(7u, u, odd));
  KEEP(mix(vec2(1), vec2(f), bvec2(odd, false)).x);
  KEEP(mix(i, src[i], small));
  KEEP(any(bvec2(small, !odd)));
  KEEP(all(bvec3(true, small, odd)));
  DROP(odd || small); // uninit 8
  DROP(i < 4 && small); // uninit 2
  DROP(mix(1.0, 2.0, small)); // uninit 8
  DROP(all(bvec2(small, true))); // uninit 8
}

void components() {
  ODD(float, f);
  vec4 v = vec4(1, f, 3, 4) * float(i) + 2;
  KEEP(v.x + v.z + v.w);
  KEEP(length(v.wzx));
  KEEP(cross(v.xyz, vec3(1, 2, 3)).y + 100);
  KEEP(v[i % 2]);
  DROP(v[i % 3]); // uninit 2 `f`
  DROP(dot(v, vec4(1))); // uninit 8
  DROP(normalize(v).x); // uninit 8
  mat3x2 m = mat3x2(1, 2, 3, f, 5, 6);
  KEEP((m * vec3(i)).x);
  KEEP((vec2(i) * m).z);
  KEEP(transpose(m)[0][1]);
  KEEP((m * mat2x3(i))[1][0]);
  KEEP(outerProduct(v.xy, v.zw)[1][0]);
  DROP((m * vec3(i)).y); // uninit 8
  DROP((vec2(i) * m).y); // uninit 8
  DROP(transpose(m)[1][1]); // uninit 8
  float whole;
  KEEP(4 * modf(float(i) / 4, whole) + whole);
  uvec2 carry, sum = uaddCarry(uvec2(i, f), uvec2(9), carry);
  KEEP(sum.x + carry.x);
  DROP(carry.y); // uninit 8
}

void main() {
  start();
  origins();
  logic();
  components();
  uses();
}
