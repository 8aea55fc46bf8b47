// Tessellation control, with a barrier behind a checked access.
// TARGET: vulkan1.0
// TARGET: vulkan1.2
#version 460
layout(vertices = 3) out;
layout(binding = 0) uniform Levels { float levels[4]; };
layout(location = 0) in int kind[];
layout(location = 0) out float height[];

void main() {
  height[gl_InvocationID] = levels[kind[gl_InvocationID]];
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  barrier();
  gl_TessLevelOuter[gl_InvocationID] = height[(gl_InvocationID + 1) % 3];
}
