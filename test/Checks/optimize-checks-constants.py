"""Checks that the specialization constants settle, with constants that do and that do not."""

# RUN: %python %s %t

import struct
import sys
from pathlib import Path

from driver import Driver

from support import tools
from support.correct.rewrite import specialize

SOURCE = """#version 460
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint ROWS = 1;
layout(constant_id = 2) const uint TILE = 4096;
layout(constant_id = 3) const uint SUMS = 4096;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[TILE];
void main() {
  uint lane = gl_LocalInvocationID.x, sums[SUMS];
  for (uint row = 0; row < ROWS; row += gl_WorkGroupSize.x / 2) {
    tile[(row + lane / 2) * 3 + lane % 2] = data[row * 2 + lane];
    barrier();
  }
  for (int row = 0; row < ROWS; row++)
    sums[2 * row] = tile[3 * row + 1];
  data[lane] = sums[2 * (ROWS - 1)];
}
"""
LANES, ROWS, WORDS = 4, 6, 12

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
source, plain, checked = (folder / name for name in ("tiles.comp", "plain.spv", "checked.spv"))
source.write_text(SOURCE)


def run(driver, tile, sums):
    """The first word of the result, and the messages."""
    values = {0: LANES, 1: ROWS, 2: tile, 3: sums}
    driver.shader("tiles", specialize(checked.read_bytes(), values))
    driver.buffer("data", 4 * WORDS, struct.pack(f"{WORDS}I", *range(100, 100 + WORDS)), "host")
    driver.buffer("report", 4096, bytes(4096), "host")
    driver.dispatch("tiles", 1, ["data"], "report")
    driver.submit()
    messages = [record["message"] for record in driver.report("report", "tiles")["aborts"]]
    return struct.unpack_from("I", driver.read("data"))[0], messages


def count_comparisons(tile, sums):
    """Of the indices into `sums`, once the constants are folded as a driver folds them."""
    folded = folder / "folded.spv"
    folded.write_bytes(specialize(checked.read_bytes(), {0: LANES, 1: ROWS, 2: tile, 3: sums}))
    passes = ["--freeze-spec-const", "--fold-spec-const-op-composite", "-O"]
    tools.execute("spirv-opt", *passes, folded, "-o", folded)
    tools.execute("spirv-dis", folded, "-o", folder / "folded.txt")
    lines = (folder / "folded.txt").read_text().splitlines()
    return sum("Than" in line and "%SUMS" in line for line in lines)


# Vulkan 1.3 states the workgroup's size in another way.
for version in ("vulkan1.2", "vulkan1.3"):
    tools.execute("glslang", "-V", "-g", "--target-env", version, source, "-o", plain)
    tools.execute("shader-compile", plain, "--abort=report", "-o", checked)
    assert count_comparisons(17, 11) == 0
    assert count_comparisons(17, 10) > 0
    with Driver("dispatch-driver") as driver:
        assert run(driver, 17, 11) == (111, [])
        assert run(driver, 16, 11) == (100, ["index 16 is out of bounds for `tile` of length 16"])
        assert run(driver, 17, 10) == (100, ["index 10 is out of bounds for `sums` of length 10"])
