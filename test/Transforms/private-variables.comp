// A global that only one function uses becomes SSA values, if that function runs once.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=report --emit=scf | FileCheck %s --implicit-check-not=tile` \
// RUN:   --implicit-check-not="address_of @at" --implicit-check-not="address_of @i " \
// RUN:   --implicit-check-not="address_of @place" --implicit-check-not="address_of @own"
// RUN: shader-run %t.spv --buffer Dst=zeros:4 | FileCheck %s --check-prefix=RESULT
#version 460
layout(local_size_x = 4) in;
layout(binding = 0) buffer Dst { int dst[]; };
shared int tile[16];

uint at;
int i;
uvec3 place;
int own, calls, turns, both;

int once(int x) { own = x; return own * 2; }
// CHECK-DAG: address_of @calls
int twice(bool first) { if (first) calls = 0; return ++calls; }
// CHECK-DAG: address_of @turns
int inLoop(bool first) { if (first) turns = 0; return ++turns; }
// CHECK-DAG: address_of @both
void set() { both = 1000; }

void main() {
  place = gl_LocalInvocationID;
  at = place.x * 4;
  for (i = 0; i < 4; ++i) tile[at + i] = inLoop(i == 0);
  twice(true);
  set();
  dst[place.x] = tile[at + 3] + 10 * twice(false) + 100 * once(int(place.x)) + both;
}
// RESULT: Dst = [1024, 1224, 1424, 1624]
