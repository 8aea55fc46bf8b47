# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The runner enables what Vulkan's rules ask for, or refuses. The validation layer ends a run that
breaks one, so each that gives its values has kept them."""

import numpy as np

from support.hosts import assemble, glsl, refused, tool

COVER = "gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex >> 1) * 4 - 1, 0, 1);"
RED = glsl("red.frag", "layout(location = 0) out float red; void main() { red = 1; }")


def draw(*arguments):
    tool("shader-run", *arguments, "--size=2x2", "--clear=0,0,0,0", "-o", "drawn.npy")
    return np.load("drawn.npy").tolist()


# One stage's memory model changes the rules for the atomics of another's report.
model = glsl(
    "model.vert",
    f"""#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
void main() {{ {COVER} }}""",
)
checked = glsl(
    "checked.frag",
    """layout(binding = 0) readonly buffer D { float data[]; };
layout(location = 0) out float red;
void main() { red = data[int(gl_FragCoord.x)]; }""",
)
assert draw(model, checked, "--buffer", "D=3,4") == [[3, 4], [3, 4]]

# Promoted extensions, beside a feature of the version that took them in.
for target in ("vulkan1.0", "vulkan1.1", "vulkan1.2"):
    layered = glsl(
        "layer.vert",
        """#extension GL_ARB_shader_viewport_layer_array : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0, scalar) readonly buffer D { vec3 points[3]; } d[1];
void main() {
  gl_Position = vec4(d[nonuniformEXT(gl_DrawID)].points[gl_VertexIndex], 1);
  gl_Layer = 0;
}""",
        target,
    )
    assert draw(layered, RED, "--buffer", "d=-1,-1,0, 3,-1,0, -1,3,0") == [[1, 1], [1, 1]]
assert tool("shader-run", layered, "--buffer", "d=zeros", "--depth-test") == ""

# A point is one pixel unless the last stage before the fragments says otherwise.
POINT = "layout(location = 0) in vec2 p;\nvoid main() { gl_Position = vec4(p, 0, 1); %s }"
points = ["--vertex", "p=0.5,-0.5", "--topology=points"]
assert draw(glsl("bare.vert", POINT % ""), RED, *points) == [[0, 1], [0, 0]]
assert draw(glsl("wide.vert", POINT % "gl_PointSize = 4;"), RED, *points) == [[1, 1], [1, 1]]
failing = POINT % "float list[2] = {0, 0}; gl_Position.z = list[gl_VertexIndex];"
assert draw(glsl("checked.vert", failing), RED, *points) == [[0, 1], [0, 0]]
dots = glsl(
    "dots.geom",
    """layout(points) in;
layout(points, max_vertices = 1) out;
void main() { gl_Position = gl_in[0].gl_Position / gl_in[0].gl_PointSize; EmitVertex(); }""",
)
assert draw("wide.vert.spv", dots, RED, *points) == [[0, 1], [0, 0]]
mesh = glsl(
    "dot.mesh",
    """#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
void main() {
  SetMeshOutputsEXT(1, 1);
  gl_MeshVerticesEXT[0].gl_Position = vec4(0.5, -0.5, 0, 1);
  gl_PrimitivePointIndicesEXT[0] = 0;
}""",
)
assert draw(mesh, RED) == [[0, 1], [0, 0]]

# An output may have more components than the input that takes it.
four = glsl("four.vert", f"layout(location = 0) out vec4 v; void main() {{ {COVER} v = vec4(5); }}")
two = glsl(
    "two.frag",
    "layout(location = 0) flat in vec2 v; layout(location = 0) out float r; void main() { r = v.y; }",
)
assert draw(four, two) == [[5, 5], [5, 5]]

# lavapipe has subgroup operations in fragment shaders, but not in vertex shaders.
GROUP = "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
summed = glsl("sum.vert", GROUP + "void main() { gl_Position = vec4(subgroupAdd(1.0)); }")
refused("shader-run", summed, saying="VERTEX_BIT in the property subgroupSupportedStages")
most = glsl(
    "max.frag", GROUP + "layout(location = 0) out float r; void main() { r = subgroupMax(2.); }"
)
assert draw(most) == [[2, 2], [2, 2]]


def with_mode(mode):
    return assemble("mode.spv", f"OpCapability {mode}", f"OpExecutionMode %main {mode} 32")


tool("shader-run", with_mode("RoundingModeRTE"))
refused("shader-run", with_mode("DenormPreserve"), saying="property shaderDenormPreserveFloat32")
arm = assemble("arm.spv", 'OpCapability CoreBuiltinsARM\nOpExtension "SPV_ARM_core_builtins"')
refused("shader-run", arm, saying="VK_ARM_shader_core_builtins, the feature shaderCoreBuiltins")
other = assemble("other.spv", 'OpExtension "SPV_INTEL_subgroups"')
refused("shader-run", "--no-compile", other, saying="SPV_INTEL_subgroups (which this build's")

# The name that the compiler gives the report buffer means nothing.
named = glsl(
    "named.comp",
    """layout(binding = 0) buffer B { uint words[]; } shader_report;
void main() { shader_report.words[shader_report.words[0]] = 9; }""",
)
for mode in ("--no-compile", "--abort=report"):
    assert (
        tool("shader-run", named, mode, "--buffer=shader_report=1,2") == "shader_report = [1, 9]\n"
    )
assert "index 5 is out of bounds" in tool("shader-run", named, "--buffer=B=5,2", status=2)

# The compiler learns the device's workgroup memory, 32 KiB here, and adds nothing past it.
full = glsl(
    "full.comp",
    """layout(local_size_x = 4) in;
layout(binding = 0) buffer D { uint data[]; };
shared uint tile[8192];
void main() {
  uint i = gl_LocalInvocationID.x;
  tile[data[i]] = i;
  barrier();
  data[i] = tile[3 - i];
}""",
)
assert "D = [3, 2, 1, 0]" in tool("shader-run", full, "--buffer=D=0,1,2,3")
refused("shader-run", full, "--workgroup-memory-limit=65536", saying="device's limit of 32768")
