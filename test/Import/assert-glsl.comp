// share/shaderdialect/assert.glsl, with abortEXT and without.

// DEFINE: %{compile} = glslang --quiet -V -g -I%root/share %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv --buffer Data=3,9,0
// RUN: %{compile} && not %{run} 2>&1 | FileCheck %s
// RUN: %{compile} -DSHADERDIALECT_USE_PRINTF && not %{run} 2>&1 | FileCheck %s
// RUN: %{compile} -DNDEBUG && %{run} | FileCheck %s --check-prefix=OFF
// OFF: 3, 9, 2
// DEFINE: %{bare} = not shader-run %t.spv --buffer Data=4,0,0 2>&1 | FileCheck %s --check-prefix=BARE
// RUN: %{compile} && %{bare}
// RUN: %{compile} -DSHADERDIALECT_USE_PRINTF && %{bare}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "shaderdialect/assert.glsl"
layout(binding = 0) buffer Data { uint words[]; };

void main() {
  if (words[0] != 0) assert(words[0] < 5, "not this one"); else words[2] = 7;
  // BARE: error: assertion failed
  // BARE: at main ({{.*}}assert-glsl.comp:[[#@LINE+1]]
  assertThat(words[0] % 2 == 1);
  words[2] = 1;
  // CHECK-DAG: error: 9 is past 3
  // CHECK-DAG: at main ({{.*}}assert-glsl.comp:[[#@LINE+2]]
  // CHECK-DAG: 3, 9, 1
  assert2(words[1] < words[0], "%u is past %u", words[1], words[0]);
  words[2] = 2;
}
