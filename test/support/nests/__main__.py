"""Compiles seeded random loop nests with and without -O0, and runs each on many inputs.

Stores and reports must equal an independent evaluation, on Vulkan and in the interpreter.
"""

import argparse
import os
import re
import shlex
import struct
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from driver import Driver, DriverError

from .. import tools
from ..correct.rewrite import specialize
from ..interpreter import Interpreter, ViolationError
from ..spirv import Module
from . import model as m
from .evaluate import Abort, Inputs, Outcome, UndefinedError, draw_inputs
from .generate import generate
from .glsl import to_glsl
from .mlir import to_mlir

BATCH_SIZE = 20
REPORT_WORDS = 4096
REPORT_BINDING = len(m.BUFFERS)
WRITTEN = ("own", "sums", "result")
LEVELS = {"O0": ["-O0"], "optimized": []}


class MismatchError(Exception):
    pass


@dataclass
class Nest:
    seed: int
    program: m.Program
    path: Path

    def binary(self, level: str) -> Path:
        return self.path.parent / level / f"{self.path.stem}.spv"


class Run(NamedTuple):
    buffers: dict[str, list[int]]
    aborts: int
    records: list[tuple[Abort, int]] | None = None
    """One failure for each chain of calls, and how many there were. The interpreter gives none."""

    def counts(self) -> Counter[tuple[int, ...]]:
        return Counter(abort.lines for abort, count in self.records or [] for _ in range(count))


def _write(seed: int, folder: Path, size: int) -> Nest:
    program = generate(seed, "glsl" if seed % 2 else "mlir", size)
    path = folder / f"nest{seed}.{'comp' if seed % 2 else 'mlir'}"
    path.write_text(to_glsl(program) if seed % 2 else to_mlir(program))
    if seed % 2:
        source, path = path, path.with_suffix(".spv")
        tools.execute("glslang", "-V", "-g", "--target-env", "vulkan1.2", source, "-o", path)
    return Nest(seed, program, path)


def _draw_cases(nest: Nest, count: int, policy: m.Policy) -> Iterator[tuple[Inputs, Outcome]]:
    random = Random(nest.seed)
    for _ in range(4 * count):
        try:
            inputs, outcome = draw_inputs(nest.program, random, policy)
        except UndefinedError:
            continue
        # Runs that abort are the easiest to draw, and those that do so at once show the least.
        is_short = outcome.iterations <= len(outcome.aborts)
        if random.random() < (0.75 if is_short else 0.4 if outcome.aborts else 0):
            continue
        yield inputs, outcome
        count -= 1
        if count == 0:
            return


def _read(driver: Driver, name: str) -> list[int]:
    return [word for (word,) in struct.iter_unpack("I", driver.read(name))]


def _run_on_device(driver: Driver, level: str, inputs: Inputs) -> Run:
    for name, words in inputs.buffers.items():
        driver.buffer(name, 4 * len(words), struct.pack(f"{len(words)}I", *words), "host")
    driver.fill("report", 0)
    driver.dispatch(level, inputs.groups, m.BUFFERS, "report")
    driver.submit()
    records = []
    report = driver.report("report", level)
    _expect(f"{level}, failures without a record", report["unrecordedAborts"], 0)
    for record in report["aborts"]:
        lines = tuple(frame["line"] for frame in record["frames"])
        values = tuple(int(number) & m.MASK for number in re.findall(r"-?\d+", record["message"]))
        records.append((Abort(record["invocation"][0], lines, values), record["count"]))
    return Run({name: _read(driver, name) for name in WRITTEN}, _read(driver, "report")[0], records)


def _interpret(interpreter: Interpreter, inputs: Inputs, seed: int) -> Run:
    buffers = {(0, binding): inputs.buffers[name] for binding, name in enumerate(m.BUFFERS)}
    buffers[0, REPORT_BINDING] = [0] * REPORT_WORDS
    after = interpreter.run(buffers, inputs.groups, seed).buffers
    written = {name: after[0, m.BUFFERS.index(name)] for name in WRITTEN}
    return Run(written, after[0, REPORT_BINDING][0])


def _expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise MismatchError(f"{what}: {actual}, not {expected}")


def _compare(where: str, run: Run, outcome: Outcome, reports: bool) -> None:
    aborts = outcome.aborts if reports else []
    if run.records is not None:
        _expect(f"{where}, aborts by line", run.counts(), Counter(abort.lines for abort in aborts))
        for abort, _ in run.records:
            if abort not in aborts:
                raise MismatchError(f"{where}: {abort} is not among {aborts}")
    failed = {abort.invocation for abort in aborts}
    _expect(f"{where}, word 0 of the report", run.aborts, len(failed))
    for name in WRITTEN:
        _expect(f"{where}, {name}", run.buffers[name], outcome.buffers[name])


def _check(nest: Nest, driver: Driver, options: argparse.Namespace, totals: Counter[str]) -> None:
    policy = m.Policy("clamp" if options.bounds == "clamp" else options.on_failure)
    reports = options.abort == "report"
    tools.validate_with_newest(nest.binary("optimized"))
    totals["with constants"] += bool(nest.program.constants)
    for level in LEVELS:
        binary = specialize(nest.binary(level).read_bytes(), nest.program.specialization())
        nest.binary(level).write_bytes(binary)
        driver.shader(level, binary)
    # The interpreter has no subgroups.
    interpreted = 0 if m.uses(nest.program, m.SubgroupAdd) else options.interpret
    interpreter = Interpreter(Module(nest.binary("optimized"))) if interpreted else None
    cases = _draw_cases(nest, options.inputs, policy)
    for number, (inputs, outcome) in enumerate(cases):
        totals["cases"] += 1
        totals["with an abort"] += bool(outcome.aborts)
        totals["with a clamp"] += bool(outcome.clamps)
        failed = {abort.invocation for abort in outcome.aborts}
        totals["with several in one invocation"] += len(failed) < len(outcome.aborts)
        totals["at an empty buffer"] += any(abort.values[1:] == (0,) for abort in outcome.aborts)
        totals["with no iteration"] += not outcome.iterations
        try:
            runs = {level: _run_on_device(driver, level, inputs) for level in LEVELS}
            if not outcome.is_exact:
                plain, optimized = runs.values()
                _expect("against -O0, stores", optimized.buffers, plain.buffers)
                _expect("against -O0, aborts by line", optimized.counts(), plain.counts())
                continue
            for level, run in runs.items():
                _compare(f"{level} on the device", run, outcome, reports)
            if interpreter and number < interpreted:
                totals["interpreted"] += 1
                _compare("interpreted", _interpret(interpreter, inputs, number), outcome, reports)
        except (MismatchError, ViolationError, NotImplementedError) as error:
            parameters = dict(zip(m.PARAMETERS, inputs.buffers["parameters"], strict=True))
            lengths = {name: len(inputs.buffers[name]) for name in m.SIZED_BY_HOST}
            setting = f"input {number}: {inputs.groups} groups, {parameters}, lengths {lengths}"
            raise MismatchError(f"{error}\n  {setting}") from None


def _check_batch(nests: list[Nest], options: argparse.Namespace, totals: Counter[str]) -> None:
    flags = [f"--abort={options.abort}", f"--report-binding=0:{REPORT_BINDING}"]
    flags += [f"--on-failure={options.on_failure}", f"--bounds={options.bounds}"]
    errors: dict[Path, tools.ToolError] = {}
    for level, extra in LEVELS.items():
        folder = nests[0].binary(level).parent
        errors |= tools.compile_all([nest.path for nest in nests], folder, flags + extra)
    with Driver("dispatch-driver") as driver:
        driver.buffer("report", 4 * REPORT_WORDS, memory="host")
        for nest in nests:
            totals["programs"] += 1
            try:
                if nest.path in errors:
                    raise errors[nest.path]
                _check(nest, driver, options, totals)
            except (MismatchError, tools.ToolError, DriverError) as error:
                totals["failed"] += 1
                again = [*sys.argv[1:], f"--seed={nest.seed}", "--count=1", "--keep=build/fuzz"]
                print(f"seed {nest.seed} failed: {str(error).rstrip()}")
                print(f"  to repeat: scripts/fuzz-checks {shlex.join(again)}", flush=True)
                if isinstance(error, DriverError):
                    raise


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz-checks", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first program; even is MLIR, odd is GLSL")
    add("--count", type=int, default=100, help="programs")
    add("--size", type=int, default=8, help="statements in a program, roughly")
    add("--inputs", type=int, default=24, help="sets of inputs for each program")
    add("--interpret", type=int, default=6, help="how many of those the interpreter runs too")
    add("--abort", choices=["report", "exit"], default="report")
    add("--on-failure", choices=["abort", "continue"], default="abort")
    add("--bounds", choices=["abort", "clamp"], default="abort")
    add("--keep", type=Path, help="a folder in which to leave the programs and binaries")
    options = parser.parse_args()
    if min(options.count, options.inputs) < 1:
        parser.error("this would run nothing")
    # Optimizing takes lavapipe far longer than running these programs does.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    totals = Counter({"programs": 0, "failed": 0})
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), BATCH_SIZE):
        with tempfile.TemporaryDirectory() as temporary:
            folder = options.keep or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            nests = [
                _write(seed, folder, options.size) for seed in seeds[start : start + BATCH_SIZE]
            ]
            _check_batch(nests, options, totals)
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
