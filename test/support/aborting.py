"""Runs a compute shader that may abort, in the current folder."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from .hosts import tool

Buffers = dict[str, list[float]]


def check(source: str, buffers: Buffers, expected: Buffers, aborts: int, *flags: str) -> str:
    """Runs under `report`, compares buffers and the count of aborts, and returns the output."""
    fills = [f"--buffer={name}={','.join(map(str, values))}" for name, values in buffers.items()]
    silent = any(flag in ("--abort=exit", "--abort=assume", "--abort=printf") for flag in flags)
    output = tool("shader-run", source, *fills, *flags, status=2 if aborts and not silent else 0)
    printed = dict(re.findall(r"^(\w+) = (\[.*\])$", output, re.MULTILINE))
    for name, values in expected.items():
        assert json.loads(printed[name]) == values, f"{source} {flags}: not {values}\n{output}"
    if not silent:
        more = re.findall(r"(\d+) more invocations? failed", output)
        assert output.count("error: ") + sum(map(int, more)) == aborts, f"{source}\n{output}"
    return output


def check_both(source: str, buffers: Buffers, expected: Buffers, aborts: int, *flags: str) -> str:
    """The same, and again under `exit` with every check left in its place."""
    check(source, buffers, expected, aborts, "--abort=exit", "-O0", *flags)
    return check(source, buffers, expected, aborts, *flags)


def build(source: str, flags: Sequence[str] = (), target: str = "vulkan1.2") -> Path:
    """Compiles, checks the binary with the newest spirv-val too, and returns its path."""
    binary = Path(f"{source}.out.spv")
    tool("shader-compile", source, "-o", binary, *flags)
    tool(os.environ["SHADER_NEWEST_SPIRV_VAL"], "--target-env", target, binary)
    return binary
