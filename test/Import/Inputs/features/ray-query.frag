// A ray query, demotion, precision and non-uniform descriptors.
// TARGET: vulkan1.2 -g
// TARGET: vulkan1.3
#version 460
#extension GL_EXT_ray_query : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) uniform texture2D textures[];
layout(binding = 2) uniform sampler samplers[4];
layout(binding = 3) buffer Tint { vec4 tint[]; } tints[3];
layout(location = 0) centroid in vec3 position;
layout(location = 1) flat in int material;
layout(location = 0) out mediump vec4 color;

void main() {
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, 0, 0xff, position, 0.1, interpolateAtSample(position, 1), 9.0);
  while (rayQueryProceedEXT(query))
    if (rayQueryGetIntersectionTypeEXT(query, false) == 0) rayQueryConfirmIntersectionEXT(query);
  precise float distance = rayQueryGetIntersectionTEXT(query, true) * position.x + position.y;
  if (distance > 5.0) demote;
  if (distance < 0.0) discard;
  color = textureOffset(nonuniformEXT(sampler2D(textures[material], samplers[material & 3])), position.xy, ivec2(1, -1));
  [[dont_flatten]] if (distance > 1.0) color *= tints[nonuniformEXT(material)].tint[material] * dFdx(distance);
  [[unroll]] for (int i = 0; i < 3; ++i) color[i] = modf(color[i], color.w);
}
