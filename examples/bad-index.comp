#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };

uint next(uint i) { return data[i + 1]; }

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (next(i) == 0) data[i] = 0;
}
