# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Fetches, levels, samples and texel buffers. `d` moves each from the last good place to a bad one."""

import shlex

import numpy as np

from support.hosts import glsl, tool
from support.marked import Marked

np.save("ones.npy", np.ones((4, 8), "f"))
np.save("layers.npy", np.ones((3, 2, 2, 1), "f"))
SOURCE = """#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 13) in;
layout(push_constant) uniform P { int d; };
layout(binding = 0) buffer Out { float seen[]; };
layout(binding = 1) uniform sampler2D tex;
layout(binding = 2) uniform sampler2DArray layers;
layout(binding = 3) uniform samplerBuffer row;
layout(binding = 4) uniform sampler2DMS many;
layout(binding = 5) uniform texture2D bare;
layout(binding = 6) uniform sampler how;
layout(binding = 7) uniform sampler2D pair[2];
layout(binding = 8) uniform sampler3D volume;
float fetch(sampler2D from, int x) {
  return texelFetch(from, ivec2(x, 1), 0).x; // error: index 8 is out of bounds for dimension 0 of `tex` of length 8
}
float get(uint which) {
  switch (which) {
  case 0: return texelFetch(tex, ivec2(7 + d, 3), 0).x; // error: index 8 is out of bounds for dimension 0 of `tex` of length 8
  case 1: return texelFetch(tex, ivec2(0, -d), 0).x; // error: index -1 is out of bounds for dimension 1 of `tex` of length 4
  case 2: return texelFetch(tex, ivec2(3 + d, 1), 1).x; // error: index 4 is out of bounds for dimension 0 of `tex` of length 4
  case 3: return texelFetch(tex, ivec2(9 * d), 1 + d).x; // error: level 2 is out of bounds for `tex`, whose level count is 2
  case 4: return texelFetchOffset(tex, ivec2(9, 2 + d), 0, ivec2(-2, 1)).x; // error: index 4 is out of bounds for dimension 1 of `tex` of length 4
  case 5: return texelFetch(layers, ivec3(0, 0, 2 + d), 1).x; // error: index 3 is out of bounds for dimension 2 of `layers` of length 3
  case 6: return texelFetch(row, 2 + d).x; // error: index 3 is out of bounds for dimension 0 of `row` of length 3
  case 7: return texelFetch(many, ivec2(0), 3 + d).x; // error: sample 4 is out of bounds for `many`, whose sample count is 4
  case 8: return texelFetch(sampler2D(bare, how), ivec2(d), 0).x; // error: index 1 is out of bounds for dimension 0 of `bare` of length 1
  case 9: return texelFetch(pair[1 - d], ivec2(7, 0), 0).x; // error: index 7 is out of bounds for dimension 0 of `pair` of length 1
  case 10: return texelFetch(volume, ivec3(1, 1, 2 + d), 0).x; // error: index 3 is out of bounds for dimension 2 of `volume` of length 3
  case 11: return fetch(tex, 7 + d);
  }
  return textureLod(tex, vec2(50 * d), 9 * d).x;
}
void main() { seen[gl_LocalInvocationIndex] = 10 + get(gl_LocalInvocationIndex); }
"""
GIVEN = shlex.split("""--check=bounds --buffer=Out=zeros:13 --image=tex=ones.npy --levels=tex=2
    --image=layers=layers.npy --levels=layers=2 --buffer=row=1,1,1 --samples=many=4
    --image=pair[1]=ones.npy --image=volume=layers.npy""")

shader = Marked("a.comp", SOURCE)
assert shader.passes(*GIVEN)["Out"] == [11] * 13
stopped, went_on = shader.fails(*GIVEN, "--set=d=1")
assert stopped["Out"] == [0] * 12 + [11], stopped
assert went_on["Out"] == [10] * 12 + [11], went_on
assert shader.run(*GIVEN, "--set=d=1", "--bounds=clamp", marks=[])["Out"] == [11] * 13

# Without a guard both coordinates of `bare` are judged. A bad level is still one finding.
warnings = [(line, text.replace("error", "warning")) for line, text in shader.marks]
warnings += [(n, text.replace("ion 0", "ion 1")) for n, text in warnings if "`bare`" in text]
shader.run(*GIVEN, "--set=d=1", "--robust=buffer,image", marks=sorted(warnings))

# What the device here cannot run is compiled, and what Vulkan cannot tell is counted.
other = glsl(
    "b.frag",
    """#extension GL_ARB_sparse_texture2 : require
#extension GL_AMD_shader_image_load_store_lod : require
layout(binding = 0) uniform sampler2D sparse;
layout(binding = 1, r32ui) uniform uimage2DMS counts;
layout(binding = 2, r32f) uniform image2DArray pyramid;
layout(binding = 3, input_attachment_index = 0) uniform subpassInputMS below;
layout(location = 0) flat in int k;
layout(location = 0) out vec4 color;
void main() {
  sparseTexelFetchARB(sparse, ivec2(k), k, color);
  imageAtomicAdd(counts, ivec2(k), k, 1);
  imageStore(counts, ivec2(k), k + 1, uvec4(1));
  color += imageLoadLodAMD(pyramid, ivec3(k), k) + subpassLoad(below, k);
}""",
)
for flag in ["--on-failure=abort", "--on-failure=continue"]:
    text = tool("shader-compile", other, "--check=bounds", "--abort=report", flag, "--emit=spvasm")
    assert "2 accesses are not checked in full: Vulkan does not tell the levels" in text, text
    assert "level {} is out of bounds for `sparse`" in text
    assert text.count("= OpImageQuerySamples") >= 1 and "for `counts`" in text
    assert "no image has more than" in text
assert "need --check=bounds" in tool("shader-compile", other, "-o", "plain.spv")
