# Races in task and mesh shaders, and the remarks on what is not judged.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from support import findings
from support.hosts import tool

HEAD = """#extension GL_EXT_mesh_shader : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Out { uint dst[]; };
shared uint tile[16];
#define l gl_LocalInvocationIndex
"""
TASK = """void main() {
  tile[l] = l;
  %s
  dst[l] = tile[15 - l];
  EmitMeshTasksEXT(1, 1, 1);
}"""
# The mesh workgroups of both tasks have the id 0.
MESH = """layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() {
  SetMeshOutputsEXT(0, 0);
  tile[l * 3 %% 16] = l;
  %s
  if (tile[l] == 16) dst[0] = 1;
  barrier();
  tile[(l + dst[99]) %% 16] = l;
}"""
FRAGMENT = findings.glsl("a.frag", "layout(location = 0) out vec4 c; void main() { c = vec4(1); }")


def find(task, mesh, groups, status):
    stages = [
        findings.glsl("a.task", HEAD + TASK % task),
        findings.glsl("a.mesh", HEAD + MESH % mesh),
    ]
    flags = ("--check=race", "--table-binding=0:8")
    outcome = findings.run([*stages, FRAGMENT], f"--groups={groups}", flags=flags, status=status)
    return outcome.report["aborts"]


assert not find("barrier();", "barrier();", 1, 0)
races = find("", "", 1, 2)
assert {each["stage"] for each in races} == {"task", "mesh"}, races
assert all(
    "`tile[" in each["message"] and "(local invocations " in each["message"] for each in races
)
[race] = find("barrier();", "barrier();", 2, 0)
assert (race["stage"], race["severity"]) == ("task", "warning"), race
assert race["invocation"][0] + race["other"]["invocation"][0] == 1, race

# Without lines, the other access is shown as its instruction.
findings.glsl(
    "bare.comp", HEAD.partition("\n")[2] + "void main() { tile[l] = l; dst[l] = tile[15 - l]; }"
)
tool("glslang", "-V", "--target-env", "vulkan1.2", "bare.comp", "-o", "bare.spv")
output = tool("shader-run", "bare.spv", "--check=race", "--on-failure=continue", status=2)
assert "note: the other access is this write (`OpStore %" in output, output


def remarks(name, source):
    return tool("shader-compile", findings.glsl(name, source), "--check=race", "-o", "out.spv")


assert "'main' is not checked for races: only compute" in remarks(
    "b.frag", "layout(binding = 0) buffer B { uint word; }; void main() { word = 1; }"
)
assert "2 accesses are not checked for races: coherent" in remarks(
    "b.comp", "layout(binding = 0) coherent buffer B { uint word; }; void main() { word += 1; }"
)
assert "1 access is not checked for races with those that atomics may order" in remarks(
    "c.comp",
    """layout(binding = 0) buffer B { uint flag; uint words[]; };
    void main() {
      words[gl_WorkGroupID.x] = 1;
      memoryBarrierBuffer();
      if (atomicAdd(flag, 1) == 7) atomicAdd(flag, words[0]);
    }""",
)
