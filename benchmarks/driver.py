"""The script's end of dispatch-driver, which runs compute shaders on one Vulkan device."""

import json
import struct
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self


class DriverError(Exception):
    """The driver stopped, after it printed why."""


class Driver:
    """Buffers and shaders go by name; making one again frees the old one."""

    def __init__(
        self,
        program: Path | str,
        device: str = "",
        environment: Mapping[str, str] | None = None,
        prefix: Sequence[str] = (),
    ) -> None:
        self._process = subprocess.Popen(
            [*prefix, program, device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self.device_type, self.device_name = self._ask("device").decode().split(" ", 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._process.kill()
        rest, _errors = self._process.communicate()
        if not failure and (rest or self._process.returncode):
            raise DriverError(f"the driver failed: {rest.decode(errors='replace')}")

    def _send(self, *words: object, payload: bytes | None = None) -> None:
        size = [] if payload is None else [len(payload)]
        self._requests.write(" ".join(map(str, [*words, *size])).encode() + b"\n")
        self._requests.write(payload or b"")

    def _ask(self, *words: object) -> bytes:
        self._send(*words)
        self._requests.flush()
        line = self._answers.readline()
        if not line:
            raise DriverError(f"the driver ended with status {self._process.wait()}")
        if not line.strip().isdigit():
            raise DriverError(f"the driver failed: {line.decode(errors='replace')}")
        return self._answers.read(int(line))

    def buffer(self, name: str, size: int, start: bytes = b"", memory: str = "device") -> None:
        self._send("buffer", name, memory, size)
        if start:
            self._send("write", name, payload=start)

    def crowd(self, count: int) -> None:
        """Adds live buffers that nothing uses."""
        self._send("crowd", count)

    def address(self, buffer: str) -> int:
        return int(self._ask("address", buffer))

    def read(self, buffer: str) -> bytes:
        return self._ask("read", buffer)

    def shader(self, name: str, binary: bytes) -> None:
        self._send("shader", name, payload=binary)

    def report(self, buffer: str, shader: str) -> Any:
        """What `shader-report --json` prints."""
        return json.loads(self._ask("report", buffer, shader))

    def fill(self, buffer: str, word: int) -> None:
        self._send("fill", buffer, word)

    def copy(self, source: str, target: str, offset: int, size: int) -> None:
        """Copies the start of `source` to an offset in `target`."""
        self._send("copy", source, target, offset, size)

    def timestamp(self) -> None:
        self._send("timestamp")

    def dispatch(
        self, shader: str, groups: int, buffers: Sequence[str], report: str, push: bytes = b""
    ) -> None:
        """Binds `buffers` to set 0 in order, and `report` to any other binding."""
        self._send("dispatch", shader, groups, report, len(buffers), *buffers, payload=push)

    def submit(self) -> list[float]:
        """Runs the fills, copies and dispatches so far. Gives the timestamps, in nanoseconds."""
        return [time for (time,) in struct.iter_unpack("d", self._ask("submit"))]
