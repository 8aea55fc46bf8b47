"""Takes many programs at a time through the tools on PATH."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .interpreter import Interpreter, Print
from .program import BUFFER_WORDS, SOURCE

TIMEOUT_SECONDS = 300
PRINTF_ENVIRONMENT = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_PRINTF_ENABLE": "1",
    "VK_LAYER_PRINTF_TO_STDOUT": "1",
    "VK_LAYER_PRINTF_BUFFER_SIZE": "1048576",
    "VK_LAYER_REPORT_FLAGS": "error",
}
REPORT_BINDING = "--report-binding=0:2"
"""Where `interpret` binds the report buffer."""


class ToolError(Exception):
    """A tool refused its input, crashed or hung."""


@dataclass
class Run:
    dst: list[int]
    word0: int
    """The first word of the report buffer."""
    output: str
    """What DebugPrintf wrote."""
    report: dict[str, Any] = field(default_factory=dict)
    """The decoded report buffer. The interpreter leaves it empty."""


def execute(*command: str | Path) -> None:
    line = [str(word) for word in command]
    try:
        subprocess.run(line, check=True, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.SubprocessError as error:
        errors = getattr(error, "stderr", None) or b""
        raise ToolError(f"{error}\n{errors.decode(errors='replace')}") from None


def compile_all(sources: list[Path], folder: Path, flags: list[str]) -> dict[Path, ToolError]:
    """Compiles each NAME.EXT to folder/NAME.spv, and returns the failures."""
    folder.mkdir(parents=True, exist_ok=True)
    output = folder if len(sources) > 1 else folder / f"{sources[0].stem}.spv"
    try:
        execute("shader-compile", *sources, "-o", output, *flags)
    except ToolError as error:
        if len(sources) == 1:
            return {sources[0]: error}
        half = len(sources) // 2
        failures = compile_all(sources[:half], folder, flags)
        # If each half compiles, the fault lies in compiling them together.
        return (failures | compile_all(sources[half:], folder, flags)) or {sources[0]: error}
    return {}


def optimize(binary: Path) -> Path:
    optimized = binary.with_name(f"{binary.stem}-optimized.spv")
    execute("spirv-opt", "-O", "--target-env=vulkan1.2", binary, "-o", optimized)
    return optimized


def validate_with_newest(binary: Path) -> None:
    """shader-compile has already run the spirv-val that it was built with."""
    validator = os.environ.get("SHADER_NEWEST_SPIRV_VAL", "spirv-val")
    execute(validator, "--target-env", "vulkan1.2", binary)


def run_all(jobs: list[tuple[Path, int]], printf: bool) -> list[Run | ToolError]:
    """Runs each binary on Vulkan, with its number of workgroups."""
    runs: list[Run | ToolError] = []
    while len(runs) < len(jobs):
        with subprocess.Popen(
            ["run-binaries"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | (PRINTF_ENVIRONMENT if printf else {}),
        ) as process:
            lines = "".join(f"{groups} {binary}\n" for binary, groups in jobs[len(runs) :])
            try:
                output = process.communicate(lines, TIMEOUT_SECONDS)[0]
            except subprocess.TimeoutExpired:
                process.kill()
                output = process.communicate()[0]
        *answers, rest = output.split("\nEND\n")
        for answer in answers:
            printed, _, text = answer.rpartition("\nRESULT\n")
            runs.append(Run(output=printed, **json.loads(text)))
        if process.returncode:
            if len(runs) == len(jobs):
                runs.pop()
            runs.append(ToolError(f"run-binaries ended with {process.returncode}\n{rest}"))
    return runs


def _render(call: Print) -> str:
    values = iter(call.values)

    def convert(match: re.Match[str]) -> str:
        if match[1] == "%":
            return "%"
        value: int = next(values)
        return f"%{match[1]}" % (value - (value >> 31 << 32) if match[1] in "di" else value)

    return re.sub(r"%(.)", convert, call.format)


def interpret(interpreter: Interpreter, groups: int, seed: int, report_words: int = 4096) -> Run:
    buffers = {(0, 0): SOURCE, (0, 1): [0] * BUFFER_WORDS, (0, 2): [0] * report_words}
    result = interpreter.run(buffers, groups, seed)
    output = "\n".join(map(_render, result.prints))
    return Run(result.buffers[0, 1], result.buffers[0, 2][0], output)
