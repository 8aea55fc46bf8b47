// Specialization constants as a workgroup size, an array length and operands of constants.
// TARGET: vulkan1.0
// TARGET: vulkan1.2
#version 460
layout(local_size_x = 8, local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

layout(constant_id = 1) const int kLength = 5;
layout(constant_id = 2) const bool kFlip = true;
layout(constant_id = 3) const float kScale = 2.5;
const ivec2 kPair = ivec2(kLength * 2, kFlip ? -kLength : 1);
shared uint tile[gl_WorkGroupSize.x + kLength];

void main() {
  uint id = gl_LocalInvocationIndex, local[kLength];
  for (int i = 0; i < kLength; ++i) local[i] = src[id + i];
  tile[id + kLength] = local[id % kLength];
  barrier();
  dst[id] = tile[tile.length() - 1 - id] + kPair.yx[id & 1] + uint(kScale * float(id));
}
