# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Mesh outputs against the counts that were set, and tessellation inputs against the patch."""

import numpy as np

from support.findings import glsl
from support.hosts import tool
from support.marked import Marked

FRAGMENT = glsl("white.frag", "layout(location = 0) out vec4 c; void main() { c = vec4(1); }")
DRAW = ["--check=bounds", "--size=2x2", "--save=c=c.npy"]
MESH = """#extension GL_EXT_mesh_shader : require
layout(local_size_x = 4) in;
layout(triangles, max_vertices = 8, max_primitives = 8) out;
layout(push_constant) uniform P { uint d, more; };
layout(location = 0) perprimitiveEXT out vec4 tint[];
layout(location = 1) out vec2 uv[];
void paint(uint k) {
  tint[k] = vec4(1); // error: index 2 is out of bounds for `tint` of length 2, the count of primitives that was set
}
void main() {
  uint i = gl_LocalInvocationIndex;
  SetMeshOutputsEXT(3 + more, 2);
  if (i < 3) gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
  if (i == 0) gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
  if (i == 0) uv[2 + d] = vec2(0); // error: index 3 is out of bounds for `uv` of length 3, the count of vertices that was set
  if (i == 1) paint(1 + d);
  if (i == 2) gl_PrimitiveTriangleIndicesEXT[1] = uvec3(0, 2 + d, 1); // error: vertex number 3 is out of bounds for a mesh whose count of vertices was set to 3
  if (i == 3) gl_MeshPrimitivesEXT[1 + d].gl_PrimitiveID = 0; // error: index 2 is out of bounds for `gl_MeshPrimitivesEXT` of length 2, the count of primitives that was set
}
"""


def is_drawn() -> bool:
    return bool(np.load("c.npy")[0, 0, 0])


mesh = Marked("a.mesh", MESH, FRAGMENT)
mesh.passes(*DRAW)
assert is_drawn()
for mode, draws in [("abort", False), ("continue", True)]:
    mesh.run(*DRAW, "--set=d=1", f"--on-failure={mode}", marks=mesh.marks)
    assert is_drawn() == draws, mode
mesh.run(*DRAW, "--set=d=1", "--bounds=clamp", marks=[])
assert is_drawn()

early = MESH.replace("  SetMesh", "  if (d == 0) uv[0] = vec2(0); SetMesh")
output = tool("shader-run", glsl("b.mesh", early), FRAGMENT, *DRAW, status=2)
assert "index 0 is out of bounds for `uv` of length 0" in output, output

# Only the first invocation's counts are taken, so another's smaller ones prove nothing.
first = glsl("b.mesh", MESH.replace("3 + more, 2", "i == 0 ? 3 : 0, i == 0 ? 2 : 0"))
text = tool("shader-compile", first, "--check=bounds", "--abort=report", "-o", "out.spv")
assert "may set different counts" in text, text
assert "error" not in tool("shader-run", first, FRAGMENT, *DRAW)

VERTEX = glsl(
    "a.vert",
    "layout(location = 0) out vec2 at; void main() { int i = gl_VertexIndex;"
    "at = vec2(i == 1 ? 3 : -1, i == 2 ? 3 : -1); gl_Position = vec4(0); }",
)
CONTROL = """layout(vertices = 4) out;
layout(push_constant) uniform P { int c, e; };
layout(location = 0) in vec2 at[];
layout(location = 0) out vec2 corner[];
layout(location = 1) patch out float weights[6];
void main() {
  for (int k = 0; k < 4; ++k) gl_TessLevelOuter[k] = gl_TessLevelInner[k / 2] = 1;
  weights[5] = 1;
  corner[gl_InvocationID] = at[min(gl_InvocationID, 2 + c)]; // error: index 3 is out of bounds for `at` of length 3, the size of the patch
}
"""
EVALUATION = """layout(triangles) in;
layout(push_constant) uniform P { int c, e; };
layout(location = 0) in vec2 corner[];
layout(location = 1) patch in float weights[6];
void main() {
  vec2 unused = corner[3 + e]; // error: index 4 is out of bounds for `corner` of length 4, the size of the patch
  vec3 w = gl_TessCoord * weights[5 + 0 * e];
  gl_Position = vec4(w.x * corner[0] + w.y * corner[1] + w.z * corner[2], 0, 1);
}
"""
control = Marked("a.tesc", CONTROL, VERTEX, glsl("a.tese", EVALUATION), FRAGMENT)
control.passes(*DRAW)
assert is_drawn()
control.fails(*DRAW, "--set=c=1")
Marked("a.tese", EVALUATION, VERTEX, "a.tesc.spv", FRAGMENT).fails(*DRAW, "--set=e=1")
assert is_drawn()
