// examples/python/radix_sort.py, without checks. A macro names the kernel.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

const uint BLOCK = 256, KEYS = 8, TILE = KEYS * BLOCK, DIGITS = 16;
layout(local_size_x = BLOCK) in;

#define DEFINE_SCAN(T, sums)                                          \
  shared T sums[BLOCK];                                               \
  T workgroupScan(T value, out T total) {                             \
    T before = subgroupExclusiveAdd(value), own = subgroupAdd(value); \
    barrier();                                                        \
    if (subgroupElect())                                              \
      sums[gl_SubgroupID] = own;                                      \
    barrier();                                                        \
    total = T(0);                                                     \
    for (uint subgroup = 0; subgroup < gl_NumSubgroups; ++subgroup) { \
      if (subgroup == gl_SubgroupID)                                  \
        before += total;                                              \
      total += sums[subgroup];                                        \
    }                                                                 \
    return before;                                                    \
  }
DEFINE_SCAN(uint, sumsOfNumbers)
DEFINE_SCAN(uvec4, sumsOfVectors)

#if defined(COUNT)
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) buffer Counts { uint counts[]; };
layout(push_constant) uniform Arguments { uint shift, digits, tiles; };
shared uint found[DIGITS];

void main() {
  uint me = gl_LocalInvocationIndex, tile = gl_WorkGroupID.x;
  if (me < DIGITS)
    found[me] = 0;
  barrier();
  for (uint start = 0; start < TILE; start += BLOCK) {
    uint i = tile * TILE + start + me;
    if (i < keys.length())
      atomicAdd(found[keys[i] >> shift & DIGITS - 1], 1);
  }
  barrier();
  if (me < DIGITS)
    counts[me * tiles + tile] = found[me];
}

#elif defined(SCAN)
layout(binding = 0) buffer Counts { uint counts[]; };
layout(binding = 1) buffer Totals { uint totals[]; };
layout(push_constant) uniform Arguments { uint digits, tiles; };

void main() {
  uint digit = gl_WorkGroupID.x, total;
  uint me = workgroupScan(1, total);
  uint carried = 0;
  for (uint start = 0; start < tiles; start += BLOCK) {
    uint tile = start + me;
    uint before = workgroupScan(tile < tiles ? counts[digit * tiles + tile] : 0, total);
    if (tile < tiles)
      counts[digit * tiles + tile] = carried + before;
    carried += total;
  }
  if (me == 0)
    totals[digit] = carried;
}

#elif defined(SCATTER)
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) readonly buffer Counts { uint counts[]; };
layout(binding = 2) readonly buffer Totals { uint totals[]; };
layout(binding = 3) buffer Moved { uint moved[]; };
layout(push_constant) uniform Arguments { uint shift, digits, tiles; };
shared uint starts[DIGITS];

uvec2 tally(uint digit) { return uvec2(digit < 8, digit >= 8) << (digit & 7) * 4; }

void main() {
  uint me = gl_LocalInvocationIndex, tile = gl_WorkGroupID.x, total;
  if (me < DIGITS) {
    uint start = counts[me * tiles + tile];
    for (uint lower = 0; lower < DIGITS; ++lower)
      start += lower < me ? totals[lower] : 0;
    starts[me] = start;
  }

  uint first = tile * TILE + workgroupScan(1u, total) * KEYS;
  uvec2 own = uvec2(0);
  for (uint k = 0; k < KEYS; ++k)
    if (first + k < keys.length())
      own += tally(keys[first + k] >> shift & DIGITS - 1);
  uvec4 all;
  uvec4 low = workgroupScan(own.xxxx >> uvec4(0, 4, 8, 12) & 0x000F000F, all);
  uvec4 high = workgroupScan(own.yyyy >> uvec4(0, 4, 8, 12) & 0x000F000F, all);

  own = uvec2(0);
  for (uint k = 0; k < KEYS; ++k) {
    if (first + k < keys.length()) {
      uint key = keys[first + k], digit = key >> shift & DIGITS - 1;
      uint ofOthers = (digit < 8 ? low : high)[digit & 3] >> (digit & 4) * 4 & 0xFFFF;
      moved[starts[digit] + ofOthers + (own[digit >> 3] >> (digit & 7) * 4 & 15)] = key;
      own += tally(digit);
    }
  }
}
#endif
