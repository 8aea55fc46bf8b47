// Geometry with transform feedback and an invariant output.
#version 460
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 3) out;
layout(location = 0, stream = 1, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;
invariant gl_Position;

void main() {
  for (int i = 0; i <= gl_PrimitiveIDIn; ++i) {
    gl_Position = captured = gl_in[i].gl_Position;
    EmitStreamVertex(1);
  }
  EndStreamPrimitive(1);
}
