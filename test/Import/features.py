"""Each module in Inputs/features keeps its interface and its instructions."""

# RUN: rm -rf %t && %python %s %t
# RUN: %python %root/scripts/check-corpus.py %t | FileCheck %s
# CHECK: [[#COUNT:]] of
# CHECK-SAME: {{^}} [[#COUNT]] files are valid
# CHECK: --bounds=off: [[#COUNT]] passed, 0 failed
# CHECK: --abort=report: [[#COUNT]] passed, 0 failed

# A value with no components to read, such as a cooperative matrix, gets no arithmetic check.
# RUN: shader-compile %t/*.spv -o %t.checked/ --abort=report --check=div-zero,overflow,shift,nan --loop-limit=9
# RUN: shader-compile %t/*.spv -o %t.checked/ --abort=report --check=all --on-failure=continue

import sys
from pathlib import Path

from support import frontends

for source in sorted((Path(__file__).parent / "Inputs/features").iterdir()):
    frontends.build(source, Path(sys.argv[1]))
