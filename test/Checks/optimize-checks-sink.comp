// What was hoisted for the analysis goes back into the branch of each copy of the loop.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=scf | FileCheck %s
// CHECK-NOT: arith.xori
// CHECK:     scf.while
// CHECK-NOT: arith.xori
// CHECK:     scf.if
// CHECK:     arith.xori
// CHECK:     scf.while
// CHECK:     arith.xori
// RUN: shader-run %t.spv --set n=3 --set key=6 --buffer Data=1,0,1 | FileCheck %s --check-prefix=VALUES
// VALUES: [3, 0, 3]

#version 460
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Arguments { uint n, key; };

void main() {
  for (uint i = 0; i < n; ++i)
    if (words[i] != 0) words[i] = key ^ 5;
}
