// One recording runs many times, on a device opened before its shaders are known.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// RUN: test-host 4 3 5 %t.bin %t.spv %t.spv | FileCheck %s
// CHECK: first word: 240

#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint count; uint zero; };

void main() { atomicAdd(count, uint(uint64_t(zero) * uint8_t(zero)) + 1); }
