// The first `count` invocations copy a window of the table.
#version 450
layout(local_size_x = 4) in;

layout(binding = 0) buffer Data {
  uint results[8];
  uint table[];
};
layout(push_constant) uniform Push { uint first, count; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  if (id < count)
#ifdef CLEAR
    results[id] = 0;
#else
    results[id] = table[first + id]; // COPY
#endif
}
