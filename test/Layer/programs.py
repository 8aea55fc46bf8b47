# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""Programs of others run under shader-sanitize, with every shader checked and no finding."""

import sys

from sanitized import execute, inputs, work

strictly = ["shader-sanitize", "--strict", "--json=findings.json"]

# Which frame vkcube leaves on the screen varies, so two runs cannot be compared.
screen = f"-screen 0 256x256x24 -nocursor -fbdir {work}"
run = execute(
    [*strictly, "xvfb-run", "-a", "-s", screen, sys.executable, inputs / "cube.py", work], 0
)
assert run.report["shaders"]["checked"] == 2, run

histogram = [sys.executable, inputs / "histogram.py"]
assert execute([*strictly, *histogram], 0).output == execute(histogram, 0).output
