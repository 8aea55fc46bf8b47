#!/usr/bin/env python3
"""Measures how compile time, memory and output grow with the input."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

MIB = 2**20
ENTRY = """shader.entry compute @main(
    %lane: i32 builtin(LocalInvocationIndex),
    %src: memref<?xi32> storage(0, 0) readonly,
    %dst: memref<?xi32> storage(0, 1))
    workgroup_size(4, 1, 1) {{
  %i = arith.index_castui %lane : i32 to index
  %word = memref.load %src[%i] : memref<?xi32>
  %five = arith.constant 5 : i32
  %v = arith.shrui %word, %five : i32
{}  memref.store %word, %dst[%i] : memref<?xi32>
  shader.return
}}
"""


def _differs(k: int) -> str:
    return f"  %k{k} = arith.constant {k} : i32\n  %ok{k} = arith.cmpi ne, %v, %k{k} : i32\n"


def asserts(count: int) -> str:
    """Asserts in a row. Each rules out one value, so none follows from the others."""
    return ENTRY.format(
        "".join(
            _differs(k) + f'  shader.assert %ok{k}, "{{}} is {k}"(%v : i32)\n' for k in range(count)
        )
    )


def early_returns(count: int) -> str:
    """A chain of blocks, each of which may store and return."""
    return ENTRY.format(
        "".join(
            _differs(k) + f"  cf.cond_br %ok{k}, ^next{k}, ^leave{k}\n^leave{k}:\n"
            f"  memref.store %k{k}, %dst[%i] : memref<?xi32>\n  shader.return\n^next{k}:\n"
            for k in range(count)
        )
    )


def call_tree(depth: int) -> str:
    """Each level calls the next twice. The leaf counts up, and fails at a limit."""
    text = f"""func.func private @level{depth}(%v: i32) -> i32 {{
  %limit = arith.constant 100000 : i32
  %ok = arith.cmpi ult, %v, %limit : i32
  shader.assert %ok, "{{}} is too large"(%v : i32)
  %step = arith.constant 1000 : i32
  %next = arith.addi %v, %step : i32
  return %next : i32
}}
"""
    for level in reversed(range(depth)):
        text += f"""func.func private @level{level}(%v: i32) -> i32 {{
  %a = func.call @level{level + 1}(%v) : (i32) -> i32
  %b = func.call @level{level + 1}(%a) : (i32) -> i32
  return %b : i32
}}
"""
    return text + ENTRY.format("  %unused = func.call @level0(%v) : (i32) -> i32\n")


def _gather(k: int, start: str) -> str:
    return (
        f"  %k{k} = arith.constant {k + 2} : index\n  %at{k} = arith.muli {start}, %k{k} : index\n"
        f"  %w{k} = memref.load %src[%at{k}] : memref<?xi32>\n"
        f"  memref.store %w{k}, %dst[%at{k}] : memref<?xi32>\n"
    )


def _loop(k: int) -> str:
    return f"  scf.for %j{k} = %zero to %i step %one {{\n{_gather(k, f'%j{k}')}  }}\n"


_COUNTING = "  %zero = arith.constant 0 : index\n  %one = arith.constant 1 : index\n"


def accesses(count: int) -> str:
    """Loads and stores in a row, each of which keeps its bounds check."""
    return ENTRY.format("".join(_gather(k, "%i") for k in range(count)))


def loops(count: int) -> str:
    """Loops in a row, each of which gets a copy without checks."""
    return ENTRY.format(_COUNTING + "".join(map(_loop, range(count))))


def functions(count: int) -> str:
    """Functions of one such loop, each called once."""
    buffer = "memref<?xi32>"
    text = "".join(
        f"func.func private @f{k}(%src: {buffer}, %dst: {buffer}, %i: index) {{\n"
        f"{_COUNTING}{_loop(k)}  return\n}}\n"
        for k in range(count)
    )
    signature = f"({buffer}, {buffer}, index) -> ()"
    calls = (f"  func.call @f{k}(%src, %dst, %i) : {signature}\n" for k in range(count))
    return text + ENTRY.format("".join(calls))


def entry_points(count: int) -> str:
    """Entry points that share their buffers, each with a check ahead of a barrier."""
    entry = ENTRY.format(_gather(0, "%i") + "  shader.barrier\n")
    return "".join(entry.replace("@main", f"@main{k}") for k in range(count))


def locals_across_breaks(count: int) -> str:
    """A loop with a break after each of its locals changes. All of them are read behind it."""
    cell = "memref<i32>"
    text = "  %limit = arith.constant 60000 : i32\n"
    for k in range(count):
        text += f"  %l{k} = memref.alloca() : {cell}\n  memref.store %v, %l{k}[] : {cell}\n"
    text += "  cf.br ^step0\n"
    for k in range(count):
        text += f"""^step{k}:
  %a{k} = memref.load %l{k}[] : {cell}
  %b{k} = memref.load %l{(k - 1) % count}[] : {cell}
  %c{k} = arith.addi %a{k}, %b{k} : i32
  %d{k} = arith.addi %c{k}, %five : i32
  memref.store %d{k}, %l{k}[] : {cell}
  %done{k} = arith.cmpi ugt, %d{k}, %limit : i32
  cf.cond_br %done{k}, ^end, ^step{(k + 1) % count}
"""
    text += "^end:\n  %sum0 = arith.constant 0 : i32\n"
    for k in range(count):
        text += f"  %r{k} = memref.load %l{k}[] : {cell}\n"
        text += f"  %sum{k + 1} = arith.addi %sum{k}, %r{k} : i32\n"
    return ENTRY.format(text).replace("store %word,", f"store %sum{count},")


def locals_across_checks(count: int) -> str:
    """A loop that carries many sums past a check for each, ahead of a barrier."""
    each = range(count)
    sums = ", ".join(f"%a{k} = %v" for k in each)
    types = ", ".join("i32" for _ in each)
    text = _COUNTING + "  %mask = arith.constant 255 : i32\n"
    text += f"  %r:{count} = scf.for %j = %zero to %i step %one iter_args({sums}) -> ({types}) {{\n"
    for k in each:
        text += f"""    %low{k} = arith.andi %{f"b{k - 1}" if k else "a0"}, %mask : i32
    %at{k} = arith.index_castui %low{k} : i32 to index
    %w{k} = memref.load %src[%at{k}] : memref<?xi32>
    %b{k} = arith.addi %a{k}, %w{k} : i32
    memref.store %b{k}, %dst[%i] : memref<?xi32>
"""
    text += f"    scf.yield {', '.join(f'%b{k}' for k in each)} : {types}\n  }}\n"
    text += "  shader.barrier\n  %sum0 = arith.constant 0 : i32\n"
    text += "".join(f"  %sum{k + 1} = arith.addi %sum{k}, %r#{k} : i32\n" for k in each)
    return ENTRY.format(text).replace("store %word,", f"store %sum{count},")


SHAPES = {
    "asserts": asserts,
    "early-returns": early_returns,
    "call-tree": call_tree,
    "accesses": accesses,
    "loops": loops,
    "functions": functions,
    "entry-points": entry_points,
    "locals-across-breaks": locals_across_breaks,
    "locals-across-checks": locals_across_checks,
}


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int


def spawn(command: Sequence[str | Path], quiet: bool = False) -> Usage:
    """What one whole process takes."""
    words = [str(word) for word in command]
    actions = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)] if quiet else []
    start = time.perf_counter()
    process = os.posix_spawnp(words[0], words, os.environ, file_actions=actions)
    _, status, usage = os.wait4(process, 0)
    elapsed = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return Usage(elapsed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


class Cost(NamedTuple):
    seconds: float
    memory: int
    size: int


def measure(compiler: Path, text: str, strategy: str, repeats: int) -> Cost:
    """The least cost of several runs of one whole process."""
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "in.mlir"), Path(folder, "out.spv")
        source.write_text(text)
        flags = ["--no-validate", f"--abort={strategy}"]
        usage = min(spawn([compiler, source, "-o", binary, *flags]) for _ in range(repeats))
        return Cost(usage.seconds, usage.memory, binary.stat().st_size)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[1] / "build/bin/shader-compile"
    parser.add_argument("--compiler", type=Path, default=default)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--print", nargs=2, metavar=("SHAPE", "N"), help=f"print one of {', '.join(SHAPES)}"
    )
    options = parser.parse_args()
    if options.print:
        print(SHAPES[options.print[0]](int(options.print[1])), end="")
        return 0

    def cost(shape: str, size: int, strategy: str) -> Cost:
        return measure(options.compiler, SHAPES[shape](size), strategy, options.repeats)

    met = True
    print("| Input | `--abort=` | 1,000 | 10,000 | Time ratio | Memory ratio |")
    print("|---|---|---|---|---|---|")
    for shape in ("asserts", "early-returns"):
        for strategy in ("exit", "report"):
            small, large = cost(shape, 1000, strategy), cost(shape, 10000, strategy)
            ratio = large.seconds / small.seconds
            cells = [f"{c.seconds:.2f} s, {c.memory / MIB:.0f} MiB" for c in (small, large)]
            cells += [f"{ratio:.1f}", f"{large.memory / small.memory:.1f}"]
            print("|", " | ".join([shape, strategy, *cells]), "|", flush=True)
            met &= ratio <= 15 and large.memory <= 1024 * MIB
    print()
    for strategy in ("exit", "report", "printf"):
        size = cost("call-tree", 30, strategy).size
        print(f"A call tree 30 deep under {strategy}: {size:,} bytes")
        met &= size < MIB
    print("Goals (15 times the time, 1 GiB, 1 MiB):", "met" if met else "missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
