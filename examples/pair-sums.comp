#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data {
  uint sums[8];
  uint values[];
} data;

uint sumWithNext(uint i) { return data.values[i] + data.values[i + 1]; }

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < data.values.length())
    data.sums[i] = sumWithNext(i);
}
