#version 450
#extension GL_EXT_nonuniform_qualifier : require
// A material names its two textures by their places in one large array.
struct Material { vec4 tint; uint colour, normal; };
layout(binding = 1) readonly buffer Materials { Material materials[]; };
layout(binding = 2) uniform sampler2D textures[];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 pixel;

void main() {
  vec4 colour = texture(textures[nonuniformEXT(materials[material].colour)], uv);
  vec3 normal = texture(textures[nonuniformEXT(materials[material].normal)], uv).xyz;
  float light = max(dot(normalize(normal + 0.1), vec3(0.48, 0.6, 0.64)), 0.0);
  pixel = colour * materials[material].tint * light;
}
