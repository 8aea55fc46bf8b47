// Invocation i reads 10 + i, through a device address or a descriptor. Each macro is a variant.
#version 460
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_ray_query : require
layout(local_size_x = 8) in;

layout(binding = 0) buffer Data {
  uint results[8];
  uvec2 pointers[8];
};

#if defined(POINTER) || defined(PROBE) || defined(PUSHED)
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Words { uint words[]; };
#elif defined(BUFFERS)
layout(set = 1, binding = 70) readonly buffer Word { uint word; } all[];
#elif defined(FIXED)
layout(set = 1, binding = 70) readonly buffer Word { uint word; } all[4];
#elif defined(TEXELS)
layout(set = 1, binding = 70) uniform usamplerBuffer all[];
#elif defined(TEXTURES)
layout(set = 1, binding = 70) uniform usampler2D all[];
#elif defined(SAMPLERS)
layout(set = 1, binding = 5) uniform utexture2D image;
layout(set = 1, binding = 70) uniform sampler all[];
#elif defined(SCENES)
layout(set = 1, binding = 70) uniform accelerationStructureEXT all[];
#elif defined(UNIFORM)
layout(set = 1, binding = 70) uniform Rows { uvec4 rows[2]; };
#elif defined(STORAGE)
layout(set = 1, binding = 70) readonly buffer Rows { uvec4 rows[2]; };
#endif

#ifdef PUSHED
struct Sources { uvec2 unused, source; };
layout(push_constant) uniform Push { uvec2 lead; Sources sources; };
#endif

uint read(uint id) {
#if defined(POINTER)
  return Words(pointers[0]).words[id]; // POINTER
#elif defined(PUSHED)
  Sources copy = sources;
  return Words(copy.source).words[id]; // PUSHED
#elif defined(PROBE)
  return Words(pointers[id]).words[0]; // PROBE
#elif defined(BUFFERS) || defined(FIXED)
  return all[nonuniformEXT(id)].word; // BUFFERS
#elif defined(TEXELS)
  return texelFetch(all[nonuniformEXT(id)], 0).x; // TEXELS
#elif defined(TEXTURES)
  return textureLod(all[nonuniformEXT(id)], vec2(0.5), 0).x; // TEXTURES
#elif defined(SAMPLERS)
  uint ten = textureLod(nonuniformEXT(usampler2D(image, all[id])), vec2(0.5), 0).x; // SAMPLERS
  return ten == 0 ? 0 : ten + id;
#elif defined(SCENES)
  rayQueryEXT query;
  rayQueryInitializeEXT(query, all[nonuniformEXT(id)], 0, 0xff, vec3(0), 0, vec3(0, 0, 1), 10); // SCENES
  return 10 + id;
#else
  return rows[id / 4][id % 4]; // ROWS
#endif
}

void main() { results[gl_LocalInvocationID.x] = read(gl_LocalInvocationID.x); }
