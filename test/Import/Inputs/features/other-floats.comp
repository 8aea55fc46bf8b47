// Numbers of types that the dialect carries as generic ones.
// TARGET: vulkan1.3
#version 460
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
layout(constant_id = 0) const bfloat16_t kBias = bfloat16_t(2.0);
layout(binding = 0) buffer Data { bf16vec2 pairs[4]; floate4m3_t tiny[]; };

void main() {
  uint id = gl_LocalInvocationIndex;
  pairs[id] = id == 0 ? bf16vec2(1.5, -3.0) : bf16vec2(kBias, pairs[0].y);
  tiny[id] = floate4m3_t(0.5);
}
