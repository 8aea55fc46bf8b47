"""The script's end of run-pointers, which launches many binaries on one device."""

import json
import subprocess
from pathlib import Path
from typing import Any

from ..tools import ToolError
from . import contract as c


class Host:
    def __init__(self) -> None:
        layout = c.POOL_BYTES, c.DESCRIPTOR_START, c.DESCRIPTOR_BYTES, c.DESCRIPTORS, c.FIRST_TEXEL
        self._process = subprocess.Popen(
            ["run-pointers", *map(str, layout)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.base: int = self._ask()["address"]

    def close(self) -> None:
        self._process.communicate()

    def _ask(self, *words: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(*words, file=self._process.stdin, flush=True)
        lines: list[str] = []
        while (line := self._process.stdout.readline()) != "END\n":
            if not line:
                raise ToolError(f"run-pointers ended with {self._process.wait()}\n{''.join(lines)}")
            lines.append(line)
        return json.loads("".join(lines))

    def load(self, binary: Path) -> None:
        self._ask("load", binary)

    def launch(self, world: c.World) -> tuple[bytes, dict[str, Any]]:
        """The pool afterwards, and the report."""
        words: list[object] = ["launch", world.pool.hex(), *world.push]
        for rows in (world.buffers, world.blocks, world.textures):
            words += [len(rows), *(f"{item}" for row in rows for item in row)]
        answer = self._ask(*words)
        return bytes.fromhex(answer["pool"]), answer["report"]
