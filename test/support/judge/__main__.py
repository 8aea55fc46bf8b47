"""Compares what `--check=race,uninit,barrier` finds in seeded programs with the interpreter.

The interpreter runs glslang's binary, so it knows nothing of our passes. A program that it accepts
must have no finding, and keep its results. One that it rejects must have a finding, and its checked
binary must never run a divergent barrier.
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
"""No index is out of bounds, but such checks put aborts everywhere, and triple lavapipe's time."""
MOST_MISSED = 0.01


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


def _compile(cases: list[Case], folder: Path, flags: list[str]) -> list[Case]:
    """Returns those that compile."""
    failures = tools.compile_all([case.path for case in cases], folder, flags) if cases else {}
    for case in cases:
        if case.path in failures:
            case.outcome, case.details = "refused", str(failures[case.path])
    return [case for case in cases if case.path not in failures]


def _compare(case: Case, run: tools.Run | tools.ToolError) -> None:
    if isinstance(run, tools.ToolError):
        case.outcome, case.details = "crashed", str(run)
    elif case.verdict and not run.report["aborts"]:
        case.outcome, case.details = "missed", case.verdict
    elif not case.verdict and run.report["aborts"]:
        case.outcome, case.details = "false report", str(run.report["aborts"][0])
    elif not case.verdict and run.dst != case.dst:
        case.outcome, case.details = "wrong result", f"{run.dst}, not {case.dst}"


def _check_batch(cases: list[Case], folder: Path, kinds: list[str]) -> None:
    jobs = []
    for mode, extra in MODES.items():
        flags = [f"--check={','.join(kinds)}", "--abort=report", *extra]
        alike = [case for case in cases if case.mode == mode]
        jobs += _compile(alike, folder / mode, [*flags, tools.REPORT_BINDING])
    binaries = [(folder / case.mode / case.path.name, case.program.groups) for case in jobs]
    for case, run in zip(jobs, tools.run_all(binaries, printf=False), strict=True):
        _compare(case, run)

    # Lavapipe would not notice that our own binary has a divergent barrier.
    divergent = [case for case in cases if case.kind == "barrier" and not case.outcome]
    for case in _compile(divergent, folder / "exit", ["--check=barrier"]):
        interpreter = Interpreter(Module(folder / "exit" / case.path.name), copies_undefined=True)
        try:
            tools.interpret(interpreter, case.program.groups, case.seed)
        except ViolationError as error:
            # A workgroup that does not stop may go on to a fault of another kind.
            if not str(error).startswith(("data race", "an undefined value")):
                case.outcome, case.details = "unsafe", str(error)


def _check_all(options: argparse.Namespace) -> Iterator[Case]:
    kinds = options.check.split(",")
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), BATCH_SIZE):
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            cases = [_judge(seed, folder, options.size) for seed in seeds[start:][:BATCH_SIZE]]
            cases = [case for case in cases if case.kind in ("", *kinds)]
            _check_batch(cases, folder, kinds)
            yield from cases


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz-findings", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first program")
    add("--count", type=int, default=100, help="programs")
    add("--size", type=int, default=2, help="idioms in `main`")
    add("--check", default=",".join(KINDS.values()), help="leaves out faults of other kinds")
    add("--keep", type=Path, help="a folder in which to leave the programs and binaries")
    options = parser.parse_args()
    if min(options.count, options.size) < 1:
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
    missed = outcomes.pop("missed", 0)
    rejected = sum(verdicts[kind] for kind in KINDS.values())
    return 1 if outcomes or missed > MOST_MISSED * rejected else 0


if __name__ == "__main__":
    sys.exit(main())
