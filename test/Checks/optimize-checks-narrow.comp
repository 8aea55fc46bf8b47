// A 16-bit index is replayed: a test of its whole range would send a short buffer down the slow path.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --remarks -o %t.out.spv 2>&1 | FileCheck %s
// CHECK: `values` remains: its loop runs with clamped indices

#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) readonly buffer Places { uint places[]; };
layout(binding = 1) buffer Values { float sum, values[]; };

void main() {
  float total = 0;
  for (uint i = 0; i < places.length(); ++i) total += values[int(int16_t(places[i]))];
  sum = total;
}
