# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What --on-failure=continue does in the stages of a draw."""

import os

import numpy as np

from support.drawing import same
from support.findings import Finding, glsl, run

os.environ["GALLIVM_PERF"] = "nopt"
DRAW = ["--size=4x4", "-o", "out.npy"]
DATA = "layout(binding = 0) readonly buffer A { float a[]; };"
COLOR = "layout(location = 0) out vec4 color;"
CORNER = "vec4(vec2[](vec2(-1, -1), vec2(3, -1), vec2(-1, 3))[{}], 0, 1)".format


def draw(sources, *arguments):
    findings = run(sources, *DRAW, "--buffer=0:0=1,2", *arguments).findings
    return np.load("out.npy"), findings


# The vertex keeps its position, and the fragments their colors and derivatives. One that is
# discarded or demoted has reported by then; one that aborts reports nothing more.
vertex = glsl(
    "a.vert",
    f"{DATA} void main() {{ float z = a[gl_VertexIndex + 2]; gl_Position = {CORNER('gl_VertexIndex')} + z; }}",
)
for leave in ["discard", "demote"]:
    fragment = glsl(
        "a.frag",
        f"""#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_debug_printf : require
{DATA} {COLOR}
void finish(int y) {{ if (y == 3) {leave}; }}
void main() {{
  ivec2 p = ivec2(gl_FragCoord.xy);
  float v = a[p.x];
  color = vec4(v, dFdxFine(v + p.x), 0, 1);
  if (p == ivec2(2, 2)) {{ debugPrintfEXT("stop"); debugPrintfEXT("shaderdialect.abort"); }}
  finish(p.y);
  color.z = a[p.y];
}}""",
    )
    picture, findings = draw([vertex, fragment])
    same(picture[0], [[1, 2, 1, 1], [2, 2, 1, 1], [0, 1, 1, 1], [0, 1, 1, 1]])
    same(picture[2, 2:], [[0, 0, 0, 1], [0, 1, 0, 1]])
    same(picture[3], [0, 0, 0, 1])
    expected = [Finding((1,), 3), Finding((7,), 8), Finding((9,), 1, "assert"), Finding((11,), 3)]
    assert findings == expected, findings

# A sample through a bad descriptor is zero, and its neighbours' samples are untouched.
np.save("half.npy", np.full((2, 2, 4), 0.5, np.float32))
fragment = glsl(
    "b.frag",
    f"""#extension GL_EXT_nonuniform_qualifier : require
{DATA} {COLOR} layout(binding = 1) uniform sampler2D maps[1];
void main() {{ color = a[0] + texture(maps[nonuniformEXT(int(gl_FragCoord.x) & 1)], gl_FragCoord.xy); }}""",
)
picture, findings = draw([fragment], "--texture=maps=half.npy")
same(picture[..., 0], [1.5, 1, 1.5, 1])
assert findings == [Finding((3,), 8, "descriptor")], findings

# A task shader still launches its meshes, and a mesh shader draws within its limits.
white = glsl("white.frag", f"{COLOR} void main() {{ color = vec4(1); }}")
MESH = f"#extension GL_EXT_mesh_shader : require\n{DATA} layout(local_size_x = 4) in;\n"
task = glsl("c.task", MESH + "void main() { EmitMeshTasksEXT(1 + uint(a[2]), 1, 1); }")
mesh = glsl(
    "c.mesh",
    MESH
    + f"""layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() {{ uint i = gl_LocalInvocationIndex;
  SetMeshOutputsEXT(3, uint(a[1]));
  gl_MeshVerticesEXT[i].gl_Position = {CORNER("i % 3")};
  gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2); }}""",
)
picture, findings = draw([task, mesh, white])
same(picture, 1)
assert findings == [Finding((3,), 4), Finding((5,), 4), Finding((6,), 1)], findings

# Tessellation and geometry pass the triangle on.
control = glsl(
    "d.tesc",
    f"""{DATA} layout(vertices = 3) out;
void main() {{ gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position + a[2];
  barrier(); gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 1; }}""",
)
evaluation = glsl(
    "d.tese",
    f"""{DATA} layout(triangles) in;

void main() {{ gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord + a[2]; }}""",
)
geometry = glsl(
    "d.geom",
    f"""{DATA} layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
void main() {{
  for (int k = 0; k < 3; ++k) {{
    gl_Position = gl_in[k].gl_Position + a[k + 2]; EmitVertex(); }} }}""",
)
picture, findings = draw([vertex, control, evaluation, geometry, white])
same(picture, 1)
assert findings == [Finding((1,), 3), Finding((2,), 3), Finding((3,), 3), Finding((4,), 1)], (
    findings
)
