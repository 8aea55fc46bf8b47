// Opaque values in arrays and parameters, sparse results, and stores behind a derivative.
// TARGET: vulkan1.0
// TARGET: vulkan1.2
#version 460
#extension GL_ARB_sparse_texture2 : require
layout(early_fragment_tests) in;
layout(binding = 0) uniform sampler2D layers[3];
layout(binding = 1, rgba8) uniform imageCubeArray cubes;
layout(binding = 2, r32i) uniform iimage2DMS counts;
layout(binding = 3) buffer Log { vec4 entries[]; };
layout(input_attachment_index = 0, binding = 4) uniform subpassInput below;
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;

vec4 gather(sampler2D layer, vec2 at) {
  const ivec2 offsets[4] = ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 1), ivec2(1));
  vec4 texel;
  if (!sparseTexelsResidentARB(sparseTextureARB(layer, at, texel))) discard;
  return texel + textureGatherOffsets(layer, at, offsets, 2);
}

void main() {
  const float weights[3] = float[](0.25, 0.5, 0.25);
  color = gather(layers[which], gl_FragCoord.xy) * weights[which] + subpassLoad(below);
  imageStore(cubes, ivec3(gl_FragCoord.xy, which), fwidth(color));
  entries[imageAtomicMax(counts, ivec2(gl_FragCoord.xy), 1, which)] = color;
}
