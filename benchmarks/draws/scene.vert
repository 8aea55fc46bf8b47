#version 450
// A draw pushes the number of its object, whose place and material are in a buffer.
struct Object { vec2 centre; float radius; uint material; };
layout(binding = 0) readonly buffer Objects { Object objects[]; };
layout(push_constant) uniform Draw { uint object; };
layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint material;

void main() {
  gl_Position = vec4(objects[object].centre + objects[object].radius * corner, 0.0, 1.0);
  uv = 0.5 + 0.5 * corner;
  material = objects[object].material;
}
