#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(constant_id = 0) const uint N = 5;
struct Hit { bool found; vec2 at; uint ids[2]; };
uint counter, preset = 3;

void arrays() {
  uint list[8];
  for (uint k = 0; k <= i % 8; k++) list[k] = k;
  KEEP(list[i % 8 / 2]);
  DROP(list[5]); // uninit 10 `list`
  uint copy[8] = list;
  KEEP(copy[0]);
  DROP(copy[7]); // uninit 14 `list`
  float large[20][10];
  for (uint k = 0; k < 190 + i; k++) large[k / 10 % 20][k % 10] = k;
  KEEP(large[i][3]);
  DROP(large[19][4]); // uninit 5 `large`
  uint sized[N];
  for (uint k = 0; k < min(i, N); k++) sized[k] = k;
  DROP(sized[N - 1]); // uninit 5 `sized`
  mat3 m;
  m[i % 3] = vec3(1, 2, 3);
  m[0][i % 2] = 4;
  KEEP(m[i % 3].z);
  DROP(m[0].x); // uninit 5 `m`
}

Hit trace(uint ray) {
  Hit hit;
  hit.found = ray % 4 != 0;
  if (!hit.found) return hit;
  hit.at.x = ray;
  hit.ids[ray % 2] = ray;
  return hit;
}

void split(uint x, out uint half_, out uint rest) {
  half_ = x / 2;
  if (x % 2 == 1) rest = 1;
}

void bump(inout uint x) { x++; }
uint pass(uint x) { return x; }
void count() { if (i > 2) counter = preset; }

void calls() {
  Hit hit = trace(i);
  KEEP(hit.found);
  if (hit.found) {
    DROP(hit.ids[0]); // uninit 8 `hit`
    DROP(hit.at.y); // uninit 12
    dst[1000 + i] = uint(hit.at.x) + hit.ids[i % 2];
  }
  uint a, b, never;
  split(i, a, b);
  KEEP(a);
  DROP(b); // uninit 8 `rest`
  bump(a);
  bump(never);
  KEEP(pass(a));
  DROP(pass(never)); // uninit 16 `never`
  count();
  DROP(counter); // uninit 3 `counter`
}

// A variable is new in each call.
uint remember(bool writes) {
  uint slots[2];
  if (writes) slots[i % 2] = 1;
  return slots[i % 2];
}

void main() {
  start();
  arrays();
  calls();
  KEEP(remember(true));
  DROP(remember(i < 9)); // uninit 7 `slots`
}
