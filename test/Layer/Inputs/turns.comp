// Of two workgroups, the one whose turn it is writes the results. With a turn of 2, both do.
#version 450
layout(local_size_x = 8) in;

layout(binding = 0) buffer Data {
  uint results[8];
  uint turn;
};

void main() {
  uint id = gl_LocalInvocationID.x, group = gl_WorkGroupID.x;
#ifdef PASS
  if (id == 0 && turn < 2)
    turn ^= 1;
#else
  if (turn == group || turn == 2)
    results[id] = 10 * group + id; // WRITE
#endif
}
