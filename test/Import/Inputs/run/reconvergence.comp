// A subgroup op before a break, a continue or a return sees only those who take that way.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

uint early(uint id) {
  for (uint i = 0; i < 4; ++i)
    if (id % 3 == i) return subgroupAdd(1u << id);
  return 0;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  for (uint i = 0;; ++i) {
    if (id % 4 == i) { dst[id] = subgroupAdd(1u << id); break; }
    if ((id + i) % 2 == 0) { dst[8 + id] += subgroupAdd(1u << id); continue; }
    dst[16 + id] += subgroupAdd(1u << id);
  }
  dst[24 + id] = subgroupAdd(1u << id);
  dst[32 + id] = early(id);
  switch (id % 4) {
  case 0: case 1: dst[40 + id] = subgroupAdd(1u << id); break;
  default: dst[40 + id] = subgroupOr(1u << id);
  }
  // The same op inside and outside a branch is not the same value.
  uint all = subgroupAdd(id);
  if (id > 4) dst[48 + id] = subgroupAdd(id) * 100 + all;
}
