# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""An abort inside an interlock, ahead of a derivative in a mesh shader, and after a demotion."""

import re

from support.aborting import build
from support.drawing import draw, where
from support.hosts import glsl, tool

# The pixels of the last column fail inside the interlock, and would then never leave the loop.
interlock = glsl(
    "interlock.frag",
    """#extension GL_ARB_fragment_shader_interlock : require
    layout(pixel_interlock_ordered) in;
    layout(binding = 0) coherent buffer D { uint data[]; };
    layout(location = 0) out vec4 color;
    void main() {
      uint x = uint(gl_FragCoord.x);
      beginInvocationInterlockARB();
      data[x] += 1;
      for (uint k = 0; k < 3; k += 3 - x) data[x] += 10;
      endInvocationInterlockARB();
      color = vec4(1);
    }""",
)
for strategy, status in [("report", 2), ("exit", 0)]:
    flags = ["--buffer=D=zeros:3", "--print=D", f"--abort={strategy}"]
    picture, said = draw(interlock, *flags, size="4x1", status=status)
    assert where(picture, [1, 1, 1, 1]) == ["###."], picture
    assert "D = [11, 21, 31]" in said, said

    # lavapipe would not notice an interlock that is left open.
    text = tool("spirv-dis", build(interlock, [f"--abort={strategy}"]))
    inside = text[
        text.rindex("OpBeginInvocationInterlock") : text.rindex("OpEndInvocationInterlock")
    ]
    assert not re.search("OpReturn|OpKill|OpUnreachable|OpFunctionEnd", inside), inside

# The workgroup draws nothing, but the stores of the other invocations have their derivatives.
mesh = glsl(
    "quad.mesh",
    """#extension GL_EXT_mesh_shader : require
    #extension GL_KHR_compute_shader_derivatives : require
    layout(local_size_x = 4) in;
    layout(derivative_group_linearKHR) in;
    layout(triangles, max_vertices = 4, max_primitives = 1) out;
    layout(binding = 0) buffer D { float data[]; };
    void main() {
      uint i = gl_LocalInvocationIndex;
      SetMeshOutputsEXT(4, 1);
      gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
      if (i == 0) gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
      data[i] = dFdx(data[i] + 10 * i);
    }""",
    "vulkan1.3",
)
white = glsl("white.frag", "layout(location = 0) out vec4 c; void main() { c = vec4(1); }")
picture, said = draw(mesh, white, "--buffer=D=1,3,7,12", "--print=D", size="2x1")
assert where(picture, [1, 1, 1, 1]) == ["##"] and "D = [12, 12, 15, 15]" in said, said
picture, said = draw(mesh, white, "--buffer=D=1,3,7", "--print=D", size="2x1", status=2)
assert where(picture, [1, 1, 1, 1]) == [".."] and "D = [12, 12, 10]" in said, said

# The first column is demoted before its bad index, so only the last is reported.
demote = glsl(
    "demote.frag",
    """#extension GL_EXT_demote_to_helper_invocation : require
    layout(binding = 0) readonly buffer D { float data[]; };
    layout(location = 0) out vec4 color;
    void main() {
      int id = int(gl_FragCoord.x) - 1;
      if (id < 0) demote;
      color = vec4(data[id]);
    }""",
)
picture, said = draw(demote, "--buffer=D=1,1", size="4x1", status=2)
assert where(picture, [1, 1, 1, 1]) == [".##."], picture
assert "pixel (3, 0)" in said and "more" not in said, said
