#version 450
// Counts the words in which two outputs differ, on the device, since they are up to 512 MiB.
// A word that still holds `unwritten` differs too. Floats may differ by `tolerance`, because a
// driver fuses multiplies and adds as it sees fit.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Expected { uint expected[]; };
layout(binding = 1) readonly buffer Actual { uint actual[]; };
layout(binding = 2) buffer Differences { uint differences; };
layout(push_constant) uniform Parameters { uint unwritten; float tolerance; };

void main() {
  uint count = 0, threads = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  for (uint i = gl_GlobalInvocationID.x; i < expected.length(); i += threads) {
    float want = uintBitsToFloat(expected[i]), got = uintBitsToFloat(actual[i]);
    bool close = tolerance > 0.0 && abs(got - want) <= tolerance * (1.0 + abs(want));
    if (actual[i] == unwritten || !(actual[i] == expected[i] || close)) count++;
  }
  if (count != 0) atomicAdd(differences, count);
}
