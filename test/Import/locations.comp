// A report points into the source through OpLine and through debug information,
// which also knows the calls that spirv-opt has inlined.

// DEFINE: %{compile} = glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{run} = not shader-run %t.spv --buffer Data=9,0 2>&1
// RUN: %{compile} -g && %{run} | FileCheck %s
// RUN: %{compile} -gV && %{run} | FileCheck %s
// RUN: spirv-opt -O %t.spv -o %t.spv && %{run} | FileCheck %s
// RUN: %{compile} && %{run} | FileCheck %s --check-prefix=NONE
// NONE: error: index 10 is out of bounds
// NONE: at fetch ({{.*}}.spv)
// NONE: at twice ({{.*}}.spv)

#version 460
layout(binding = 0) buffer Data { uint words[]; };

// CHECK: error: index 10 is out of bounds for `words` of length 2
// CHECK: at fetch ({{.*}}locations.comp:[[#@LINE+1]]
uint fetch(uint i) { return words[i + 1]; }

// CHECK: at twice ({{.*}}locations.comp:[[#@LINE+1]]
uint twice(uint i) { return 2 * fetch(i); }

void main() {
  // CHECK: at main ({{.*}}locations.comp:[[#@LINE+1]]
  words[1] = twice(words[0]);
}
