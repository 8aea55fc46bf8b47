"""Runs hand-written graphics shaders in the current folder."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .hosts import tool
from .pictures import Array

PRELUDE = """
!v2 = vector<2xf32>
!v3 = vector<3xf32>
!v4 = vector<4xf32>
!out = memref<vector<4xf32>>
!tex = !shader.sampled_image<2d, f32>
"""
PAINT = """
shader.entry fragment @paint(%tint: !v4 input(0), %color: !out output(0)) {
  memref.store %tint, %color[] : !out
  shader.return
}
"""


def write(name: str, *parts: str) -> Path:
    """Saves a program, after a few type aliases."""
    path = Path(f"{name}.mlir")
    path.write_text(PRELUDE + "".join(parts))
    return path


def build(source: Path, *flags: str) -> Path:
    """Compiles, checks the binary with the newest spirv-val too, and returns its path."""
    binary = source.with_suffix(".spv")
    tool("shader-compile", source, "-o", binary, *flags)
    validator = os.environ["SHADER_NEWEST_SPIRV_VAL"]
    tool(validator, "--target-env", "vulkan1.2", "--scalar-block-layout", binary)
    return binary


def draw(*arguments: str | Path, size: str = "4x4", status: int = 0) -> tuple[Array, str]:
    """Returns the first attachment and what shader-run printed."""
    output = tool("shader-run", *arguments, "--size", size, "-o", "out.npy", status=status)
    return np.load("out.npy"), output


def render(source: Path, *arguments: str, size: str = "4x4") -> Array:
    """Draws a program that must run without a word."""
    picture, output = draw(build(source), "--no-compile", *arguments, size=size)
    assert output == "", output
    return picture


def where(picture: Array, color: ArrayLike) -> list[str]:
    """A row of text for each row of pixels, with # where it has `color`."""
    return ["".join(".#"[np.allclose(pixel, color, atol=1e-5)] for pixel in row) for row in picture]


def same(actual: Array, expected: ArrayLike) -> None:
    np.testing.assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), atol=1e-5)
