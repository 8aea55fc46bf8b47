# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""Programs of others run under shader-sanitize, with every shader checked and no finding."""

import os
import sys
from pathlib import Path

from sanitized import execute, inputs, work

# Without the SDK's libraries, a program would run without the validation layer, and not say so.
libraries = Path(os.environ["VK_LAYER_PATH"]).parents[2] / "lib"
python = ["env", f"LD_LIBRARY_PATH={libraries}", "VK_LOADER_DEBUG=layer", sys.executable]


def check(command, environment=None):
    run = execute(["shader-sanitize", "--strict", "--json=findings.json", *command], 0, environment)
    assert 'Inserted device layer "VK_LAYER_KHRONOS_validation"' in run.errors, run.errors
    return run


# Which frame vkcube leaves on the screen varies, so two runs cannot be compared. Debian's vkcube
# reuses a semaphore too early, with or without our layer.
screen = f"-screen 0 256x256x24 -nocursor -fbdir {work}"
run = check(
    ["xvfb-run", "-a", "-s", screen, *python, inputs / "cube.py", work],
    {"VK_LAYER_MESSAGE_ID_FILTER": "VUID-vkQueueSubmit-pSignalSemaphores-00067"},
)
assert run.report["shaders"]["checked"] == 2, run

# wgpu leaves layouts where Vulkan allows none, and its own modules reach the driver too.
histogram = [*python, inputs / "histogram.py"]
known = {"VK_LAYER_MESSAGE_ID_FILTER": "VUID-StandaloneSpirv-None-10684"}
assert check(histogram, known).output == execute(histogram, 0, known).output
