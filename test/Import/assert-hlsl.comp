// share/shaderdialect/assert.hlsl, through glslang's front end for HLSL.

// DEFINE: %{compile} = glslang --quiet -V -g -D -e main -I%root/share %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv --buffer 0:0=3,9,0
// RUN: %{compile} && not %{run} 2>&1 | FileCheck %s
// RUN: %{compile} -DNDEBUG && %{run} | FileCheck %s --check-prefix=OFF
// OFF: 3, 9, 2
// RUN: %{compile} && not shader-run %t.spv --buffer 0:0=4,0,0 2>&1 | FileCheck %s --check-prefix=BARE

#include "shaderdialect/assert.hlsl"
RWStructuredBuffer<uint> words;

[numthreads(1, 1, 1)] void main() {
  assert(words[0] < 5, "not this one");
  // BARE: error: assertion failed
  // BARE: at main ({{.*}}assert-hlsl.comp:[[#@LINE+1]]
  assertThat(words[0] % 2 == 1);
  words[2] = 1;
  // CHECK-DAG: error: 9 is past 3
  // CHECK-DAG: at main ({{.*}}assert-hlsl.comp:[[#@LINE+2]]
  // CHECK-DAG: 3, 9, 1
  assert2(words[1] < words[0], "%u is past %u", words[1], words[0]);
  words[2] = 2;
}
