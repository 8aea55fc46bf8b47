# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/docs/graphics.md
"""Compiles each listing of the manual's page."""

import re
import sys
from pathlib import Path

from support.drawing import build, write

listings = re.findall(r"```mlir\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)
assert listings
for listing in listings:
    build(write("listing", listing))
