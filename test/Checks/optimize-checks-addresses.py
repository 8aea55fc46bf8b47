# Loads through device addresses are shared, and their loops are tested ahead or replayed. Every
# store and report must be as under -O0, and as Python says.
# RUN: rm -rf %t && mkdir %t && cd %t && env GALLIVM_PERF=nopt %python %s

import re
import subprocess
from pathlib import Path

from support.hosts import tool

HEAD = """#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 2) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Size { uint n; };
layout(buffer_reference, buffer_reference_align = 4) coherent buffer Flag { uint n; };
layout(push_constant) uniform Push { Size size; Words places, values; uint count; };
layout(binding = 0) buffer Out { uint sums[]; };
shared uint tile[2];
void main() {
  uint id = gl_LocalInvocationID.x, sum = 0;
"""


def execute(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=100)


def build(body):
    """Compiles a shader, and gives the text of the first counting loop in its optimized IR."""
    Path("a.comp").write_text(f"{HEAD}{body}\nsums[id] = sum;\n}}\n")
    tool("glslang", "-V", "-g", "--target-env", "vulkan1.2", "a.comp", "-o", "a.spv")
    flags = ["--check=address", "--abort=report", "--on-failure=continue", "--emit=scf"]
    main = tool("shader-compile", "a.spv", *flags).partition("func.func private @main_body")[2]
    loops = re.finditer(r"^( +)\S+ = scf.while.*?^\1}(?! do)", main, re.DOTALL | re.MULTILINE)
    return next(loop[0] for loop in loops if "arith.addi" in loop[0])


def run(sums, says="", *, size="&n", n=2, places="2,0,1,3", values="&v"):
    memory = [f"n={n}", f"p={places}", "v=1,10,100,1000"]
    pushed = [f"size={size}", "places=&p", f"values={values}", "count=4"]
    flags = [*(f"--memory={text}" for text in memory), *(f"--set={text}" for text in pushed)]
    for mode in ["continue", "abort"] if says else ["continue"]:
        command = [
            "shader-run",
            "a.spv",
            *flags,
            "--buffer=0:0=zeros:2",
            "--print=0:0",
            f"--on-failure={mode}",
        ]
        fast, plain = execute(*command), execute(*command, "-O0")
        assert (fast.stdout, fast.stderr) == (plain.stdout, plain.stderr), (command, fast, plain)
        assert says in fast.stderr and bool(fast.returncode) == bool(says), (command, fast)
        assert mode == "abort" or f"= {sums}" in fast.stdout, (command, fast)


# The size is loaded in the loop's condition, and again in its body.
assert "judge" not in build(
    "for (uint k = 0; k < size.n; k++)\n sum += values.at[id * size.n + k];"
)
run([11, 1100])
run([111, 1000], "at offset 16 of", n=3)
run([0, 0], "null pointer", size="0")

# A read-only size is the same for the whole workgroup, so a loop with a barrier is tested too.
assert "judge" not in build(
    "for (uint k = 0; k < size.n; k++) {\n tile[id] = values.at[id * size.n + k];\n"
    "barrier(); sum += tile[1 - id]; barrier(); }"
)
run([1100, 11])
run([1000, 111], "at offset 16 of", n=3)

# A write through another pointer changes the size, read-only or not.
build("if (id == 0) for (uint k = 0; k < size.n; k++) { sum += size.n; places.at[0] = 2; }")
run([7, 0], size="&p", places="5")
build(
    "if (id == 0) { sum = size.n; places.at[0] = 2; for (uint k = 0; k < count; k++) sum += size.n; }"
)
run([13, 0], size="&p", places="5")

# A coherent load stays in its loop.
assert "Aligned" in build("for (uint k = 0; k < Flag(size).n; k++) sum += k;")
assert "Aligned" not in build("for (uint k = 0; k < size.n; k++) sum += k;")

# A loop that does not run loads nothing, and so reports nothing.
build("for (uint k = 4; k < count; k++) sum += size.n;")
run([0, 0], size="0")

# An index from memory: the loop runs clamped. A negative one is good, though it fails the test.
assert "judge" not in build(
    "for (uint k = id; k < count; k++) {\n uint place = places.at[k];\n"
    "sum += values.at[int(place)]; }"
)
run([1111, 1011])
run([1110, 1010], "at offset 16 of", places="2,4,1,3")
run([1111, 1011], places="1,4294967295,0,2", values="&v+4")
run([112, 12], "at offset 12 of", places="2,0,1")
run([0, 0], "null pointer", values="0")

# A load that is checked for races stays, with that check.
build("for (uint k = 0; k < size.n; k++)\n sum += size.n;\nif (id == 0) places.at[0] = 1;")
memory = ["--memory=p=2", "--set=size=&p", "--set=places=&p", "--buffer=0:0=zeros:2"]
command = ["shader-run", "a.spv", *memory, "--check=race", "--on-failure=continue"]
fast, plain = execute(*command), execute(*command, "-O0")
assert "race" in fast.stderr and fast.stderr == plain.stderr, (fast, plain)
