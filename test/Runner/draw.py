# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Draws with each kind of pipeline, and compares the pixels with values worked out here."""

import numpy as np
from PIL import Image

from support.hosts import glsl, refused, tool

RUN = ["shader-run", "--no-compile"]
RED, GREEN, BLACK = [1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 0, 1]


def draw(*arguments, size="4x4"):
    assert tool(*RUN, *arguments, "--size", size, "-o", "out.npy") == ""
    return np.load("out.npy")


def where(picture, color):
    """A row of text for each row of pixels, with # where it has `color`."""
    return ["".join(".#"[bool((pixel == color).all())] for pixel in row) for row in picture]


# A lone fragment shader, with attachments of several types and a gap between them.
lone = glsl(
    "lone.frag",
    """
layout(location = 0) in vec2 uv;
layout(location = 3) flat in ivec3 whole;
layout(location = 0) out vec3 color;
layout(location = 2) out ivec2 pixel;
void main() {
  if (gl_FragCoord.x > 3) discard;
  color = vec3(uv, 2);
  pixel = -ivec2(gl_FragCoord.xy) + whole.xy;
}
""",
)
saves = ["--save", "pixel=pixel.npy", "--save", "0=out.png", "--clear", "0,1,0,1"]
picture = draw(lone, *saves, size="4x2")
ramp = [[[(x + 0.5) / 4, (y + 0.5) / 2, 2] for x in range(3)] + [[0, 1, 0]] for y in range(2)]
assert np.allclose(picture, ramp)
assert np.load("pixel.npy")[1].tolist() == [[0, -1], [-1, -1], [-2, -1], [0, 1]]
assert np.asarray(Image.open("out.png"))[0].tolist() == [
    [32, 64, 255, 255],
    [96, 64, 255, 255],
    [159, 64, 255, 255],
    [0, 255, 0, 255],
]
assert "warning: the picture is not saved" in tool(*RUN, lone)
refused(*RUN, lone, "--size", "0x4", saying="--size: expected WIDTHxHEIGHT")
refused(*RUN, lone, "--size", "100000x1", saying="the width is 100000, past the device's limit")
refused(*RUN, lone, "--save", "colour=x.png", saying="it has 0, 2, color, pixel")
refused(*RUN, lone, "-o", "missing/out.png", saying="cannot write 'missing/out.png'")

# Vertex data, indices, instances, topologies and the depth test.
vertex = glsl(
    "place.vert",
    """
layout(location = 0) in vec3 position;
layout(location = 2) in uint green;
layout(location = 0) out vec4 tint;
layout(binding = 0) uniform Scene { vec2 step; };
void main() {
  gl_Position = vec4(position.xy + gl_InstanceIndex * step, position.z, 1);
  gl_PointSize = 1;
  tint = vec4(1 - green, green, 0, 1);
}
""",
)
fragment = glsl(
    "tint.frag",
    """
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;
void main() { color = round(tint); }
""",
)


def quad(left, right, z):
    return [[left, -1, z], [right, -1, z], [left, 1, z], [right, 1, z]]


np.save("quads.npy", np.array(quad(-1, 0, 0.25) + quad(-0.5, 0.5, 0.5), np.float32))
scene = [vertex, fragment, "--vertex", "position=quads.npy", "--vertex", "2=0,0,0,0,1,1,1,1"]
both = [*scene, "--indices", "0,1,2, 2,1,3, 4,5,6, 6,5,7"]
assert draw(*both)[2].tolist() == [RED, GREEN, GREEN, BLACK]
assert draw(*both, "--depth-test", "--save", "depth=z.npy")[2].tolist() == [RED, RED, GREEN, BLACK]
assert np.load("z.npy")[0].tolist() == [0.25, 0.25, 0.5, 1]
assert where(draw(*scene, "--topology=triangle-strip", "--vertices", 4), RED) == ["##.."] * 4
point = [vertex, fragment, "--vertex", "position=-0.75,-0.75,0", "--vertex", "green=0"]
points = draw(*point, "--topology=points", "--instances", 3, "--set", "step=0.5,0.5")
assert where(points, RED) == ["#...", ".#..", "..#.", "...."]
refused(*RUN, *scene, "--indices", "0,1,8", saying="reads vertex 8, but --vertex gives only 8")
refused(*RUN, *point, "--vertex", "green=0,0", saying="it has 2 vertices, but the input before")
refused(*RUN, *point, "--vertex", "normal=0", saying="it has position (0), green (2)")
refused(*RUN, fragment, lone, saying="choose one compute entry point, or one for each stage")

# Task and mesh shaders.
MESH = """
#extension GL_EXT_mesh_shader : require
struct Payload { uint column; };
taskPayloadSharedEXT Payload payload;
"""
task = glsl("pick.task", MESH + "void main() { payload.column = 2; EmitMeshTasksEXT(3, 1, 1); }")
POINT = """
layout(points, max_vertices = 1, max_primitives = 1) out;
layout(location = 0) out vec4 tint[];
void main() {
  SetMeshOutputsEXT(1, 1);
  gl_MeshVerticesEXT[0].gl_Position = vec4(vec2(COLUMN, gl_WorkGroupID.x) / 2 - 0.75, 0, 1);
  gl_MeshVerticesEXT[0].gl_PointSize = 1;
  gl_PrimitivePointIndicesEXT[0] = 0;
  tint[0] = vec4(1, 0, 0, 1);
}
"""
mesh = glsl("point.mesh", MESH + POINT.replace("COLUMN", "payload.column"))
assert where(draw(task, mesh, fragment), RED) == ["..#.", "..#.", "..#.", "...."]
alone = glsl("alone.mesh", MESH.splitlines()[1] + POINT.replace("COLUMN", "0"))
assert where(draw(alone, fragment, "--groups", 2), RED) == ["#...", "#...", "....", "...."]
refused(*RUN, task, fragment, saying="these stages do not form a pipeline")

# Textures, samplers and arrays of them.
texels = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [51, 102, 153]]], np.uint8)
Image.fromarray(texels).save("texels.png")
np.save("scale.npy", np.full((1, 1), 4, np.float32))
textured = glsl(
    "textured.frag",
    """
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D combined[2];
layout(binding = 1) uniform texture2D scale;
layout(binding = 2) uniform sampler plain;
layout(binding = 3) uniform samplerCube sky;
void main() {
  color = texture(combined[1], uv * 2) * texture(combined[0], uv) * texture(sky, vec3(1));
  color.a = texture(sampler2D(scale, plain), uv).r;
}
""",
)
inputs = [textured, "--texture", "combined[1]=texels.png", "--image", "scale=scale.npy"]
picture = draw(*inputs, "--sampler", "combined[1]=nearest")
assert np.allclose(picture[..., :3], np.tile(texels, (2, 2, 1)) / 255)
assert (picture[..., 3] == 4).all()
picture = draw(*inputs, "--sampler", "combined[1]=nearest,clamp")
assert np.allclose(picture[2:, 2:, :3], texels[1, 1] / 255)
assert np.allclose(draw(*inputs, size="2x2")[0, 0, :3], texels.mean((0, 1)) / 255, atol=0.01)
refused(*RUN, textured, "--image", "scale=@textured.frag", saying="cannot read it as a PNG")
refused(*RUN, textured, "--image", "sky=texels.png", saying="a Cube image cannot be 2x2x1")

# Storage images; the workgroups cover the one that is written.
storage = glsl(
    "flip.comp",
    """
layout(local_size_x = 1, local_size_y = 2) in;
layout(binding = 0, rgba8ui) uniform readonly uimage2D source;
layout(binding = 1, rg16f) uniform writeonly image2D target;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  imageStore(target, at, imageLoad(source, at.yx) / 2.0);
}
""",
)
picture = draw(storage, "--image", "source=texels.png", size="2x2")
assert picture.dtype == np.float16
assert np.array_equal(picture, texels.transpose(1, 0, 2)[..., :2] / 2)
