# Many locals across many breaks would need a phi operand for each pair. The output stays linear,
# and the locals that are left in memory keep their values.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/benchmarks/scaling.py

import sys
from pathlib import Path

from support.hosts import tool

SRC = [(k * 2654435761 % 2**32) >> 7 & 0xFFFF for k in range(256)]


def across_breaks(lane, count):
    values, k = [SRC[lane] >> 5] * count, 0
    while True:
        values[k] += values[k - 1] + 5
        if values[k] > 60000:
            return sum(values)
        k = (k + 1) % count


def across_checks(lane, count):
    values = [SRC[lane] >> 5] * count
    for _ in range(lane):
        for k in range(count):
            values[k] += SRC[values[max(k - 1, 0)] & 255]
    return sum(values)


for shape, evaluate in ("breaks", across_breaks), ("checks", across_checks):
    sizes = []
    for count in 600, 150:
        text = tool(sys.executable, sys.argv[1], "--print", f"locals-across-{shape}", count)
        Path("in.mlir").write_text(text)
        tool("shader-compile", "in.mlir", "--abort=report", "--no-validate", "-o", "out.spv")
        sizes.append(Path("out.spv").stat().st_size)
    assert sizes[0] < 4.5 * sizes[1] and sizes[0] < 600 * 1000, sizes
    tool("spirv-val", "--target-env", "vulkan1.2", "out.spv")
    found = tool(sys.executable, "-m", "support.interpret", "--schedules", 1, "out.spv")
    assert "dst: " + " ".join(str(evaluate(lane, 150)) for lane in range(4)) + " " in found, found
