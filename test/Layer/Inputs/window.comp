// The first `count` invocations copy a window of the table.
#version 450
layout(local_size_x = 4) in;

layout(binding = 0) buffer Data {
  uint results[8];
  uint table[];
};
layout(push_constant) uniform Push { uint first, count; };

#define FOUR(x) x x x x

void main() {
  uint id = gl_GlobalInvocationID.x;
#ifdef COSTLY
  uint at = id;
  FOUR(FOUR(FOUR(at = (at + first) % 7; results[at] = results[at + 1] & 0;)))
#endif
  if (id < count)
#ifdef CLEAR
    results[id] = 0;
#else
    results[id] = table[first + id]; // COPY
#endif
}
