#!/usr/bin/env python3
"""Times checked kernels against unchecked ones on a Vulkan device.

With no step it does both. `prepare DIR` compiles every form and makes DIR self-contained;
`DIR/run_time.py run DIR` then needs only Python, NumPy and Vulkan, so it can run elsewhere.
Each DIR/forms/FORM/KERNEL.spv is measured, whoever made it.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import workloads
from checkers import BenchmarkError, print_rows
from driver import Driver, DriverError

HERE = Path(__file__).resolve().parent
REPORT_BYTES = 2**16
# As a float it is about 1e38, far from any result.
UNWRITTEN = 0x7EADBEEF
WARM_UP_SECONDS = 0.1
GOING_ON = ["--abort=report", "--on-failure=continue"]
RACE_FLAGS = [*GOING_ON, "--bounds=off", "--check=race"]
UNDEFINED_FLAGS = [*GOING_ON, "--bounds=off", "--check=uninit,barrier"]


Step = Callable[[Path, argparse.Namespace], None]


class Form(NamedTuple):
    macro: int
    # For shader-compile; None leaves glslang's binary as it is.
    flags: list[str] | None = None


class Suite(NamedTuple):
    title: str
    kernels: workloads.Workloads
    # The first is the one that the others are divided by.
    forms: dict[str, Form]


SUITES = [
    Suite(
        "Bounds checks",
        workloads.BOUNDS,
        {
            "unchecked": Form(0),
            "return": Form(1),
            "record": Form(2),
            "clamp": Form(3),
            "ours": Form(0, ["--abort=report", "--bounds=abort"]),
            "ours-continue": Form(0, GOING_ON),
            "ours-clamp": Form(0, ["--bounds=clamp"]),
            "ours-O0": Form(0, ["--abort=report", "--bounds=abort", "-O0"]),
            "ours-off": Form(0, ["--abort=report", "--bounds=off"]),
            "uninit-barrier": Form(0, UNDEFINED_FLAGS),
            "race": Form(0, RACE_FLAGS),
        },
    ),
    Suite(
        "Barrier safety",
        workloads.BARRIERS,
        {
            "unsafe-return": Form(1),
            "no-assert": Form(0),
            "ours": Form(2, ["--abort=report", "--bounds=off"]),
            "ours-exit": Form(2, ["--abort=exit", "--bounds=off"]),
            "uninit-barrier": Form(0, UNDEFINED_FLAGS),
            "race": Form(0, RACE_FLAGS),
        },
    ),
]


def call(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def compile_glsl(source: Path, binary: Path, macro: int = 0) -> None:
    flags = ["-V", "--target-env", "vulkan1.2", f"-I{HERE.parent / 'share'}", f"-DFORM={macro}"]
    call("glslang", *flags, source, "-o", binary)


def carry(program: Path, folder: Path) -> None:
    """Copies a program or library, and the libraries that it needs beyond the C library's."""
    needed = re.findall(r"=> (/.*) \(0x", call("ldd", program))
    for path in [program, *map(Path, needed)]:
        if not re.match(r"lib(c|m|dl|rt|pthread)\.so", path.name):
            call("strip", "--strip-unneeded", path, "-o", folder / path.name)


def chosen(name: str, patterns: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in patterns.split(","))


def prepare(folder: Path, options: argparse.Namespace) -> None:
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    for program in [options.driver or options.tools / "dispatch-driver", *options.carry]:
        carry(program, folder / "bin")
    for script in ("run_time.py", "checkers.py", "driver.py", "workloads.py"):
        shutil.copy(HERE / script, folder)
    compile_glsl(HERE / "compare.comp", folder / "compare.spv")
    for suite in SUITES:
        for index, (name, form) in enumerate(suite.forms.items()):
            for kernel in suite.kernels:
                if not chosen(kernel, options.kernels) or (
                    index and not chosen(name, options.forms)
                ):
                    continue
                binary = folder / "forms" / name / f"{kernel}.spv"
                binary.parent.mkdir(parents=True, exist_ok=True)
                compile_glsl(HERE / "kernels" / f"{kernel}.comp", binary, form.macro)
                if form.flags is not None:
                    compiler = options.tools / "shader-compile"
                    call(compiler, binary, "-o", binary, "--report-binding=0:7", *form.flags)


class Bench:
    """One kernel's buffers on the device, and its forms."""

    spare_bytes = 0

    def __init__(self, driver: Driver, workload: workloads.Workload) -> None:
        self.driver, self.workload = driver, workload
        self.names = [f"buffer{i}" for i in range(len(workload.buffers))]
        self.outputs: dict[str, workloads.Buffer] = {}
        self.parameters = workload.packed_parameters()
        driver.buffer("parameters", len(self.parameters), self.parameters)
        for name, buffer in zip(self.names, workload.buffers, strict=True):
            driver.buffer(name, 4 * buffer.words + self.spare_bytes)
            if buffer.pattern is not None:
                driver.buffer(f"{name}.pattern", buffer.pattern.nbytes, buffer.pattern.tobytes())
            if buffer.tolerance is not None:
                driver.buffer(f"{name}.expected", 4 * buffer.words)
                self.outputs[name] = buffer
            self.reset(name, buffer)
        driver.submit()

    def reset(self, name: str, buffer: workloads.Buffer) -> None:
        if buffer.pattern is None:
            self.driver.fill(name, UNWRITTEN)
            return
        size, period = 4 * buffer.words, buffer.pattern.nbytes
        for offset in range(0, size, period):
            self.driver.copy(f"{name}.pattern", name, offset, min(period, size - offset))

    def dispatch(self, form: str) -> None:
        buffers = [*self.names, "parameters"]
        self.driver.dispatch(form, self.workload.groups, buffers, "report", self.parameters)

    def check(self, form: str, is_baseline: bool) -> str | None:
        """Runs a form on fresh data, and says what is wrong with its results."""
        driver = self.driver
        driver.fill("report", 0)
        driver.fill("differences", 0)
        for name, buffer in self.outputs.items():
            self.reset(name, buffer)
        self.dispatch(form)
        for name, buffer in self.outputs.items():
            if is_baseline:
                driver.copy(name, f"{name}.expected", 0, 4 * buffer.words)
            buffers = [f"{name}.expected", name, "differences"]
            push = struct.pack("If", UNWRITTEN, buffer.tolerance)
            driver.dispatch(
                "compare.spv", min(1024, buffer.words // 4096 + 1), buffers, "report", push
            )
        driver.submit()
        if any(driver.read("report")):
            return "it reported a failure"
        (differences,) = struct.unpack("I", driver.read("differences"))
        return f"{differences} words of its output are wrong" if differences else None

    def round(self, forms: list[str]) -> dict[str, float]:
        """Milliseconds for each form. The device is busy before the first is timed."""
        self.dispatch(forms[-1])
        self.driver.timestamp()
        for form in forms:
            self.dispatch(form)
            self.driver.timestamp()
        stamps = self.driver.submit()
        return {form: (stamps[i + 1] - stamps[i]) / 1e6 for i, form in enumerate(forms)}

    def warm_up(self, forms: list[str]) -> None:
        end = time.monotonic() + WARM_UP_SECONDS
        while time.monotonic() < end:
            self.round(forms)

    def measure(self, forms: list[str], rounds: int) -> dict[str, list[float]]:
        """Each round has a new order, so that no form always inherits the same caches."""
        self.warm_up(forms)
        shuffler = random.Random(0)
        times = [self.round(shuffler.sample(forms, len(forms))) for _ in range(rounds)]
        return {form: [one[form] for one in times] for form in forms}


class Result(NamedTuple):
    milliseconds: float
    # The median of the rounds' own ratios, which a drifting clock does not move.
    ratio: float
    # The distance between their quartiles.
    spread: float
    size: int


def summarize(times: list[float], baseline: list[float], binary: Path) -> Result:
    ratios = [ours / theirs for ours, theirs in zip(times, baseline, strict=True)]
    low, middle, high = statistics.quantiles(ratios, method="inclusive")
    return Result(statistics.median(times), middle, high - low, binary.stat().st_size)


def print_table(title: str, results: dict[str, dict[str, Result]]) -> None:
    baseline, *forms = dict.fromkeys(form for row in results.values() for form in row)
    rows = [[title, f"{baseline}, ms", *forms, "spread"]]
    for kernel, row in results.items():
        cells = [f"{row[form].ratio:.3f}" if form in row else "" for form in forms]
        spread = max(result.spread for result in row.values())
        rows.append([kernel, f"{row[baseline].milliseconds:.3f}", *cells, f"{spread:.3f}"])
    columns = [[row[form].ratio for row in results.values() if form in row] for form in forms]
    rows.append(
        ["Geometric mean", "", *(f"{statistics.geometric_mean(c):.3f}" for c in columns), ""]
    )
    rows.append(["Worst", "", *(f"{max(c):.3f}" for c in columns), ""])
    print_rows(rows)


def find_forms(suite: Suite, kernel: str, folders: list[Path], patterns: str) -> dict[str, Path]:
    """The binaries of a kernel by form, the baseline first."""
    found = {f.name: f / f"{kernel}.spv" for f in folders if (f / f"{kernel}.spv").exists()}
    baseline = next(iter(suite.forms))
    if baseline not in found:
        return {}
    names = [name for name in [*suite.forms, *found] if name in found and chosen(name, patterns)]
    return {name: found[name] for name in [baseline, *names]}


def open_driver(
    folder: Path,
    device: str,
    environment: Mapping[str, str] = os.environ,
    prefix: Sequence[str] = (),
) -> Driver:
    libraries = filter(None, [str(folder / "bin"), environment.get("LD_LIBRARY_PATH")])
    environment = {**environment, "LD_LIBRARY_PATH": ":".join(libraries)}
    return Driver(folder / "bin/dispatch-driver", device, environment, prefix)


def run(folder: Path, options: argparse.Namespace) -> None:
    folders = [*sorted((folder / "forms").iterdir()), *(path.resolve() for path in options.extra)]
    start = time.monotonic()
    faults = []
    saved = {}
    with open_driver(folder, options.device) as driver:
        size = options.size or ("small" if driver.device_type == "cpu" else "large")
        print(f"{driver.device_name}; {size} sizes; the median of {options.rounds} rounds")
        driver.shader("compare.spv", (folder / "compare.spv").read_bytes())
        driver.buffer("report", REPORT_BYTES)
        driver.buffer("differences", 4)
        for suite in SUITES:
            results = {}
            for kernel, make_workload in suite.kernels.items():
                forms = find_forms(suite, kernel, folders, options.forms)
                if not forms or not chosen(kernel, options.kernels):
                    continue
                bench = Bench(driver, make_workload(size == "large"))
                for index, (form, binary) in enumerate(forms.items()):
                    driver.shader(form, binary.read_bytes())
                    if fault := bench.check(form, is_baseline=index == 0):
                        faults.append(f"{kernel}, {form}: {fault}")
                times = bench.measure(list(forms), options.rounds)
                baseline = next(iter(times.values()))
                results[kernel] = {f: summarize(times[f], baseline, forms[f]) for f in forms}
                saved[kernel] = {form: r._asdict() for form, r in results[kernel].items()}
            if results:
                print_table(suite.title, results)
    if not saved:
        raise BenchmarkError("no kernel was chosen")
    setting = {"device": driver.device_name, "size": size, "rounds": options.rounds}
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps({**setting, "faults": faults, "kernels": saved}, indent=1))
    if faults:
        raise BenchmarkError("\n".join(faults))
    print(f"\nAll outputs agree and no failure was reported ({time.monotonic() - start:.0f} s).")


def make_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    """With the flags of any benchmark that has the steps `prepare` and `run`."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("step", nargs="?", choices=["prepare", "run"])
    add("folder", nargs="?", type=Path, metavar="DIR")
    add("--kernels", default=".*", help="names or regular expressions, with commas")
    add("--tools", type=Path, default=HERE.parent / "build/bin", help="the folder of our tools")
    add("--device", default="", help="an index, or a part of a name or type")
    add("--size", choices=["small", "large"], help="by default small on a CPU")
    add("--rounds", type=int, default=rounds, help="timings of each form, 2 or more")
    return parser


def take_steps(
    parser: argparse.ArgumentParser, kernels: list[str], prepare: Step, run: Step
) -> int:
    options = parser.parse_args()
    if options.step and not options.folder:
        parser.error(f"{options.step} needs a folder")
    if not any(chosen(kernel, options.kernels) for kernel in kernels):
        parser.error(f"--kernels matches none of {', '.join(kernels)}")
    if options.rounds < 2:
        parser.error("--rounds must be at least 2")
    try:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(options.folder or temporary).resolve()
            if options.step != "run":
                prepare(folder, options)
            if options.step != "prepare":
                run(folder, options)
    except (BenchmarkError, DriverError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def main() -> int:
    parser = make_parser(__doc__, rounds=31)
    parser.add_argument("--forms", default=".*", help="like --kernels; the baseline always runs")
    add = parser.add_argument_group("prepare").add_argument
    add("--driver", type=Path, help="dispatch-driver, if it is not among the tools")
    add(
        "--carry",
        type=Path,
        action="append",
        default=[],
        help="another program or library for DIR/bin",
    )
    add = parser.add_argument_group("run").add_argument
    add("--extra", type=Path, action="append", default=[], help="a form: a folder of KERNEL.spv")
    add("--json", type=Path, default=Path("build/run-time.json"), help="where the results go")
    kernels = [kernel for suite in SUITES for kernel in suite.kernels]
    return take_steps(parser, kernels, prepare, run)


if __name__ == "__main__":
    sys.exit(main())
