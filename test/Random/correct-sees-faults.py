"""The comparison of correct programs fails on each kind of fault that it looks for."""

# RUN: %python %s

import subprocess
import tempfile
from pathlib import Path

from driver import Driver

from support.correct.compare import REPORT_BINDING, MismatchError, compare
from support.correct.glslang import compile_glsl
from support.correct.model import Inputs, Program

SOURCE = """#version 450
layout(local_size_x = 8) in;
layout(constant_id = 3) const uint STEP = 1;
layout(push_constant) uniform Push { uint has_extra; };
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1) buffer Extra { uint extra[]; };
void main() {
  uint id = gl_LocalInvocationIndex;
  results[id] = id * STEP;
  if (has_extra != 0) results[id] += extra[0];
  // MORE
}
"""
INPUTS = [
    Inputs([1], {"results": [0] * 8, "extra": [5]}),
    Inputs([0], {"results": [0] * 8, "extra": [5]}, unbound={"extra"}),
]
PROGRAM = Program(SOURCE, 2, 1, {3: 7}, ["results", "extra"], INPUTS, set())


def with_more(statement):
    return compile_glsl(SOURCE.replace("// MORE", statement), PROGRAM.vulkan_minor)


def verdict(ours, untouched=None):
    try:
        compare(driver, PROGRAM, untouched or with_more(""), {"ours": ours})
    except MismatchError as error:
        return str(error)
    return "agrees"


def expect(actual, wanted):
    assert actual.startswith(wanted), actual


with Driver("dispatch-driver") as driver, tempfile.TemporaryDirectory() as folder:
    expect(verdict(with_more("")), "agrees")

    # A compiler that took the constant's default for its value.
    frozen = compile_glsl(SOURCE.replace("id * STEP", "id"), PROGRAM.vulkan_minor)
    expect(
        verdict(frozen), "wrong result: ours, with push constants [1], gives results[1] = 6, not 12"
    )

    # None of these changes a result.
    for use in [
        "uint x = extra[0];",
        "int x = extra.length();",
        "atomicOr(extra[0], 0);",
        "extra[0] = 5;",
    ]:
        expect(
            verdict(with_more(use)),
            "unbound descriptor: ours, with push constants [0], uses `extra` 8 times",
        )
    careless = with_more("uint x = extra[0];")
    expect(verdict(careless, untouched=careless), "unbound descriptor: untouched")

    path = Path(folder) / "fails.spv"
    path.write_bytes(with_more("results[id + 8] = 1;"))
    command = ["shader-compile", path, "--abort=report", REPORT_BINDING, "-o", "-"]
    expect(verdict(subprocess.check_output(command)), "report: ours")
