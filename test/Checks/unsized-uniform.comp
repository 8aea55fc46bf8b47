// Vulkan does not tell the length of a uniform buffer, so its last array is left unchecked, and said to be.

// RUN: glslang --quiet -V --target-env vulkan1.3 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=spvasm 2>&1 | FileCheck %s --implicit-check-not=OpArrayLength
// RUN: shader-compile %t.spv --bounds=clamp --emit=spvasm 2>&1 | FileCheck %s --implicit-check-not=OpArrayLength
// CHECK: remark: 1 access is not checked{{.*}}unsized uniform array

#version 450
#extension GL_EXT_uniform_buffer_unsized_array : require
layout(local_size_x = 1) in;
layout(binding = 0) uniform U { uvec4 table[]; };
layout(binding = 1) buffer D { uint index; };
void main() { index = table[index].x; }
