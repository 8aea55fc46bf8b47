#!/usr/bin/env python3
"""Measures shader-compile against `spirv-opt -O` on folders of .spv files, and how it scales."""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import scaling
from scaling import Usage, spawn

CHECKED = ["--abort=report", "--bounds=abort"]
# Small enough to be quick, large enough that start-up does not hide the growth.
SCALING_SIZES = {
    "asserts": 1000,
    "early-returns": 1000,
    "accesses": 1000,
    "loops": 100,
    "functions": 200,
    "entry-points": 100,
    "locals-across-breaks": 200,
    "locals-across-checks": 200,
}


def gather(folders: list[Path], sample: int | None, into: Path) -> dict[Path, Path]:
    """Copies the files to names that differ, as one output folder needs. Maps them to their own."""
    files = sorted(file for folder in folders for file in folder.rglob("*.spv"))
    if sample is not None and sample < len(files):
        files = random.Random(0).sample(files, sample)
    return {Path(shutil.copy(file, into / f"{i}.spv")): file for i, file in enumerate(files)}


def total(usages: list[Usage]) -> dict[str, float]:
    return {"wall": sum(u.seconds for u in usages), "cpu": sum(u.cpu_seconds for u in usages)}


def measure_corpus(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    output = folder / "out.spv"
    commands = {
        "spirv-opt -O": [options.spirv_opt, "-O"],
        "shader-compile": [options.compiler, *CHECKED],
    }
    usages: dict[str, list[Usage]] = {name: [] for name in commands}
    files, refused, sizes, sizes_with_checks = [], [], [], []
    for index, (file, original) in enumerate(
        gather(options.folders, options.sample, folder).items()
    ):
        # The tools take turns, and turns at going first, so that both see the same machine.
        order = list(commands)[:: 1 if index % 2 else -1]
        runs: dict[str, list[Usage]] = {name: [] for name in order}
        try:
            for name in order * options.repeats:
                runs[name].append(spawn([*commands[name], file, "-o", output], quiet=True))
                if name == "shader-compile":
                    checked = output.read_bytes()
            spawn(
                [options.compiler, "--abort=report", "--bounds=off", file, "-o", output], quiet=True
            )
        except subprocess.CalledProcessError as error:
            refused.append(f"{original} ({Path(error.cmd[0]).name})")
            continue
        files.append(file)
        for name in order:
            usages[name].append(min(runs[name]))
        sizes.append(len(checked) / file.stat().st_size)
        if checked != output.read_bytes():
            sizes_with_checks.append(sizes[-1])
    if not files:
        sys.exit("error: no file passed both tools")

    times = {f"{name}, a process for each file": total(usages[name]) for name in commands}
    together = [options.compiler, *CHECKED, *files, "-o", f"{folder}/all/"]
    batches: dict[int, list[Usage]] = {threads: [] for threads in options.threads}
    for threads in options.threads * options.repeats:
        batches[threads].append(spawn([*together, f"-j{threads}"], quiet=True))
    for threads, batch in batches.items():
        times[f"shader-compile -j{threads}, one process"] = total([min(batch)])
    groups = {"all files": sizes, "files that got checks": sizes_with_checks}
    return {
        "files": len(files),
        "refused": refused,
        "seconds": times,
        "size ratios": {
            name: {"files": len(ratios), "median": statistics.median(ratios), "worst": max(ratios)}
            for name, ratios in groups.items()
            if ratios
        },
    }


def print_corpus(results: dict[str, Any]) -> None:
    print(f"{results['files']} files; {len(results['refused'])} more were refused by a tool\n")
    print("| Command | Wall, s | Ratio | CPU, s | Ratio |\n|---|---|---|---|---|")
    baseline = next(iter(results["seconds"].values()))
    for name, seconds in results["seconds"].items():
        cells = [
            f"{seconds[clock]:.2f} | {seconds[clock] / baseline[clock]:.2f}" for clock in seconds
        ]
        print("|", " | ".join([name, *cells]), "|")
    print("\n| Output size over input size | Files | Median | Worst |\n|---|---|---|---|")
    for name, ratios in results["size ratios"].items():
        print(f"| {name} | {ratios['files']} | {ratios['median']:.2f} | {ratios['worst']:.2f} |")
    print(flush=True)


def measure_scaling(options: argparse.Namespace) -> dict[str, Any]:
    results = {}
    print("| Input | N | N; 10 N | Time ratio | Memory ratio | Size ratio |")
    print("|---|---|---|---|---|---|")
    for shape, usual in SCALING_SIZES.items():
        count = max(1, round(usual * options.scale))
        small, large = (
            scaling.measure(options.compiler, scaling.SHAPES[shape](n), "report", options.repeats)
            for n in (count, 10 * count)
        )
        costs = "; ".join(
            f"{c.seconds:.2f} s, {c.memory / scaling.MIB:.0f} MiB" for c in (small, large)
        )
        ratios = " | ".join(f"{b / a:.1f}" for a, b in zip(small, large, strict=True))
        print(f"| {shape} | {count} | {costs} | {ratios} |", flush=True)
        results[shape] = {"count": count, "small": small._asdict(), "large": large._asdict()}
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    build = Path(__file__).resolve().parents[1] / "build"
    add("folders", nargs="*", type=Path, help="searched for .spv files; with none, only scaling")
    add("--compiler", type=Path, default=build / "bin/shader-compile")
    add("--spirv-opt", default="spirv-opt")
    add("--sample", type=int, help="take only this many files")
    add("--repeats", type=int, default=3, help="the quickest of them counts")
    add("--threads", type=int, nargs="+", default=[1, 2])
    add("--scale", type=float, default=1, help="multiplies the inputs for scaling; 0 leaves it out")
    add("--json", type=Path, default=build / "compile-time.json", help="where the results go")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    results = {}
    try:
        if options.folders:
            with tempfile.TemporaryDirectory() as folder:
                results["corpus"] = measure_corpus(options, Path(folder))
            print_corpus(results["corpus"])
        if options.scale > 0:
            results["scaling"] = measure_scaling(options)
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed")
    except OSError as error:
        sys.exit(f"error: {error}")
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps(results, indent=1))
    return 0


if __name__ == "__main__":
    sys.exit(main())
