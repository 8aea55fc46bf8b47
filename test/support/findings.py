"""Runs a shader that goes on after failures, in the current folder, and lists its findings."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from .hosts import tool


class Finding(NamedTuple):
    lines: tuple[int, ...]
    """Of the site, then of the calls that lead to it."""
    invocations: int
    kind: str = "bounds"
    severity: str = "error"


class Outcome(NamedTuple):
    buffers: dict[str, list[float]]
    findings: list[Finding]
    """Sorted."""
    report: dict[str, Any]


def glsl(name: str, source: str) -> str:
    """Builds `source` with lines that count from 1, for the stage that `name` ends in."""
    Path(name).write_text(f"#version 460\n#line 1\n{source}")
    tool("glslang", "-V", "-g", "--target-env", "vulkan1.2", name, "-o", f"{name}.spv")
    return f"{name}.spv"


def run(
    sources: list[str], *arguments: str, flags: tuple[str, ...] = (), status: int = 2
) -> Outcome:
    """`flags` go to the compiler, and `arguments` to the run."""
    binaries = [f"{source}.out.spv" for source in sources]
    fixed = ["--abort=report", "--on-failure=continue", "--report-binding=0:9"]
    for source, binary in zip(sources, binaries, strict=True):
        tool("shader-compile", source, "-o", binary, *fixed, *flags)
        tool(os.environ["SHADER_NEWEST_SPIRV_VAL"], "--target-env", "vulkan1.2", binary)
    output = tool(
        "shader-run", "--no-compile", *binaries, *arguments, "--save-report=dump", status=status
    )
    printed = re.findall(r"^(\w+) = (\[.*\])$", output, re.MULTILINE)
    report = json.loads(tool("shader-report", "--json", *binaries, "dump", status=status))
    findings = [
        Finding(
            tuple(frame["line"] for frame in each["frames"]),
            each["count"],
            each["kind"],
            each["severity"],
        )
        for each in report["aborts"]
    ]
    return Outcome({name: json.loads(text) for name, text in printed}, sorted(findings), report)
