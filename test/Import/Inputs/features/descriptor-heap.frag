// Untyped pointers, and arrays whose stride only the driver knows.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform texture2D pictures[];
layout(descriptor_heap) uniform sampler filters[];
layout(descriptor_heap) buffer Tints { vec4 tints[]; } buffers[];
layout(location = 0) flat in ivec3 which;
layout(location = 0) out vec4 color;

void main() {
  color = texture(sampler2D(pictures[which.x], filters[which.y]), gl_FragCoord.xy);
  color *= buffers[which.z].tints[which.x];
}
