// 8 and 16 bits in buffers alone, which must not come to need arithmetic on them.
// TARGET: vulkan1.1
// TARGET: vulkan1.2
#version 460
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer Data { int16_t shorts[4]; u8vec4 bytes[4]; float16_t halves[]; };

void main() {
  uint id = gl_LocalInvocationIndex;
  shorts[id] = int16_t(int(shorts[id + 1]) - int(uint(bytes[id].y)));
  halves[id] = float16_t(float(halves[id + 2]) * 2.0);
}
