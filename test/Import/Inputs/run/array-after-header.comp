// Runtime arrays of structs and vectors that start late and leave a rest.
// TARGET: vulkan1.0
// TARGET: vulkan1.2
#version 460
layout(local_size_x = 8) in;

struct Item { uint words[5]; };
layout(binding = 0) readonly buffer Src { uint head[7]; Item items[]; };
layout(binding = 1) buffer Dst { uint counts[9]; uvec2 pairs[]; };

void main() {
  int id = int(gl_LocalInvocationIndex);
  counts[id] = items.length() * 1000 + pairs.length() + head[id % 7];
  pairs[pairs.length() - 1 - id] = uvec2(items[items.length() - 1].words[id % 5], items[id].words[4]);
}
