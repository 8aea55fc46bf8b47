// TARGET: vulkan1.3
#version 460
#extension GL_QCOM_tile_shading : require
layout(shading_rate_xQCOM = 2, shading_rate_yQCOM = 2, shading_rate_zQCOM = 1) in;
layout(set = 0, binding = 0, tile_attachmentQCOM, rgba32f) uniform image2D tile;

void main() { imageStore(tile, ivec2(gl_GlobalInvocationID.xy), vec4(1)); }
