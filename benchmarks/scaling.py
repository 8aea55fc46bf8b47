#!/usr/bin/env python3
"""Measures how compile time, memory and output grow with the input."""

import argparse
import os
import sys
import tempfile
import time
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


SHAPES = {"asserts": asserts, "early-returns": early_returns, "call-tree": call_tree}


class Cost(NamedTuple):
    seconds: float
    memory: int
    size: int


def measure(compiler: Path, text: str, strategy: str, repeats: int) -> Cost:
    """The least cost of several runs of one whole process."""
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "in.mlir"), Path(folder, "out.spv")
        source.write_text(text)
        command = [compiler, source, "-o", binary, "--no-validate", f"--abort={strategy}"]
        costs = []
        for _ in range(repeats):
            start = time.perf_counter()
            process = os.posix_spawn(compiler, [str(word) for word in command], os.environ)
            _, status, usage = os.wait4(process, 0)
            if status:
                sys.exit(f"error: {compiler} failed")
            elapsed = time.perf_counter() - start
            costs.append(Cost(elapsed, usage.ru_maxrss * 1024, binary.stat().st_size))
        return min(costs)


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
