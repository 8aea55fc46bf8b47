"""Compares what `--check=race,uninit,barrier` finds in seeded programs with the interpreter.

The interpreter judges glslang's binary, so it knows nothing of our passes. A program that it accepts
must have no finding, and keep its results. One that it rejects must have a finding. Our binary runs
in the interpreter too, which then stands in for a device: lavapipe is too slow to compile them all.
"""

import argparse
import os
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import tools
from ..correct.glslang import compile_glsl
from ..interpreter import Interpreter, ViolationError
from ..program import BUFFER_WORDS, SOURCE
from ..spirv import Module
from .generate import Program, generate

BATCH_SIZE = 100
KINDS = {"data race": "race", "an undefined value": "uninit", "divergent barrier": "barrier"}
"""By the start of the interpreter's message."""
MODES = {
    "abort": ["--on-failure=abort", "--bounds=off"],
    "continue": ["--on-failure=continue", "--bounds=off"],
    "bounds": ["--on-failure=abort"],
}
"""No index is out of bounds, but those checks put aborts everywhere."""
MOST_MISSED = 0.01
SHADOW_HEADER_WORDS, SHADOW_RECORD_WORDS = 1024, 5


@dataclass
class Case:
    seed: int
    program: Program
    path: Path
    verdict: str = ""
    """Why the interpreter rejects it."""
    dst: list[int] | None = None
    outcome: str = ""
    """Empty if we agree."""
    details: str = ""

    @property
    def kind(self) -> str:
        return next((kind for text, kind in KINDS.items() if self.verdict.startswith(text)), "")

    @property
    def mode(self) -> str:
        return "bounds" if self.seed % 20 < 2 else ("abort", "continue")[self.seed // 2 % 2]

    @property
    def checked(self) -> Path:
        return self.path.parent / self.mode / self.path.name


def _judge(seed: int, folder: Path, size: int) -> Case:
    case = Case(seed, generate(seed, size), folder / f"program{seed}.spv")
    case.path.with_suffix(".comp").write_text(case.program.source)
    case.path.write_bytes(compile_glsl(case.program.source, vulkan_minor=2))
    interpreter = Interpreter(Module(case.path), copies_undefined=True)
    try:
        case.dst = tools.interpret(interpreter, case.program.groups, seed, report_words=1).dst
    except ViolationError as error:
        case.verdict = str(error)
        assert case.kind, f"seed {seed} has a fault that no check is asked for: {error}"
    assert case.program.fault != "none" or not case.verdict, f"seed {seed}: {case.verdict}"
    return case


def _compile(cases: list[Case], flags: list[str]) -> list[Case]:
    """Returns those that compile."""
    failures = tools.compile_all([case.path for case in cases], cases[0].checked.parent, flags)
    for case in cases:
        if case.path in failures:
            case.outcome, case.details = "refused", str(failures[case.path])
    return [case for case in cases if case.path not in failures]


def _make_tables() -> list[int]:
    """A root with shadow memory and a stamp, as in docs/report-format.md."""
    root = [0] * 16
    shadow = [0] * (SHADOW_HEADER_WORDS + SHADOW_RECORD_WORDS * 2**15)
    for table, start, length in [(1, len(root) + 1, len(shadow)), (2, len(root), 1)]:
        root[4 + 3 * table], root[6 + 3 * table] = start, length
    return [*root, 1, *shadow]


def _compare(case: Case, dst: list[int], is_reported: bool) -> None:
    if case.verdict and not is_reported:
        case.outcome, case.details = "missed", case.verdict
    elif is_reported and not case.verdict:
        case.outcome = "false report"
    elif not case.verdict and dst != case.dst:
        case.outcome, case.details = "wrong result", f"{dst}, not {case.dst}"


def _interpret(case: Case, tables: list[int]) -> None:
    """Unlike lavapipe, this would notice a divergent barrier in our own binary."""
    device = Interpreter(Module(case.checked), is_device=True)
    buffers = {(0, 0): SOURCE, (0, 1): [0] * BUFFER_WORDS, (0, 2): [0] * 4096, (0, 3): tables}
    try:
        after = device.run(buffers, case.program.groups, case.seed).buffers
    except ViolationError as error:
        case.outcome, case.details = "unsafe", str(error)
    else:
        _compare(case, after[0, 1], is_reported=any(after[0, 2]))


def _check_batch(cases: list[Case], options: argparse.Namespace) -> None:
    compiled = []
    for mode, extra in MODES.items():
        flags = [f"--check={options.check}", "--abort=report", tools.REPORT_BINDING, *extra]
        if alike := [case for case in cases if case.mode == mode]:
            compiled += _compile(alike, [*flags, "--table-binding=0:3"])
    tables = _make_tables()
    for case in compiled:
        _interpret(case, tables)

    jobs = [case for case in compiled if case.seed % options.lavapipe == 0 and not case.outcome]
    runs = tools.run_all([(case.checked, case.program.groups) for case in jobs], printf=False)
    for case, run in zip(jobs, runs, strict=True):
        if isinstance(run, tools.ToolError):
            case.outcome, case.details = "crash", str(run)
        else:
            _compare(case, run.dst, is_reported=bool(run.report["aborts"]))
        case.outcome += " on lavapipe" if case.outcome else ""


def _check_all(options: argparse.Namespace) -> Iterator[Case]:
    kinds = options.check.split(",")
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), BATCH_SIZE):
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            cases = [_judge(seed, folder, options.size) for seed in seeds[start:][:BATCH_SIZE]]
            cases = [case for case in cases if case.kind in ("", *kinds)]
            _check_batch(cases, options)
            yield from cases


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz-findings", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first program")
    add("--count", type=int, default=100, help="programs")
    add("--size", type=int, default=2, help="idioms in `main`")
    add("--check", default=",".join(KINDS.values()), help="leaves out faults of other kinds")
    add("--lavapipe", type=int, default=49, metavar="N", help="runs every Nth there too")
    add("--keep", type=Path, help="a folder in which to leave the programs and binaries")
    options = parser.parse_args()
    if min(options.count, options.size, options.lavapipe) < 1:
        parser.error("this would run nothing")
    # Lavapipe takes far longer to compile these programs than to run them.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    os.environ.setdefault("LP_NATIVE_VECTOR_WIDTH", "128")
    verdicts: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    for case in _check_all(options):
        harmless = "accepted" if case.program.fault == "none" else "accepted with a fault"
        verdicts[case.kind or harmless] += 1
        if case.outcome:
            outcomes[case.outcome] += 1
            again = [*sys.argv[1:], f"--seed={case.seed}", "--count=1", "--keep=build/fuzz"]
            print(f"seed {case.seed}, {case.mode}: {case.outcome}: {case.details.rstrip()}")
            print(f"  to repeat: scripts/fuzz-findings {shlex.join(again)}", flush=True)
    print("interpreter:", ", ".join(f"{what}: {n}" for what, n in sorted(verdicts.items())))
    kinds = "".join(f", {outcome}: {count}" for outcome, count in sorted(outcomes.items()))
    print(f"{verdicts.total()} programs, {outcomes.total()} differ{kinds}")
    missed = outcomes.pop("missed", 0) + outcomes.pop("missed on lavapipe", 0)
    rejected = sum(verdicts[kind] for kind in KINDS.values())
    return 1 if outcomes or missed > MOST_MISSED * rejected else 0


if __name__ == "__main__":
    sys.exit(main())
