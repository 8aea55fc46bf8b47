#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
// What lies behind an address needs no capability for the push constant that holds it.
layout(buffer_reference) buffer Narrow { uint8_t small; float16_t real; };
layout(push_constant) uniform Arguments { Narrow target; };
struct Pair { Narrow first; int count; };
layout(binding = 0) buffer Out { int result; };

void main() {
  Pair pair;
  if (result > 0) pair = Pair(target, 2);
  if (result > 1) pair.first.small = uint8_t(pair.count);
}
