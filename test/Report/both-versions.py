# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A shader that aborts and one that goes on share a report buffer, in either order."""

import json
import os

from support.findings import glsl
from support.hosts import tool

os.environ["GALLIVM_PERF"] = "nopt"
source = glsl(
    "a.comp",
    """layout(local_size_x = 3) in; layout(binding = 0) buffer A { uint a[]; };
void main() { a[1000] = 1;
              a[2000] = 2; }""",
)
for mode in ["abort", "continue"]:
    tool("shader-compile", source, "-o", mode, "--abort=report", f"--on-failure={mode}")


def run(words, *order):
    tool("test-host", 4 * words, 1, 1, "dump", *order)
    report = json.loads(tool("shader-report", "--json", *order, "dump", status=2))
    assert report["abortCount"] == 6
    return [(a["stopped"], a["count"]) for a in report["aborts"]], report["unrecordedAborts"]


assert run(256, "abort", "continue") == ([(True, 3), (False, 3), (False, 3)], 0)
assert run(256, "continue", "abort") == ([(False, 3), (False, 3), (True, 3)], 0)

# With 21 words the heap has room for one record. With 20 that of the first version ends in the
# last word, which the second counts in, so only the invocations are known.
assert run(21, "abort", "continue") == ([(True, 3)], 6)
assert run(20, "abort", "continue") == ([], 6)
assert run(20, "continue", "abort") == ([], 9)
