#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// An FFT of each block of 512 points, in workgroup memory: an index with reversed bits, and
// butterflies whose index divides by a span that changes with the stage.
const uint LANES = 256, POINTS = 2 * LANES, STAGES = 9;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(binding = 1) readonly buffer Twiddles { vec2 twiddles[]; };
layout(binding = 2) writeonly buffer Spectrum { vec2 spectrum[]; };
shared vec2 points[POINTS];

void main() {
  uint t = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * POINTS;
  vec2 a, b, w;
  for (uint i = t; i < POINTS; i += LANES) {
    LOAD(a, signal, base + i);
    STORE(points, bitfieldReverse(i) >> (32 - STAGES), a);
  }
  for (uint stage = 0; stage < STAGES; stage++) {
    barrier();
    uint span = 1u << stage, first = t / span * 2 * span + t % span;
    LOAD(w, twiddles, t % span * (LANES / span));
    LOAD(a, points, first);
    LOAD(b, points, first + span);
    b = vec2(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
    STORE(points, first, a + b);
    STORE(points, first + span, a - b);
  }
  barrier();
  for (uint i = t; i < POINTS; i += LANES) {
    LOAD(a, points, i);
    STORE(spectrum, base + i, a);
  }
}
