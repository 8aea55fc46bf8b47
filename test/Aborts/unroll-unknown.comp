// A driver may know a count that we cannot tell, and unrolling would then nest the exits too deep.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-run %t.spv --buffer A=1,2,3,0 --buffer O=zeros:4 --print O | FileCheck %s
// CHECK: [2, 3, 0, 1]
// RUN: shader-compile %t.spv --emit=spvasm | not grep -w Unroll
// RUN: shader-compile %t.spv --emit=spvasm --bounds=off | grep Unroll | count 2

#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint rounds = 101;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer O { uint o[]; };
void main() {
  uint i = gl_LocalInvocationIndex, x = i;
  [[unroll]] for (float k = 0; k < 101; k++) { x = a[x]; o[i] = x; }
  [[unroll]] for (uint k = 0; k < rounds; k++) { x = a[x]; o[i] = x; }
}
