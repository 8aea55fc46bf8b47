// A limit must not make a driver unroll a loop that many times. A loop of a constant count keeps its hint.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --loop-limit=1000 --emit=spvasm | FileCheck %s
// CHECK: OpLoopMerge %{{[0-9]+}} %{{[0-9]+}} None
// CHECK: OpLoopMerge %{{[0-9]+}} %{{[0-9]+}} Unroll
// RUN: shader-run %t.spv --loop-limit=1000 --set n=4 --print D | FileCheck %s --check-prefix=VALUE
// VALUE: D = 48

#version 450
#extension GL_EXT_control_flow_attributes : require
layout(push_constant) uniform P { uint n; };
layout(binding = 0) buffer D { uint sum; };
void main() {
  [[unroll]] for (uint i = 0; i < n; i++) sum += i;
  [[unroll]] for (uint i = 0; i < 3; i++) sum *= 2;
}
