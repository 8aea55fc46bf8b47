#!/usr/bin/env python3
"""Times the kernels, written with device addresses, plain, under shader-sanitize and under GPU-AV.

Each checker has a process of its own for each number of live buffers, and they take turns on the
device. In each, the output must be that of the kernel with descriptors. `prepare DIR` and
`DIR/addresses.py run DIR` are the two halves, as for run_time.py.
"""

import argparse
import re
import shutil
import statistics
import struct
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import checkers
import run_time
import workloads
from checkers import BenchmarkError, Checker
from driver import Driver, DriverError

HERE = Path(__file__).resolve().parent
BUFFER = re.compile(r"layout\(binding = (\d+)\) (.*buffer (\w+) \{(.*)\};)")
PUSHED = re.compile(r"layout\(push_constant\) uniform Parameters \{(.*)\};\n")
# The addresses are pushed after this many bytes of parameters, in the order of their bindings.
PARAMETER_BYTES = 32
# About as many as a kernel's data, and what judges its output, take anyway.
OWN_BUFFERS = 10


def use_addresses(source: str) -> str:
    """A kernel whose buffers are references, which it finds in its push constants."""
    pushed = PUSHED.search(source)
    members = [pushed[1]] if pushed else []
    source = PUSHED.sub("", source)
    buffers = list(BUFFER.finditer(source))
    head, body = source[: buffers[-1].end()], source[buffers[-1].end() :]
    for binding, _, block, fields in (buffer.groups() for buffer in buffers):
        members.append(f"layout(offset = {PARAMETER_BYTES + 8 * int(binding)}) {block} to{block};")
        for field in re.findall(r"(\w+)(?:\[\])?[,;]", fields):
            body = re.sub(rf"(?<![.\w]){field}\b", f"to{block}.{field}", body)
    head = BUFFER.sub(r"layout(buffer_reference, std430) \2", head)
    head = head.replace("#include", "#extension GL_EXT_buffer_reference : require\n#include", 1)
    return f"{head}\nlayout(push_constant) uniform Pushed {{ {' '.join(members)} }};{body}"


def get_kernels(options: argparse.Namespace) -> list[str]:
    return [kernel for kernel in workloads.BOUNDS if run_time.chosen(kernel, options.kernels)]


def prepare(folder: Path, options: argparse.Namespace) -> None:
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    run_time.carry(options.tools / "dispatch-driver", folder / "bin")
    for script in HERE.glob("*.py"):
        shutil.copy(script, folder)
    run_time.compile_glsl(HERE / "compare.comp", folder / "compare.spv")
    sources = shutil.copytree(HERE / "kernels", folder / "kernels", dirs_exist_ok=True)
    for kernel in get_kernels(options):
        source = sources / f"{kernel}.comp"
        run_time.compile_glsl(source, sources / f"{kernel}.descriptors.spv")
        source.write_text(use_addresses(source.read_text(encoding="utf-8")), encoding="utf-8")
        run_time.compile_glsl(source, sources / f"{kernel}.addresses.spv")


class Bench(run_time.Bench):
    # lavapipe runs a loop once more for no invocation, and there loads what all would share.
    spare_bytes = 256

    def __init__(self, driver: Driver, workload: workloads.Workload) -> None:
        super().__init__(driver, workload)
        assert len(self.parameters) <= PARAMETER_BYTES
        addresses = [struct.pack("Q", driver.address(n)) for n in [*self.names, "parameters"]]
        self.pushed = self.parameters.ljust(PARAMETER_BYTES, b"\0") + b"".join(addresses)

    def dispatch(self, form: str) -> None:
        if form == "addresses":
            self.driver.dispatch(form, self.workload.groups, [], "report", self.pushed)
        else:
            super().dispatch(form)


class Column(NamedTuple):
    checker: Checker
    live: int

    def __str__(self) -> str:
        return f"{self.checker.name}, {self.live} buffers"


def list_columns(options: argparse.Namespace) -> Iterator[Column]:
    chosen = checkers.from_options(options)
    for live in options.buffers:
        for checker in chosen:
            if live <= options.gpu_av_limit or not isinstance(checker, checkers.GpuAv):
                yield Column(checker, live)


def start(column: Column, folder: Path, scratch: Path, device: str) -> Driver:
    prefix, environment = column.checker.launch(scratch)
    driver = run_time.open_driver(folder, device, environment, prefix)
    driver.shader("compare.spv", (folder / "compare.spv").read_bytes())
    driver.buffer("report", run_time.REPORT_BYTES)
    driver.buffer("differences", 4)
    driver.crowd(max(column.live - OWN_BUFFERS, 0))
    return driver


def measure(
    drivers: dict[Column, Driver], stem: Path, workload: workloads.Workload, rounds: int
) -> dict[Column, list[float]]:
    def set_up(column: Column) -> Bench:
        bench = Bench(drivers[column], workload)
        for form in ("descriptors", "addresses"):
            try:
                bench.driver.shader(form, stem.with_suffix(f".{form}.spv").read_bytes())
                fault = bench.check(form, is_baseline=form == "descriptors")
            except DriverError as error:
                fault = str(error)
            if fault:
                raise BenchmarkError(f"{stem.name} with {form}, {column}: {fault}")
        return bench

    with ThreadPoolExecutor() as pool:
        benches = dict(zip(drivers, pool.map(set_up, drivers), strict=True))
    # The device has been idle, and has lowered its clock.
    next(iter(benches.values())).warm_up(["addresses"])
    times: dict[Column, list[float]] = {column: [] for column in benches}
    for _ in range(rounds):
        for column, bench in benches.items():
            times[column].append(bench.round(["addresses"])["addresses"])
    return times


def print_ratios(times: dict[str, dict[Column, list[float]]], columns: list[Column]) -> None:
    """Each checker is divided by the plain process that has as many buffers."""
    plain = columns[0].checker

    def divide(kernel: str, column: Column) -> float:
        pairs = zip(times[kernel][column], times[kernel][Column(plain, column.live)], strict=True)
        return statistics.median(ours / theirs for ours, theirs in pairs)

    ratios = {c: {k: divide(k, c) for k in times} for c in columns if c.checker is not plain}
    rows = [["Kernel", "plain, ms", *map(str, ratios)]]
    for kernel, row in times.items():
        cells = [statistics.median(row[columns[0]]), *(r[kernel] for r in ratios.values())]
        rows.append([kernel, *(f"{cell:.3f}" for cell in cells)])
    means = [statistics.geometric_mean(column.values()) for column in ratios.values()]
    rows.append(["Geometric mean", "", *(f"{mean:.3f}" for mean in means)])
    rows.append(["Worst", "", *(f"{max(column.values()):.3f}" for column in ratios.values())])
    checkers.print_rows(rows)


def run_in(scratch: Path, folder: Path, options: argparse.Namespace) -> None:
    folders = {column: scratch / str(column) for column in list_columns(options)}
    with ExitStack() as stack:
        drivers = {
            column: stack.enter_context(start(column, folder, own, options.device))
            for column, own in folders.items()
        }
        first = next(iter(drivers.values()))
        size = options.size or ("small" if first.device_type == "cpu" else "large")
        print(f"{first.device_name}; {size} sizes; the median of {options.rounds} rounds")
        kernels = get_kernels(options)
        pool = stack.enter_context(ThreadPoolExecutor(2))
        made = pool.map(lambda kernel: workloads.BOUNDS[kernel](size == "large"), kernels)
        times = {}
        try:
            for kernel, workload in zip(kernels, made, strict=True):
                stem = folder / "kernels" / kernel
                times[kernel] = measure(drivers, stem, workload, options.rounds)
        finally:
            if times:
                print_ratios(times, list(folders))
    remarks = [f"{c}: {text}" for c, own in folders.items() for text in c.checker.take_remarks(own)]
    if remarks:
        raise BenchmarkError("\n".join(remarks))
    print("\nAll outputs agree and no failure was reported.")


def run(folder: Path, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run_in(Path(scratch), folder, options)


def main() -> int:
    parser = run_time.make_parser(__doc__, rounds=15)
    add = parser.add_argument
    add("--buffers", type=int, nargs="+", default=[10, 100_000], help="numbers of live buffers")
    add(
        "--gpu-av-limit",
        type=int,
        default=1000,
        help="leaves GPU-AV out past this many buffers, since an access may search them one by one",
    )
    checkers.add_options(parser)
    return run_time.take_steps(parser, list(workloads.BOUNDS), prepare, run)


if __name__ == "__main__":
    sys.exit(main())
