"""Runs GLSL whose comments say what must be reported, in the current folder.

A line that ends in `// error: TEXT` or `// warning: TEXT` must be reported once with exactly that
message, and no other line may be.
"""

import json
import re
from pathlib import Path

from .findings import glsl
from .hosts import tool

Buffers = dict[str, list[float]]


def read_buffers(output: str) -> Buffers:
    printed = re.findall(r"^(\w+) = (\[[-\d\[\], .e+]*\])$", output, re.MULTILINE)
    return {name: json.loads(text) for name, text in printed}


class Marked:
    def __init__(self, name: str, source: str, *others: str) -> None:
        """`others` are the binaries of the other stages."""
        self.binaries = [glsl(name, source), *others]
        self.name = name
        self.marks = sorted(
            (number, mark[1])
            for number, line in enumerate(Path(name).read_text().split("\n"), -1)
            if (mark := re.search(r"// ((?:error|warning): .*)", line))
        )
        assert self.marks, f"{name} marks no line"

    def run(self, *arguments: str, marks: list[tuple[int, str]]) -> Buffers:
        status = 2 if any(text.startswith("error") for _, text in marks) else 0
        output = tool("shader-run", *self.binaries, *arguments, status=status)
        place = rf"^((?:error|warning): .*)\n  at \w+ \({re.escape(self.name)}:(\d+)"
        found = sorted((int(n), text) for text, n in re.findall(place, output, re.MULTILINE))
        assert found == marks, f"{arguments}: expected {marks}, but:\n{output}"
        return read_buffers(output)

    def fails(self, *arguments: str) -> tuple[Buffers, Buffers]:
        """The buffers after a run under `abort`, and after one under `continue`."""
        stopped, went_on = (
            self.run(*arguments, f"--on-failure={mode}", marks=self.marks)
            for mode in ("abort", "continue")
        )
        return stopped, went_on

    def passes(self, *arguments: str) -> Buffers:
        """Nothing is reported in either mode, and both leave the same buffers."""
        stopped, went_on = (
            self.run(*arguments, f"--on-failure={mode}", marks=[]) for mode in ("abort", "continue")
        )
        assert stopped == went_on, (stopped, went_on)
        return stopped
