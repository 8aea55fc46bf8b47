// TARGET: vulkan1.3
#version 460
#extension GL_EXT_null_initializer : require
layout(binding = 0) buffer Out { uint result; };
shared uint count = {};
shared bool flag = {};
shared vec2 pair = {};

void main() { result = atomicAdd(count, 1) + uint(flag) + uint(pair.y); }
