# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""An abort ahead of a barrier, where workgroup memory has a layout or is full."""

import json
import sys
from pathlib import Path

from support.aborting import build, check, check_both
from support.hosts import glsl, tool
from support.program import SOURCE

LIMIT = "--workgroup-memory-limit=32768"
WARNING = "will pass its barriers without effect"
MIRROR = "tile[a[i]] = T(i + 1); barrier(); d[i] = uint(tile[3 - i]);"


def shader(name, memory, body=MIRROR, element="uint"):
    return glsl(
        f"{name}.comp",
        f"""#extension GL_EXT_shared_memory_block : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer A {{ uint a[]; }};
        layout(binding = 1) buffer D {{ uint d[]; }};
        #define i gl_LocalInvocationIndex
        #define T {element}
        {memory}
        void main() {{ {body} }}""",
    )


def run(source, table, expected, aborts, *flags):
    return check_both(source, {"A": table, "D": [9] * 4}, {"D": expected}, aborts, *flags)


def measure(source, *flags):
    build(source, ["--reflect=out.json", *flags])
    return json.loads(Path("out.json").read_text())["entryPoints"][0]["workgroupMemoryBytes"]


def stops(source, *flags):
    """The whole workgroup stops at the barrier, without a warning."""
    assert WARNING not in run(source, [0, 1, 2, 3], [4, 3, 2, 1], 0, *flags)
    run(source, [0, 1, 2, 9999], [9] * 4, 1, *flags)


# Our words lie past the larger of two blocks, and leave its last word alone.
one = shader("one", "shared Tile { uint tile[4]; };")
two = shader(
    "two",
    "shared Tile { uint tile[4]; }; shared Wide { layout(offset = 16) uvec4 wide[2]; };",
    f"if (i == 0) wide[1].w = 7; {MIRROR} d[i] += wide[1].w - 7;",
)
for source, size in [(one, 16), (two, 48)]:
    stops(source)
    assert measure(source) == size + 32

# The host may fill the memory, so nothing is added to it.
SIZED = "layout(constant_id = 0) const uint n = 4;"
block = shader("block", SIZED + "shared Tile { uint tile[n]; };")
stops(block, "--set=n=16")
assert measure(block) == 16
stops(shader("sized", SIZED + "shared T tile[n];", element="float"), "--set=n=8192", LIMIT)

fits = shader("fits", "shared uint tile[8184];")
stops(fits, LIMIT)
assert measure(fits, LIMIT) == 32768

# Invocation 3 fails, and the others go on. Its element keeps what was there.
PASSES = f"tile[i] = T(0); barrier(); {MIRROR}"
for name, memory in [("full", "shared T tile[8185];"), ("laid", "shared B { T tile[8192]; };")]:
    source = shader(name, memory, PASSES)
    assert WARNING in run(source, [0, 1, 2, 3], [4, 3, 2, 1], 0, LIMIT)
    run(source, [0, 1, 2, 9999], [0, 3, 2, 9], 1, LIMIT)
    assert measure(source, LIMIT) <= 32768 < measure(source)

# The others tell it which way to go, through a cell that keeps its value.
STEERED = """tile[i] = T(10 * i + 10); barrier();
  uint rounds = a[i];
  for (uint k = 0; k < rounds; k++) { barrier(); tile[i] += T(1); }
  switch (rounds * 100) { case 300: barrier(); d[i] = uint(tile[0]); break; case 0: barrier(); }"""
for element, model in [("uint", ""), ("float", "\n#pragma use_vulkan_memory_model\n")]:
    source = shader(f"steered-{element}", model + "shared T tile[8192];", STEERED, element)
    run(source, [3, 3, 3, 3], [13] * 4, 0, LIMIT)
    run(source, [3, 3], [13, 13, 9, 9], 2, LIMIT)

# If all have failed, they do not run the loop that a bad value asks for.
spins = shader(
    "spins",
    "shared T tile[8192];",
    "tile[a[0]] = 1; for (uint k = 0; k != a[1]; k += 2) barrier();",
)
check(spins, {"A": [9999, 1], "D": [9] * 4}, {}, 4, LIMIT)

# lavapipe would not notice a barrier that some miss, or a race for the cell. The interpreter does.
source = glsl(
    "raced.comp",
    """layout(local_size_x = 4) in;
    layout(binding = 0) buffer S { uint src[]; };
    layout(binding = 1) buffer D { uint dst[]; };
    shared uint tile[4];
    void main() {
      uint i = gl_LocalInvocationIndex;
      tile[i] = i + 5;
      barrier();
      uint rounds = (src[i == 0 ? 999 : 1] & 3) + 2;
      for (uint k = 0; k < rounds; k++) { dst[i] += tile[0]; barrier(); }
    }""",
)
binary = build(source, ["--abort=report", "--report-binding=0:2", "--workgroup-memory-limit=16"])
total = 5 * ((SOURCE[1] & 3) + 2)
output = tool(sys.executable, "-m", "support.interpret", binary, "--schedules=5")
assert f"dst: 0 {total} {total} {total} 0" in output and "aborts: 1" in output, output
