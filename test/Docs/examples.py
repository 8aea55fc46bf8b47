# Runs the examples of the docs. An `mlir`, `glsl` or `text` block is the file that its first line names.
# In a `console` block each command is followed by its output, where `...` stands for any lines.
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: ln -s %root/share share
# RUN: %python %s %root/docs/guides/shader-bug.md
# RUN: %python %s %root/docs/guides/ci.md
# RUN: %python %s %root/docs/guides/ship-asserts.md
# RUN: %python %s %root/docs/tutorial.md
# RUN: %python %s %root/docs/language.md
# RUN: %python %s %root/docs/races.md

import re
import shlex
import subprocess
import sys
from pathlib import Path

commands = 0
for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", Path(sys.argv[1]).read_text(), re.M | re.S):
    if kind in ("mlir", "glsl", "text"):
        name = block.split()[1]
        Path(name).write_text(block)
        if kind == "mlir":
            subprocess.run(["shader-compile", name, "-o", "block.spv"], check=True)
        continue
    assert kind == "console", block
    for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        done = subprocess.run(
            shlex.split(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, done.stdout, re.S), f"{command}:\n{done.stdout}"
        assert done.returncode == (2 if "error:" in done.stdout else 0), command
        commands += 1
assert commands
