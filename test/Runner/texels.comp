// Texel buffers, mip levels and samples.

// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// RUN: %python -c "import numpy as n; n.save(r'%t.npy', n.arange(16, dtype='f').reshape(4, 4))"
// DEFINE: %{run} = shader-run %t.spv --image tex=%t.npy

// RUN: %{run} --buffer src=5,-6,7 --buffer dst=range:2 --levels tex=all | FileCheck %s
// CHECK: {texels: 3, levels: 3, samples: 4, fetched: 12.5, sampled: 7.5, color: 1}
// CHECK-NEXT{LITERAL}: dst = [[0, 1], [6, 2]]

// RUN: %{run} --buffer src=0,-1 --levels tex=2 --image many=2x2 --samples many=4 --print 0:0 | FileCheck %s --check-prefix=TWO
// TWO: {texels: 2, levels: 2, samples: 4, fetched: 12.5, sampled: 7.5, color: 0}

// RUN: not %{run} --levels tex=4 2>&1 | FileCheck %s --check-prefix=DEEP
// DEEP: error: cannot bind 'tex': an image of this size has at most 3 levels
// RUN: not %{run} --samples tex=4 2>&1 | FileCheck %s --check-prefix=SINGLE
// SINGLE: error: --samples tex: the shader does not declare it as multisampled
// RUN: not %{run} --image many=%t.npy 2>&1 | FileCheck %s --check-prefix=COLOR
// COLOR: error: cannot bind 'many': a multisampled image starts in one colour
// RUN: not %{run} --buffer dst=1,2,3 2>&1 | FileCheck %s --check-prefix=PART
// PART: error: --buffer dst: got 3 values, but each element holds 2

#version 450

layout(binding = 0) buffer Seen {
  int texels, levels, samples;
  float fetched, sampled, color;
};
layout(binding = 1) uniform isamplerBuffer src;
layout(binding = 2, rg32ui) uniform uimageBuffer dst;
layout(binding = 3) uniform sampler2D tex;
layout(binding = 4) uniform sampler2DMS many;

void main() {
  texels = textureSize(src);
  levels = textureQueryLevels(tex);
  samples = textureSamples(many);
  fetched = texelFetch(tex, ivec2(1, 1), 1).x;
  sampled = textureLod(tex, vec2(0.5), 2).x;
  color = texelFetch(many, ivec2(0), 3).x;
  imageStore(dst, 1, uvec4(-texelFetch(src, 1).x, imageSize(dst), 0, 0));
}
