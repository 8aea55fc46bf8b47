// Sums of products, clamps and comparisons on vectors of both signs.
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
  uint id = gl_LocalInvocationIndex;
  uvec3 u = uvec3(src[id], src[id + 8], src[id + 16]) * 70001u;
  ivec3 s = ivec3(u), p = s * -s.zxy;
  dst[id] = p.x + p.y + p.z;
  ivec3 c = clamp(s, ivec3(-500000000), ivec3(900000000)) ^ ivec3(min(u, u.yzx));
  dst[8 + id] = c.x - c.y + ~c.z;
  uvec3 m = mix(u, clamp(u, 1000u, 3000000000u), lessThan(s, ivec3(0)));
  dst[16 + id] = m.x / 3 + m.y % 7 + (m.z >> id) + max(s.x, s.y);
  dst[24 + id] = uint(any(not(equal(lessThan(u, u.zxy), lessThan(s, s.zxy)))));
}
