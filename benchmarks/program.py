#!/usr/bin/env python3
"""Times any Vulkan program plain, under shader-sanitize and under GPU-AV, and compares its results.

In each round the checkers take turns. Each runs the program with empty shader caches, the
driver's and its own, and then again with those caches warm. A ratio is against the plain run of
the same round with the same caches, and the median of the rounds is printed.
"""

import argparse
import json
import math
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import checkers
from checkers import BenchmarkError, Checker

WHOLE_RUN = "whole run, s"


class Figure(NamedTuple):
    name: str
    pattern: re.Pattern[str]


class Run(NamedTuple):
    figures: dict[str, float]
    result: str
    remarks: list[str]


# By caches and checker, a run for each round.
Runs = dict[str, dict[str, list[Run]]]


def parse_pattern(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text, re.MULTILINE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from error
    if pattern.groups != 1:
        raise argparse.ArgumentTypeError(f"'{text}' needs exactly one group in parentheses")
    return pattern


def parse_figure(text: str) -> Figure:
    name, _, pattern = text.partition("=")
    if not name or not pattern:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=PATTERN")
    return Figure(name, parse_pattern(pattern))


def to_number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def read_figure(figure: Figure, output: str) -> float:
    numbers = [to_number(word) for word in figure.pattern.findall(output)]
    if not numbers or not all(0 < number < math.inf for number in numbers):
        raise BenchmarkError(f"found no positive number for '{figure.name}' in:\n{output[-2000:]}")
    return statistics.median(numbers)


def read_result(output: str, options: argparse.Namespace) -> str:
    if options.result:
        output = " ".join(options.result.findall(output))
    else:
        for figure in options.figure:
            output = figure.pattern.sub("", output)
    if not output.strip():
        raise BenchmarkError("the program printed no result to compare")
    return output.strip()


def run_once(checker: Checker, folder: Path, options: argparse.Namespace) -> Run:
    prefix, environment = checker.launch(folder)
    start = time.perf_counter()
    with subprocess.Popen(
        [*prefix, *options.command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        encoding="utf-8",
        errors="backslashreplace",
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=options.timeout)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGKILL)
            raise
    seconds = time.perf_counter() - start
    if not checker.has_succeeded(process.returncode):
        raise BenchmarkError(f"{checker.name}: exit status {process.returncode}\n{errors[-2000:]}")
    figures = {figure.name: read_figure(figure, output + errors) for figure in options.figure}
    result = read_result(checker.remove_own_lines(output), options)
    return Run({**figures, WHOLE_RUN: seconds}, result, checker.take_remarks(folder))


def measure(chosen: list[Checker], options: argparse.Namespace) -> Runs:
    runs: Runs = defaultdict(lambda: defaultdict(list))
    for number in range(options.rounds):
        # Another checker leads each round, so that none always inherits the same machine.
        first = number % len(chosen)
        for checker in chosen[first:] + chosen[:first]:
            with tempfile.TemporaryDirectory() as folder:
                for caches in ["empty"] if options.no_warm else ["empty", "warm"]:
                    runs[caches][checker.name].append(run_once(checker, Path(folder), options))
    return runs


def print_ratios(runs: Runs) -> None:
    plain, *others = runs["empty"]
    rows = [["Figure", "Caches", plain, *others]]
    for figure in runs["empty"][plain][0].figures:
        for caches, by_checker in runs.items():
            values = {name: [r.figures[figure] for r in rs] for name, rs in by_checker.items()}
            rows.append([figure, caches, f"{statistics.median(values[plain]):.4g}"])
            for name in others:
                ratios = (a / b for a, b in zip(values[name], values[plain], strict=True))
                value, ratio = statistics.median(values[name]), statistics.median(ratios)
                rows[-1].append(f"{value:.4g} ({ratio:.3f})")
    checkers.print_rows(rows)


def agree(expected: str, actual: str, tolerance: float) -> bool:
    def agree_words(a: str, b: str) -> bool:
        distance = abs(to_number(a) - to_number(b))
        return a == b or distance < tolerance * (1 + abs(to_number(a)))

    a, b = expected.split(), actual.split()
    return len(a) == len(b) and all(map(agree_words, a, b))


def judge(runs: Runs, tolerance: float) -> None:
    named = [(name, run) for group in runs.values() for name, rs in group.items() for run in rs]
    print()
    for remark in dict.fromkeys(f"{name}: {text}" for name, run in named for text in run.remarks):
        print(remark)
    expected = named[0][1].result
    faults = dict.fromkeys(
        f"{name} gave: {run.result[:500]}"
        for name, run in named
        if not agree(expected, run.result, tolerance)
    )
    if faults:
        lines = ["the results differ", f"the first plain run gave: {expected[:500]}", *faults]
        raise BenchmarkError("\n".join(lines))
    print(f"The results of all {len(named)} runs agree.")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("command", nargs="+", metavar="WORD", help="the program and its arguments, after --")
    add(
        "--figure",
        type=parse_figure,
        action="append",
        default=[],
        metavar="NAME=PATTERN",
        help="a number that the program prints: a regular expression with one group; "
        "of several matches the median counts",
    )
    add(
        "--result",
        type=parse_pattern,
        metavar="PATTERN",
        help="the part of standard output that must agree; by default all but the figures",
    )
    add("--tolerance", type=float, default=0, help="lets a result's x differ by this times 1 + |x|")
    add("--rounds", type=int, default=3)
    add("--no-warm", action="store_true", help="leaves out the runs with warm caches")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="for each run")
    add("--json", type=Path, help="a file for every run's figures")
    checkers.add_options(parser)
    options = parser.parse_args(arguments)
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        runs = measure(checkers.from_options(options), options)
        print(f"{shlex.join(options.command)}; the median of {options.rounds} rounds")
        print_ratios(runs)
        if options.json:
            saved = {
                caches: {name: [run._asdict() for run in rs] for name, rs in group.items()}
                for caches, group in runs.items()
            }
            options.json.write_text(json.dumps({"version": 1, "runs": saved}, indent=1))
        judge(runs, options.tolerance)
    except (BenchmarkError, OSError, subprocess.TimeoutExpired) as error:
        sys.stdout.flush()
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
