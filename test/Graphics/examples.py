# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""Draws each example as its header says, and compares the PNG with NumPy's picture."""

import re
import sys
from pathlib import Path

from support import pictures
from support.hosts import tool

ROOT = Path(sys.argv[1])


def run(name, *flags, status=0):
    source = ROOT / "examples" / f"{name}.mlir"
    return tool("shader-run", source, "--size", "256x256", "-o", "out.png", *flags, status=status)


def differs(*arguments):
    try:
        pictures.check(*arguments)
    except AssertionError:
        return True
    return False


for name in ("quadrants", "triangle", "mesh"):
    assert run(name) == ""
    pictures.check(name, "out.png")
assert differs("triangle", "out.png")

report = run("fragment-abort", status=2)
pictures.check("fragment-abort", "out.png")
rings = pictures.rings(256, 256)
index, x, y, more = map(
    int,
    re.search(
        r"index (\d) is out of bounds for dimension 0 of `palette` of length 4"
        r".*at ring_color .*at main .*pixel \((\d+), (\d+)\); (\d+) more",
        report,
        re.DOTALL,
    ).groups(),
)
assert int(rings[y, x]) == index and more + 1 == (rings >= 4).sum(), report
run("fragment-abort", "--mark-aborts", status=2)
pictures.check("fragment-abort-marked", "out.png")

tool(sys.executable, ROOT / "examples" / "make_model.py", "knot")
data = [f"--vertex={name}=knot/{name}.npy" for name in ("position", "normal", "uv")]
data += ["--indices=knot/indices.npy", "--texture=albedo=knot/albedo.png"]
data += ["--set=scene=knot/scene.npy"]
assert run("model", *data, "--depth-test") == ""
pictures.check("model", "out.png", "knot")
run("model", *data)
assert differs("model", "out.png", "knot"), "the knot needs its depth test"
pictures.check("model", ROOT / "docs" / "images" / "model.png", "knot")
