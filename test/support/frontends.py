"""Turns the GLSL, HLSL and assembly of the import tests into binaries."""

import re
import shlex
from pathlib import Path

from . import tools


def build(source: Path, folder: Path) -> list[Path]:
    """One binary for each `TARGET: environment [flags]` line; by default one for Vulkan 1.2."""
    folder.mkdir(parents=True, exist_ok=True)
    binaries = []
    for index, line in enumerate(re.findall(r"TARGET: (.*)", source.read_text()) or ["vulkan1.2"]):
        binaries.append(folder / f"{source.name.replace('.', '-')}-{index}.spv")
        tool = ["spirv-as"] if source.suffix == ".spvasm" else ["glslang", "-V"]
        tools.execute(*tool, "--target-env", *shlex.split(line), source, "-o", binaries[-1])
    return binaries
