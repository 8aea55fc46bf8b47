"""Runs seeded random programs that chase device addresses and index arrays of descriptors.

Their stores and reports must equal an evaluation in Python. A program's seed picks one of the
modes: abort or continue, and optimized or -O0.
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from .. import tools
from ..correct.glslang import compile_glsl
from .contract import ADDRESS, WORD, Finding
from .generate import Program, generate
from .host import Host
from .inputs import Case, draw_case

BATCH_SIZE = 100
FLAGS = [
    "--abort=report",
    "--check=bounds,descriptor,address",
    "--report-binding=0:3",
    "--table-binding=0:4",
]


class Mode(NamedTuple):
    name: str
    goes_on: bool
    flags: list[str]


MODES = [
    Mode("abort", False, []),
    Mode("continue", True, ["--on-failure=continue"]),
    Mode("abort-O0", False, ["-O0"]),
    Mode("continue-O0", True, ["--on-failure=continue", "-O0"]),
]


class MismatchError(Exception):
    pass


def _expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise MismatchError(f"{what}: {actual}, not {expected}")


def _describes(message: str, finding: Finding, case: Case) -> bool:
    """Whether the numbers in a message are those of `finding`."""
    if finding.kind != "address":
        text = re.sub(r"`.*?`|\(.*?\)|of \d+ bytes|\d+-byte", "", message)
        return tuple(int(each) % WORD for each in re.findall(r"-?\d+", text)) == finding.values
    (address,) = finding.values
    if named := re.search(
        r'offset (-?\d+)( or beyond)? of buffer "(.*)", which has (\d+) ', message
    ):
        buffer = next(each for each in case.world.buffers if each.name == named[3])
        offset = (address - buffer.start + ADDRESS // 2) % ADDRESS - ADDRESS // 2
        is_right = abs(offset) >= abs(int(named[1])) if named[2] else offset == int(named[1])
        return is_right and buffer.size == int(named[4])
    if plain := re.search(r"address 0x(\w+)", message):
        return int(plain[1], 16) == address
    # No buffer is near address 0, so these are what indexing a null pointer gives.
    return "null" in message and min(address, ADDRESS - address) < 2**36


def _compare(case: Case, pool: bytes, report: dict[str, Any]) -> None:
    counts: Counter[tuple[tuple[int, ...], str]] = Counter()
    for record in report["aborts"]:
        lines = tuple(frame["line"] for frame in record["frames"])
        counts[lines, record["kind"]] += record["count"]
        place = record["invocation"][0], lines, record["kind"]
        due = [each for each in case.findings if (each.invocation, each.lines, each.kind) == place]
        if not any(_describes(record["message"], each, case) for each in due):
            raise MismatchError(f"{place}: {record['message']!r}, but expected {due or 'nothing'}")
    expected = Counter((each.lines, each.kind) for each in case.findings)
    missed = [each for each in case.findings if (each.lines, each.kind) in expected - counts]
    if counts != expected:
        raise MismatchError(
            f"too many {dict(counts - expected)}; too few {dict(expected - counts)} of {missed}"
        )
    failed = {each.invocation for each in case.findings}
    _expect("invocations that failed", report["abortCount"], len(failed))
    if pool != case.pool:
        at = next(at for at, byte in enumerate(pool) if byte != case.pool[at]) // 4 * 4
        _expect(f"bytes {at} to {at + 3}", pool[at : at + 4].hex(), case.pool[at : at + 4].hex())


class Session:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.host = Host()
        self.totals: Counter[str] = Counter()
        self.failures = 0

    def check(self, seed: int, program: Program, binary: Path, mode: Mode) -> None:
        self.host.load(binary)
        random = Random(seed)
        for _ in range(self.options.inputs):
            case = draw_case(random, program, self.host.base, mode.goes_on)
            if case is None:
                self.totals["inputs dropped for a race"] += 1
                continue
            _compare(case, *self.host.launch(case.world))
            self.totals["launches"] += 1
            self.totals["good accesses before a failure"] += case.passed
            self.totals.update(f"{each.kind} findings" for each in case.findings)

    def run_batch(self, seeds: list[int], mode: Mode) -> None:
        programs = {seed: generate(seed, self.options.size) for seed in seeds}
        for seed, program in programs.items():
            (self.folder / f"{seed}.comp").write_text(program.text)
            binary = compile_glsl(program.text, 2, file=f"{seed}.comp")
            (self.folder / f"{seed}.spv").write_bytes(binary)
        sources = [self.folder / f"{seed}.spv" for seed in seeds]
        flags = [*FLAGS, *mode.flags, *self.options.flags]
        refusals = tools.compile_all(sources, self.folder / mode.name, flags)
        for seed, source in zip(seeds, sources, strict=True):
            try:
                if source in refusals:
                    raise MismatchError(refusals[source])
                self.check(seed, programs[seed], self.folder / mode.name / source.name, mode)
            except (MismatchError, tools.ToolError) as error:
                self.failures += 1
                print(f"FAILED seed {seed}, {mode.name}: {error}\n  {source.with_suffix('.comp')}")
                print(f"  scripts/fuzz-pointers --seed {seed} --count 1 --size {self.options.size}")
                if isinstance(error, tools.ToolError):
                    self.host.close()
                    self.host = Host()


def main() -> int:
    parser = argparse.ArgumentParser(prog="fuzz-pointers", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="the number of programs")
    parser.add_argument("--size", type=int, default=5, help="the statements in each")
    parser.add_argument("--inputs", type=int, default=4, help="the launches of each")
    parser.add_argument("--all-modes", action="store_true", help="run each in all four modes")
    parser.add_argument("--flags", type=str.split, default=[], help="more for shader-compile")
    options = parser.parse_args()
    session = Session(options, Path(tempfile.mkdtemp(prefix="pointers-")))
    end = options.seed + options.count
    for first in range(options.seed, end, BATCH_SIZE):
        for number, mode in enumerate(MODES):
            seeds = range(first, min(first + BATCH_SIZE, end))
            if chosen := [s for s in seeds if options.all_modes or s % len(MODES) == number]:
                session.run_batch(chosen, mode)
    session.host.close()
    totals = ", ".join(f"{count} {what}" for what, count in sorted(session.totals.items()))
    print(f"{options.count} programs, {session.failures} failures; {totals}")
    if not session.failures:
        shutil.rmtree(session.folder)
    return 1 if session.failures or not session.totals["launches"] else 0


if __name__ == "__main__":
    sys.exit(main())
