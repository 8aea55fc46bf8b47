// What has no check yet is counted.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv -o %t.out 2>&1 | FileCheck %s
// CHECK: remark: 2 accesses are not checked in full
// RUN: shader-compile %t.spv -o %t.out --bounds=off 2>&1 | count 0

#version 450
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform samplerBuffer texels;
layout(binding = 2) buffer D { vec4 sum; int at; };
void main() { sum = texelFetch(picture, ivec2(at), 0) + texelFetch(texels, at) + textureLod(picture, vec2(at), 0); }
