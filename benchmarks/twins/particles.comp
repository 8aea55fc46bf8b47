// examples/python/particles.py, without checks. A macro names the kernel.
#version 460

const uint SEED = 2;
const float TIME_STEP = 0.02, KICK = 0.001;

struct Star { vec2 position, velocity; };

float pull(vec2 p) {
  float square = dot(p, p) + 0.02;
  return 0.1 / (square * sqrt(square));
}

void mixWords(inout uvec2 v, uint rotation) {
  v.x += v.y;
  v.y = (v.y << rotation | v.y >> 32 - rotation) ^ v.x;
}

uvec2 fourRounds(uvec2 v, uvec4 rotations, uint firstKey, uint secondKey) {
  mixWords(v, rotations.x);
  mixWords(v, rotations.y);
  mixWords(v, rotations.z);
  mixWords(v, rotations.w);
  return v + uvec2(firstKey, secondKey);
}

uvec2 threefry(uint index, uint draw) {
  const uint a = SEED, b = 0, c = a ^ b ^ 0x1BD11BDA;
  const uvec4 odd = uvec4(13, 15, 26, 6), even = uvec4(17, 29, 16, 24);
  uvec2 v = fourRounds(uvec2(index + a, draw + b), odd, b, c + 1);
  v = fourRounds(v, even, c, a + 2);
  v = fourRounds(v, odd, a, b + 3);
  v = fourRounds(v, even, b, c + 4);
  return fourRounds(v, odd, c, a + 5);
}

float randomUniform(uint index, uint draw) { return (threefry(index, draw).x >> 8) / 16777216.0; }

// With the device's own functions, where Python's takes polynomials to match NumPy.
float randomNormal(uint index, uint draw) {
  vec2 u = (threefry(index, draw) >> 8 | 1) / 16777216.0;
  return sqrt(-2 * log(u.x)) * sin(3.14159265 * (u.y - 0.5));
}

#if defined(SPAWN)
layout(local_size_x = 256) in;
layout(binding = 0) buffer Stars { Star stars[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < stars.length()) {
    vec2 p = vec2(randomNormal(i, 0), randomNormal(i, 1)) * vec2(0.35, 0.07);
    stars[i] = Star(p, vec2(-p.y, p.x) * sqrt(pull(p)));
  }
}

#elif defined(ADVANCE)
layout(local_size_x = 256) in;
layout(binding = 0) buffer Stars { Star stars[]; };
layout(push_constant) uniform Arguments { uint step; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < stars.length()) {
    vec2 p = stars[i].position;
    vec2 drawn = vec2(randomUniform(i, 2 * step + 2), randomUniform(i, 2 * step + 3));
    vec2 velocity = stars[i].velocity - p * (pull(p) * TIME_STEP) + (drawn * (2 * KICK) - KICK);
    stars[i] = Star(p + velocity * TIME_STEP, velocity);
  }
}

#elif defined(SPLAT)
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Stars { Star stars[]; };
layout(binding = 1) buffer Counts { uint counts[]; };
// A speed is never negative, so its bits are in its own order.
layout(binding = 2) buffer Speeds { uint speeds[]; };
layout(push_constant) uniform Arguments { uint size; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < stars.length()) {
    vec2 p = (stars[i].position + 1) * (size / 2.0);
    if (0 <= p.x && p.x < size && 0 <= p.y && p.y < size) {
      uint pixel = uint(p.y) * size + uint(p.x);
      atomicAdd(counts[pixel], 1);
      atomicMax(speeds[pixel], floatBitsToUint(length(stars[i].velocity)));
    }
  }
}

#elif defined(SHADE)
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Counts { uint counts[]; };
layout(binding = 1) readonly buffer Speeds { float speeds[]; };
layout(binding = 2) uniform sampler1D palette;
layout(binding = 3, rgba8) writeonly uniform image2D picture;
layout(push_constant) uniform Arguments { float gain; uint size; };

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (all(lessThan(at, imageSize(picture)))) {
    uint pixel = at.y * size + at.x;
    float light = 1 - exp(-gain * counts[pixel]);
    imageStore(picture, at, vec4(textureLod(palette, 4 * speeds[pixel] - 1.25, 0).rgb * light, 1));
  }
}
#endif
