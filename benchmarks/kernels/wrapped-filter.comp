#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A 5x5 filter on an image whose edges wrap around: each coordinate is a remainder.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Image { float image[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2) writeonly buffer Filtered { float filtered[]; };
layout(push_constant) uniform Parameters { uint width, height; };

void main() {
  uint id = gl_GlobalInvocationID.x, x = id % width, y = id / width;
  float sum = 0.0;
  for (uint row = 0; row < 5; row++) {
    for (uint column = 0; column < 5; column++) {
      float pixel, weight;
      LOAD(pixel, image, (y + height + row - 2) % height * width + (x + width + column - 2) % width);
      LOAD(weight, weights, row * 5 + column);
      sum += pixel * weight;
    }
  }
  STORE(filtered, id, sum);
}
