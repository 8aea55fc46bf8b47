# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Reports of binaries that have no names, no lines, or no source file beside them."""

import json
import re
from pathlib import Path

from support.hosts import glsl, tool

SOURCE = """layout(set = 1, binding = 2) buffer Grid { uint count[]; } grid;
shared uint tile[4];
void main() {
  if (grid.count[0] == 0)
    grid.count[7] = 1; // é
  else
    tile[grid.count[0]] = 1;
}
"""


def run(binary, first=0, *flags):
    return tool("shader-run", binary, f"--buffer=1:2={first},0", *flags, status=2)


def hashed(path):
    value = 0xCBF29CE484222325
    for byte in Path(path).read_bytes():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


named = glsl("a.comp", SOURCE)
assert "index 7 is out of bounds for `grid.count` (set 1, binding 2) of length 2" in run(named)
assert "index 9 is out of bounds for `tile` of length 4" in run(named, 9)

tool("spirv-opt", "--strip-debug", named, "-o", "bare.spv")
assert "for an array (storage class Workgroup) of length 4" in run("bare.spv", 9)
text = run("bare.spv", 0, "--save-report=dump", "--sites=bare.sites")
assert "index 7 is out of bounds for an array (set 1, binding 2) of length 2" in text

# The lines are those that spirv-dis shows for the program's own binary.
shown = text.partition(f"  in shader {hashed('bare.spv')}\n")[2].splitlines()
assert [line[:4] for line in shown] == ["    "] * 3 + ["  > ", "    "], text
assert re.fullmatch(r"  > OpStore %\d+ %uint_1", shown[3]) and "%int_7" in shown[2]
assert "\n".join(line[4:] for line in shown) in tool("spirv-dis", "--no-indent", "bare.spv")

# All that fits in the first version of the format.
assert Path("bare.sites").read_text().splitlines()[1].startswith("ShaderDialect.sites 1 ")
assert tool("shader-report", "bare.sites", "dump", status=2) in text
(finding,) = json.loads(tool("shader-report", "--json", "bare.sites", "dump", status=2))["aborts"]
assert [finding[key] for key in ("kind", "shader", "instruction")] == [
    "bounds",
    hashed("bare.spv"),
    shown[3][4:],
]

assert "  in shader 00000000000abc12\n" in run("bare.spv", 0, "--shader-hash=abc12")
# Without the hash, the rest stays.
for flag in "--shader-hash=0", "--path-prefix-map=x=y":
    assert run("bare.spv", 0, flag) == re.sub("  in shader .*\n", "", text)
tool("shader-compile", "bare.spv", "--emit=shader", "-o", "bare.mlir")
assert run("bare.mlir") == text

# A workgroup variable has no binding, and no line of its own even where the code has lines.
SHARED = """layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { uint result; };
shared uint late;
void main() {
  if (gl_LocalInvocationIndex == 0) result = late; else late = 1;
}
"""
shared = glsl("shared.comp", SHARED)
tool("spirv-opt", "--strip-debug", shared, "-o", "nameless.spv")


def check(binary, kind):
    return tool("shader-run", binary, "--buffer=0:0=0", f"--check={kind}", status=2)


assert check(shared, "uninit").endswith("note: `late` is declared outside any function\n")
assert "note:" not in check("nameless.spv", "uninit")
assert "data race on a variable (storage class Workgroup):" in check("nameless.spv", "race")

# Embedded source comes before the file, which has changed. For Vulkan 1.0 glslang puts lines of
# its own ahead of the text, and a long text takes several instructions.
LONG = "// " + "padding " * 10 + "\n"
for flags, prefix, number in [
    (["-g", "--target-env", "vulkan1.0"], "", 6),
    (["-gVS", "--target-env", "vulkan1.2"], LONG * 4000, 4006),
    (["-g", "--target-env", "vulkan1.2"], LONG * 4000 + "#line 1\r\n", 5),
]:
    Path("b.comp").write_text("#version 460\n" + prefix + SOURCE)
    tool("glslang", "-V", *flags, Path("b.comp").absolute(), "-o", "b.spv")
    Path("b.comp").write_text("something else entirely\n" * 5000)
    text = run("b.spv", 0, f"--path-prefix-map={Path.cwd()}=.")
    assert f" {number} |     grid.count[7] = 1; // é\n" in text and "in shader" not in text, text
