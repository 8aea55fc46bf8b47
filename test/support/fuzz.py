"""Compiles and runs seeded random programs, and compares them with an independent evaluation."""

import argparse
import os
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import tools
from .compare import differences
from .evaluate import Outcome
from .generate import FAMILIES, generate
from .interpreter import Interpreter, ViolationError
from .program import Program, to_mlir
from .spirv import Module

BATCH_SIZE = 50
STRATEGIES = ("exit", "report", "printf", "assume")


@dataclass
class Case:
    seed: int
    program: Program
    outcome: Outcome
    path: Path
    """The program at its latest stage."""
    failure: str = ""


def _compile(cases: list[Case], folder: Path, flags: list[str]) -> None:
    cases = [case for case in cases if not case.failure]
    errors = tools.compile_all([case.path for case in cases], folder, flags) if cases else {}
    for case in cases:
        case.failure = str(errors.get(case.path, ""))
        case.path = folder / f"{case.path.stem}.spv"


def _for_each(cases: list[Case], step: Callable[[Case], None]) -> None:
    for case in cases:
        try:
            if not case.failure:
                step(case)
        except (tools.ToolError, ViolationError) as error:
            case.failure = str(error)


def _optimize(case: Case) -> None:
    case.path = tools.optimize(case.path)


def _compare(case: Case, run: tools.Run, strategy: str, where: str) -> None:
    case.failure += "\n".join(f"{where}: {d}" for d in differences(case.outcome, run, strategy))


def _interpret(options: argparse.Namespace, strategy: str, case: Case) -> None:
    interpreter = Interpreter(Module(case.path))
    for schedule in range(options.schedules):
        # A short report buffer takes the paths for what does not fit.
        words = (4096, 32, 1)[(case.seed + schedule) % 3]
        run = tools.interpret(interpreter, case.program.groups, case.seed + schedule, words)
        _compare(case, run, strategy, "in the interpreter")
        if case.failure:
            return


def check(cases: list[Case], folder: Path, options: argparse.Namespace) -> None:
    """Gives each case that goes wrong its `failure`."""
    strategy = options.abort
    flags = [f"--abort={strategy}", *shlex.split(options.flags)]
    _compile(cases, folder, flags + [tools.REPORT_BINDING] * (strategy == "report"))
    _for_each(cases, lambda case: tools.validate_with_newest(case.path))
    if options.spirv_opt or options.reimport:
        _for_each(cases, _optimize)
    if options.reimport:
        _compile(cases, folder / "reimported", [f"--abort={strategy}"])
        _for_each(cases, lambda case: tools.validate_with_newest(case.path))
    if options.schedules:
        _for_each(cases, partial(_interpret, options, strategy))
    if options.device:
        cases = [case for case in cases if not case.failure]
        jobs = [(case.path, case.program.groups) for case in cases]
        for case, run in zip(cases, tools.run_all(jobs, strategy == "printf"), strict=True):
            if isinstance(run, tools.ToolError):
                case.failure = str(run)
            else:
                _compare(case, run, strategy, "on the device")


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    add = parser.add_argument
    add("--family", choices=FAMILIES, default="flow")
    add("--seed", type=int, default=0, help="that of the first program")
    add("--count", type=int, default=100)
    add("--size", type=int, default=24, help="statements in a program, roughly")
    add("--abort", choices=STRATEGIES, default="report")
    add("--flags", default="", help="more flags for shader-compile, as in --flags=-O0")
    add("--spirv-opt", action="store_true", help="run the binary after spirv-opt -O")
    add("--reimport", action="store_true", help="also compile that optimized binary again")
    add("--schedules", type=int, default=1, help="runs of each program in the interpreter")
    add("--device", action=argparse.BooleanOptionalAction, default=True, help="run on Vulkan")
    add("--keep", type=Path, help="a folder in which to leave the programs and binaries")
    options = parser.parse_args()
    if options.count < 1 or not (options.device or options.schedules > 0):
        parser.error("this would run nothing")
    return options


def main() -> int:
    options = _parse_options()
    # Optimizing takes lavapipe far longer than running these programs does.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    totals: Counter[str] = Counter()
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), BATCH_SIZE):
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            cases = []
            for seed in seeds[start : start + BATCH_SIZE]:
                program, outcome = generate(
                    options.family, seed, options.size, options.abort != "assume"
                )
                cases.append(Case(seed, program, outcome, folder / f"{options.family}{seed}.mlir"))
                cases[-1].path.write_text(to_mlir(program))
            check(cases, folder, options)

        for case in cases:
            totals["programs"] += 1
            totals["failed"] += bool(case.failure)
            totals["with an abort"] += bool(case.outcome.aborts)
            totals["with a workgroup stopped at a barrier"] += bool(case.outcome.stopped)
            if case.failure:
                again = [*sys.argv[1:], f"--seed={case.seed}", "--count=1", "--keep=build/fuzz"]
                print(f"seed {case.seed} failed: {case.failure.rstrip()}")
                print(f"  to repeat: scripts/fuzz {shlex.join(again)}", flush=True)
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
