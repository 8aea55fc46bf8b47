// Nested structs copied whole between a buffer, workgroup memory and locals, on two paths.
// TARGET: vulkan1.1
// TARGET: vulkan1.2
#version 460
layout(local_size_x = 8) in;

struct Inner { uint words[3]; };
struct Outer { uint tag; Inner inner[2]; };
layout(binding = 0) readonly buffer Src { Outer src[]; };
layout(binding = 1) buffer Dst { Outer dst[]; };
shared Outer tile[8];

void main() {
  uint id = gl_LocalInvocationIndex;
  Outer mine = (id & 1) == 0 ? src[id] : src[id + 10];
  mine.inner[id & 1].words[id % 3] = id;
  tile[id] = mine;
  barrier();
  dst[id] = tile[7 - id];
  dst[id].inner[0] = mine.inner[1];
}
