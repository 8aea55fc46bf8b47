# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What --check=barrier reports: the barrier, who reached it, and where the others went."""

import os

import numpy as np

from support.drawing import same
from support.findings import Finding, glsl, run
from support.hosts import tool

os.environ["GALLIVM_PERF"] = "nopt"
CHECK = ("--check=barrier", "--bounds=off")
START = (
    "layout(local_size_x = 4, local_size_y = 4) in; layout(binding = 0) buffer D { uint d[]; };"
    " uint L = gl_LocalInvocationIndex, G = gl_WorkGroupID.x;"
)


def compute(code, flags=CHECK, status=2, prefix=""):
    source = glsl("a.comp", f"{prefix}{START} {code}")
    return run([source], "--buffer=0:0=zeros:32", "--groups=2", flags=flags, status=status)


def expect(outcome, lines, count, other_line, other_invocation=None):
    assert outcome.findings == [Finding(lines, count, "barrier")], outcome.findings
    other = outcome.report["aborts"][0]["other"]
    assert other["frames"][0]["line"] == other_line, other
    assert other_invocation is None or other["invocation"] == other_invocation, other


# The workgroup stops at the barrier and keeps its earlier stores. The other workgroup finishes.
# With a limit of 8 bytes the count borrows the program's memory, and with a block it lies behind.
EARLY = """SHARED void main() { d[G * 16 + L] = 1; if (L == 0) t[G] = 1;
  if (G == 1 && L >= 6) return;
  barrier();
  d[G * 16 + L] = 1 + t[G]; }"""
BLOCKS = "#extension GL_EXT_shared_memory_block : require\n#line 1\n"
for shared, flags in [
    ("shared uint t[2];", CHECK),
    ("shared uint t[2];", ("--check=barrier",)),
    ("shared uint t[2];", (*CHECK, "--workgroup-memory-limit=8")),
    ("shared T { uint t[2]; };", CHECK),
]:
    outcome = compute(EARLY.replace("SHARED", shared), flags, prefix=BLOCKS)
    expect(outcome, (3,), 6, 2, [6, 1, 0])
    assert outcome.buffers["D"] == [2] * 16 + [1] * 16, outcome.buffers

# Different barriers; one barrier through different calls; and in different iterations.
arms = "void main() { if (L < 4) {\n barrier(); } else {\n d[L] = 1; barrier(); } }"
expect(compute(arms), (2,), 8, 3)
calls = "void wait() { barrier(); }\nvoid main() { if (L < 4)\n wait(); else\n wait(); }"
expect(compute(calls), (1, 3), 8, 2)
rounds = "void main() { for (uint i = 0; i < 2; ++i) {\n if (i == L % 2) continue;\n barrier(); } }"
expect(compute(rounds), (3,), 16, 2)
trips = "void main() {\n for (uint i = L; i < 20; i += 16) {\n d[i] = 1;\n barrier(); } }"
expect(compute(trips), (4,), 8, 2)

# Invocations may part, as long as they reach no barrier meanwhile.
outcome = compute(
    """void main() { uint x = 0;
  for (uint i = 0; i <= L % 3; ++i) { x += 1; if (i == 0) barrier(); }
  if (L < 5) { x += 10; if (d[G * 16 + L] != 0) barrier(); }
  barrier();
  d[G * 16 + L] = x; }""",
    status=0,
)
assert outcome.buffers["D"] == [lane % 3 + 1 + 10 * (lane < 5) for lane in range(16)] * 2

# All leave by a uniform jump, just before a test on which they might part.
outcome = compute(
    """void main() { uint x = 0, lane = gl_LocalInvocationIndex;
  for (uint k = 0; k < 2; ++k) { uint i = 0;
    do { barrier(); if (gl_WorkGroupID.x == k) break; } while (++i < lane / 16 + 2);
    barrier(); x += (i + 1) << k; }
  d[G * 16 + L] = x; }""",
    status=0,
)
assert outcome.buffers["D"] == [7] * 16 + [5] * 16, outcome.buffers

# One that has aborted is not missed at the barrier.
aborts = "void main() { if (L != 3) barrier(); else\n d[99] = 1; d[L] = 1; }"
outcome = compute(aborts, ("--check=barrier", "--on-failure=abort"))
assert outcome.findings == [Finding((2,), 2)], outcome.findings
assert outcome.buffers["D"] == [0] * 32

# A task shader launches nothing, and a mesh shader draws nothing.
MESH = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 4) in; layout(binding = 0) readonly buffer N { uint n[]; };\n"
white = glsl("white.frag", "layout(location = 0) out vec4 color; void main() { color = vec4(1); }")
task = glsl(
    "b.task",
    MESH
    + """void main() { if (gl_LocalInvocationIndex >= n[0]) EmitMeshTasksEXT(0, 0, 0);
  barrier();
  EmitMeshTasksEXT(1, 1, 1); }""",
)
mesh = glsl(
    "b.mesh",
    MESH
    + """layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() { uint i = gl_LocalInvocationIndex % 3; SetMeshOutputsEXT(3, 1);
  gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
  gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
  if (gl_LocalInvocationIndex < n[1]) barrier(); }""",
)
for counts, findings, red in [
    ("4,4", [], 1),
    ("0,4", [], 0),
    ("3,4", [Finding((4,), 3, "barrier")], 0),
    ("4,1", [Finding((7,), 1, "barrier")], 0),
]:
    arguments = ["--size=2x2", "-o", "out.npy", f"--buffer=0:0={counts}"]
    outcome = run([task, mesh, white], *arguments, flags=CHECK, status=2 if findings else 0)
    assert outcome.findings == findings, outcome.findings
    same(np.load("out.npy")[..., 0], red)

control = glsl("c.tesc", "layout(vertices = 3) out; void main() { barrier(); }")
said = tool("shader-compile", control, "-o", "c.spv", *CHECK)
assert "remark: the barriers of 'main' are not checked" in said, said
