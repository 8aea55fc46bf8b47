// examples/python/radix_sort.py, without checks. A macro names the kernel.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

const uint BLOCK = 256, TILE = 8 * BLOCK, DIGITS = 16;
layout(local_size_x = BLOCK) in;

shared uint sums[BLOCK];

uint workgroupScan(uint value, out uint total) {
  uint before = subgroupExclusiveAdd(value), own = subgroupAdd(value);
  barrier();
  if (subgroupElect())
    sums[gl_SubgroupID] = own;
  barrier();
  total = 0;
  for (uint subgroup = 0; subgroup < gl_NumSubgroups; ++subgroup) {
    if (subgroup == gl_SubgroupID)
      before += total;
    total += sums[subgroup];
  }
  return before;
}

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
shared uint nextPlace[2][DIGITS];
shared uint ofSubgroup[2][BLOCK][4];

uint byteOf(uint word, uint digit) { return word >> (digit & 3) * 8 & 255; }

void main() {
  uint tile = gl_WorkGroupID.x, total;
  uint me = workgroupScan(1, total);
  uint lower = workgroupScan(me < DIGITS ? totals[me] : 0, total);
  if (me < DIGITS)
    nextPlace[0][me] = lower + counts[me * tiles + tile];

  for (uint turn = 0; turn < TILE / BLOCK; ++turn) {
    uint i = tile * TILE + turn * BLOCK + me, side = turn & 1;
    uint key = i < keys.length() ? keys[i] : 0;
    uint digit = key >> shift & DIGITS - 1;
    uint one = uint(i < keys.length()) << (digit & 3) * 8;
    uvec4 own = uvec4(equal(uvec4(0, 1, 2, 3), uvec4(digit >> 2))) * one;
    uint rank = byteOf(subgroupExclusiveAdd(own)[digit >> 2], digit);
    uvec4 together = subgroupAdd(own);
    if (subgroupElect())
      for (uint word = 0; word < 4; ++word)
        ofSubgroup[side][gl_SubgroupID][word] = together[word];
    barrier();

    for (uint subgroup = 0; subgroup < gl_SubgroupID; ++subgroup)
      rank += byteOf(ofSubgroup[side][subgroup][digit >> 2], digit);
    if (i < keys.length())
      moved[nextPlace[side][digit] + rank] = key;
    if (me < DIGITS) {
      uint place = nextPlace[side][me];
      for (uint subgroup = 0; subgroup < gl_NumSubgroups; ++subgroup)
        place += byteOf(ofSubgroup[side][subgroup][me >> 2], me);
      nextPlace[1 - side][me] = place;
    }
  }
}
#endif
