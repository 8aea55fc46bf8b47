"""Writes seeded GLSL programs that never fail, and compares glslang's binary of each with ours.

With and without -O0, ours must compile in silence, be valid, report nothing, use no descriptor
that is unbound, and leave the same buffers.
"""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from driver import Driver, DriverError

from .. import tools
from .compare import REPORT_BINDING, MismatchError, compare
from .generate import generate
from .glslang import compile_glsl
from .model import Program
from .rewrite import without_uniform_buffers

BATCH_SIZE = 100
RUN_SECONDS = 60
LEVELS = {"O0": ["-O0"], "optimized": []}
STRATEGIES = ("--abort=report", "--abort=exit", "--abort=exit")
"""Lavapipe takes twice as long to compile a binary that reports."""
LOOP_LIMIT = "--loop-limit=1000"
EXTRA_FLAGS: tuple[tuple[str, ...], ...] = (
    (),
    (),
    (),
    ("--check=div-zero,shift",),
    (LOOP_LIMIT,),
)
"""None of these checks can fail either."""


@dataclass
class Case:
    seed: int
    program: Program
    path: Path
    error: MismatchError | None = None
    has_crashed: bool = False
    """Whether the driver crashed on it, and so it has a second try without uniform buffers."""

    @property
    def flags(self) -> tuple[str, ...]:
        extra = EXTRA_FLAGS[self.seed % len(EXTRA_FLAGS)]
        return STRATEGIES[self.seed % len(STRATEGIES)], *extra

    def binary(self, level: str) -> Path:
        return self.path.parent / level / self.path.name


def _write(seed: int, folder: Path, options: argparse.Namespace) -> Case:
    program = generate(seed, options.size, options.inputs)
    path = folder / f"program{seed}.spv"
    path.with_suffix(".comp").write_text(program.source)
    path.write_bytes(compile_glsl(program.source, program.vulkan_minor))
    return Case(seed, program, path)


def _compile(cases: list[Case], level: str, compiler: str) -> None:
    """Compiles cases with the same flags together, and halves them to see whose a message is."""
    first = cases[0]
    first.binary(level).parent.mkdir(exist_ok=True)
    output = first.binary(level).parent if len(cases) > 1 else first.binary(level)
    inputs = [str(case.path) for case in cases]
    done = subprocess.run(
        [compiler, *inputs, "-o", str(output), REPORT_BINDING, *first.flags, *LEVELS[level]],
        capture_output=True,
        text=True,
        timeout=tools.TIMEOUT_SECONDS,
    )
    if not done.returncode and "warning:" not in done.stderr:
        return
    if len(cases) > 1:
        _compile(cases[: len(cases) // 2], level, compiler)
        _compile(cases[len(cases) // 2 :], level, compiler)
    if not any(case.error for case in cases):
        kind = "refusal" if done.returncode else "warning"
        first.error = MismatchError(kind, f"{level} ends with {done.returncode}\n{done.stderr}")


def _time_out(*_: object) -> None:
    raise TimeoutError


def _check(case: Case, driver: Driver) -> None:
    validator = os.environ.get("SHADER_NEWEST_SPIRV_VAL", "spirv-val")
    target = f"vulkan1.{case.program.vulkan_minor}"
    edit = without_uniform_buffers if case.has_crashed else bytes
    ours = {level: edit(case.binary(level).read_bytes()) for level in LEVELS}
    signal.alarm(RUN_SECONDS)
    try:
        for level in LEVELS:
            tools.execute(validator, "--target-env", target, case.binary(level))
        compare(driver, case.program, edit(case.path.read_bytes()), ours)
    except tools.ToolError as error:
        case.error = MismatchError("invalid binary", str(error))
    except MismatchError as error:
        case.error = error
    finally:
        signal.alarm(0)


def _check_batch(cases: list[Case], compiler: str) -> None:
    by_flags = defaultdict(list)
    for case in cases:
        by_flags[case.flags].append(case)
    for alike in by_flags.values():
        for level in LEVELS:
            if pending := [case for case in alike if not case.error]:
                _compile(pending, level, compiler)
    pending = [case for case in cases if not case.error]
    while pending:
        try:
            with Driver("dispatch-driver") as driver:
                while pending:
                    case = pending.pop(0)
                    _check(case, driver)
        except TimeoutError:
            case.error = MismatchError("hang", f"it runs for more than {RUN_SECONDS} s")
        except DriverError as error:
            if case.has_crashed:
                case.error = MismatchError("crash", str(error))
            else:
                case.has_crashed = True
                pending.insert(0, case)


def _check_all(options: argparse.Namespace) -> Iterator[Case]:
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), BATCH_SIZE):
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            cases = [_write(seed, folder, options) for seed in seeds[start : start + BATCH_SIZE]]
            _check_batch(cases, options.compiler)
            yield from cases


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz-correct", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first program")
    add("--count", type=int, default=100, help="programs")
    add("--size", type=int, default=5, help="statements in `main`, roughly")
    add("--inputs", type=int, default=3, help="sets of inputs for each program")
    add("--compiler", default="shader-compile", help="the shader-compile to test")
    add("--keep", type=Path, help="a folder in which to leave the programs and binaries")
    options = parser.parse_args()
    if min(options.count, options.size, options.inputs) < 1:
        parser.error("this would run nothing")
    # Optimizing takes lavapipe far longer than running these programs does.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    signal.signal(signal.SIGALRM, _time_out)
    features: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for case in _check_all(options):
        features.update(case.program.features)
        if case.has_crashed and not case.error:
            features["a second try"] += 1
            print(f"seed {case.seed} needed a second try", flush=True)
        if case.error:
            failures[case.error.kind] += 1
            again = [*sys.argv[1:], f"--seed={case.seed}", "--count=1", "--keep=build/fuzz"]
            print(f"seed {case.seed} failed, {' '.join(case.flags)}: {str(case.error).rstrip()}")
            print(f"  to repeat: scripts/fuzz-correct {shlex.join(again)}", flush=True)
    print("with", ", ".join(f"{what}: {count}" for what, count in sorted(features.items())))
    kinds = "".join(f", {kind}: {count}" for kind, count in sorted(failures.items()))
    print(f"{options.count} programs, {failures.total()} failed{kinds}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
