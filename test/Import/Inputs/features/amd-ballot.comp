// TARGET: vulkan1.0
// TARGET: vulkan1.1
#version 460
#extension GL_AMD_shader_ballot : require
layout(binding = 0) buffer Data { uint value; };

void main() { value = addInvocationsInclusiveScanNonUniformAMD(value); }
