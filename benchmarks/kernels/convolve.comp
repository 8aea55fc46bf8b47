#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// A 7x7 convolution of a padded square image: signed loops of constant length around zero.
const int RADIUS = 3, WIDTH = 2 * RADIUS + 1;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Image { float image[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Parameters { int n; };

void main() {
  int pixel = int(gl_GlobalInvocationID.x);
  if (pixel >= n * n) return;
  int y = pixel / n + RADIUS, x = pixel % n + RADIUS, pitch = n + 2 * RADIUS;
  float sum = 0.0;
  for (int dy = -RADIUS; dy <= RADIUS; dy++) {
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
      float value, weight;
      LOAD(value, image, (y + dy) * pitch + x + dx);
      LOAD(weight, weights, (dy + RADIUS) * WIDTH + dx + RADIUS);
      sum += value * weight;
    }
  }
  STORE(result, pixel, sum);
}
