// In a loop that indexes a local array, a check that goes on is reported after the loop, with the
// values of its first failure.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --robust=buffer --abort=report --emit=scf | FileCheck %s
// RUN: shader-run %t.spv --robust=buffer --buffer Dst=zeros:5 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: not shader-run %t.spv --on-failure=continue --buffer Dst=zeros:5 2>&1 | FileCheck %s --check-prefix=RESULT

// CHECK:     shader.entry
// CHECK:     scf.while
// CHECK-NOT: scf.if
// CHECK:     } attributes {shader.control = ["Unroll"]}
// CHECK-NOT: "Unroll"
// CHECK:     call @shader_note

// RESULT-DAG: Dst = [10, 20, 30, 40, 10]
// RESULT-DAG: index 5 is out of bounds for `dst` of length 5
// RESULT-DAG: in invocation (1, 0, 0){{$}}

#version 460
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Dst { uint dst[]; };

void main() {
  uint sums[4] = {10, 20, 30, 40};
  [[unroll]] for (uint k = 0; k < 4; ++k)
    dst[4 * gl_LocalInvocationIndex + k] = sums[k];
}
