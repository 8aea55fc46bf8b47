#version 450
#extension GL_GOOGLE_include_directive : require
#include "checks.glsl"

// Blelloch's exclusive scan of each block of 512: strides that double and halve between barriers.
const uint LANES = 256, BLOCK = 2 * LANES;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
layout(binding = 2) writeonly buffer Totals { uint totals[]; };
shared uint tree[BLOCK];

void main() {
  uint lane = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * BLOCK, left, right;
  LOAD(left, values, base + lane);
  LOAD(right, values, base + lane + LANES);
  STORE(tree, lane, left);
  STORE(tree, lane + LANES, right);

  uint stride = 1;
  for (uint working = LANES; working > 0; working >>= 1) {
    barrier();
    if (lane < working) {
      uint last = stride * (2 * lane + 2) - 1;
      LOAD(left, tree, last - stride);
      LOAD(right, tree, last);
      STORE(tree, last, left + right);
    }
    stride <<= 1;
  }
  if (lane == 0) {
    STORE(totals, gl_WorkGroupID.x, tree[BLOCK - 1]);
    tree[BLOCK - 1] = 0;
  }
  for (uint working = 1; working <= LANES; working <<= 1) {
    stride >>= 1;
    barrier();
    if (lane < working) {
      uint last = stride * (2 * lane + 2) - 1;
      LOAD(left, tree, last - stride);
      LOAD(right, tree, last);
      STORE(tree, last - stride, right);
      STORE(tree, last, left + right);
    }
  }
  barrier();

  LOAD(left, tree, lane);
  LOAD(right, tree, lane + LANES);
  STORE(sums, base + lane, left);
  STORE(sums, base + lane + LANES, right);
}
