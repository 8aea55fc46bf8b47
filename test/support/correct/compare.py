"""Runs glslang's binary and ours on the same inputs."""

import struct
from collections.abc import Mapping

from driver import Driver

from .model import Inputs, Program
from .rewrite import count_uses, specialize

UNTOUCHED = "untouched"
REPORT_BINDING = "--report-binding=1:0"
REPORT_BYTES = 16384


class MismatchError(Exception):
    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


def _pack(words: list[int]) -> bytes:
    return struct.pack(f"{len(words)}I", *words)


def _read(driver: Driver, name: str) -> list[int]:
    return [word for (word,) in struct.iter_unpack("I", driver.read(name))]


def _run(driver: Driver, shader: str, program: Program, inputs: Inputs) -> dict[str, list[int]]:
    for name, words in {**inputs.buffers, "uses": [0] * len(program.bindings)}.items():
        driver.buffer(name, 4 * len(words), _pack(words), "host")
    driver.buffer("report", REPORT_BYTES, bytes(REPORT_BYTES), "host")
    driver.dispatch(
        shader, program.groups, [*program.bindings, "uses"], "report", _pack(inputs.push)
    )
    driver.submit()
    where = f"{shader}, with push constants {inputs.push},"
    for name, count in zip(program.bindings, _read(driver, "uses"), strict=True):
        if count and name in inputs.unbound:
            raise MismatchError("unbound descriptor", f"{where} uses `{name}` {count} times")
    if any(driver.read("report")):
        raise MismatchError("report", f"{where} gives {driver.report('report', shader)}")
    return {name: _read(driver, name) for name in inputs.buffers}


def compare(driver: Driver, program: Program, untouched: bytes, ours: Mapping[str, bytes]) -> None:
    """Raises MismatchError unless each of `ours` does what `untouched` does."""
    unbound = {name for inputs in program.inputs for name in inputs.unbound}
    watched = [binding for binding, name in enumerate(program.bindings) if name in unbound]

    def load(shader: str, binary: bytes, watches: bool) -> None:
        binary = specialize(binary, program.specialization)
        if watches and watched:
            binary = count_uses(binary, watched, counters=len(program.bindings))
        driver.shader(shader, binary)

    load(UNTOUCHED, untouched, watches=False)
    expected = [_run(driver, UNTOUCHED, program, inputs) for inputs in program.inputs]
    for shader, binary in ours.items():
        load(shader, binary, watches=True)
        for inputs, right in zip(program.inputs, expected, strict=True):
            try:
                buffers = _run(driver, shader, program, inputs)
            except MismatchError:
                # If the program itself uses an unbound descriptor, say that instead.
                load(UNTOUCHED, untouched, watches=True)
                _run(driver, UNTOUCHED, program, inputs)
                raise
            for name, words in buffers.items():
                for index, (word, wanted) in enumerate(zip(words, right[name], strict=True)):
                    if word != wanted:
                        raise MismatchError(
                            "wrong result",
                            f"{shader}, with push constants {inputs.push},"
                            f" gives {name}[{index}] = {word}, not {wanted}",
                        )
