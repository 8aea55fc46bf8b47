# Each kind of --check, on both sides of its edges. Each invocation runs one case.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import json
import re
from pathlib import Path

from support.hosts import tool

MIN, MAX = -(2**31), 2**31 - 1
NSW, NUW = " overflow<nsw> : i32", " overflow<nuw> : i32"
CASES = [
    ("divui", " : i32", -1, 1, None),
    ("divui", " : i32", -1, 0, "attempt to divide 4294967295 by zero"),
    ("floordivsi", " : i8", -3, 0, "attempt to divide -3 by zero"),
    ("remsi", " : i64", -3, 0, "attempt to take the remainder of -3 by zero"),
    ("divsi", " : i32", MIN + 1, -1, None),
    ("divsi", " : i32", MIN, -1, f"overflow in {MIN} / -1"),
    ("addi", " : i32", MAX, 1, None),
    ("addi", NSW, MAX - 1, 1, None),
    ("addi", NSW, MAX, 1, f"overflow in {MAX} + 1"),
    ("addi", NSW, MIN, -1, f"overflow in {MIN} + -1"),
    ("addi", NUW, -2, 1, None),
    ("addi", NUW, -1, 1, "overflow in 4294967295 + 1"),
    ("addi", " overflow<nsw> : i8", 127, 1, "overflow in 127 + 1"),
    ("subi", NSW, -1, MIN, None),
    ("subi", NSW, 0, MIN, f"overflow in 0 - {MIN}"),
    ("subi", NUW, 1, 1, None),
    ("subi", NUW, 0, 1, "overflow in 0 - 1"),
    ("muli", NSW, -65536, 32768, None),
    ("muli", NSW, 65536, 32768, "overflow in 65536 * 32768"),
    ("muli", NUW, 65535, 65537, None),
    ("muli", NUW, 65536, 65536, "overflow in 65536 * 65536"),
    ("muli", " overflow<nsw> : i16", -256, 128, None),
    ("muli", " overflow<nsw> : i64", 2**32, 2**31, f"overflow in {2**32} * {2**31}"),
    ("shli", NSW, -1, 31, None),
    ("shli", NSW, 1, 31, "overflow in 1 << 31"),
    ("shli", NUW, 1, 31, None),
    ("shli", NUW, 2, 31, "overflow in 2 << 31"),
    ("shrui", " : i32", 1, 31, None),
    ("shrui", " : i32", 1, 32, "attempt to shift a value of 32 bits by 32"),
    ("shrsi", " : i8", 1, 8, "attempt to shift a value of 8 bits by 8"),
    ("shli", " : i64", 1, -1, "attempt to shift a value of 64 bits by -1"),
    ("divf", " : f32", 1, 0, None),
    ("divf", " : f32", 0, 0, "NaN from arith.divf(0, 0)"),
]


def arm(number, op, suffix):
    type_ = suffix.split()[-1]
    cast = {"i64": "bitcast", "f32": "sitofp"}.get(type_, "trunci")
    return f"""case {number} {{
      %a = arith.{cast} %wideA : i64 to {type_}
      %b = arith.{cast} %wideB : i64 to {type_}
      %r = arith.{op} %a, %b{suffix}
      scf.yield
    }}\n"""


Path("checks.mlir").write_text(f"""
  shader.entry compute @main(%lane: index builtin(LocalInvocationIndex),
      %as: memref<?xi64> storage(0, 0), %bs: memref<?xi64> storage(0, 1),
      %done: memref<?xi32> storage(0, 2)) workgroup_size({len(CASES)}, 1, 1) {{
    %wideA = memref.load %as[%lane] : memref<?xi64>
    %wideB = memref.load %bs[%lane] : memref<?xi64>
    scf.index_switch %lane {"".join(arm(n, *case[:2]) for n, case in enumerate(CASES))} default {{}}
    %one = arith.constant 1 : i32
    memref.store %one, %done[%lane] : memref<?xi32>
    shader.return
  }}""")
run = ["shader-run", "checks.mlir", f"--buffer=done=zeros:{len(CASES)}"]
run += [f"--buffer={name}={[c[at] % 2**64 for c in CASES]}" for name, at in (("as", 2), ("bs", 3))]
output = tool(*run, "--check=div-zero,overflow,shift,nan", status=2)
errors = {
    int(n): text for text, n in re.findall(r"error: (.*)\n.*\n  in invocation \((\d+)", output)
}
assert errors == {n: case[4] for n, case in enumerate(CASES) if case[4]}, output
assert json.loads(re.search(r"done = (.*)", output)[1]) == [not case[4] for case in CASES]
# Nothing is checked unless it is asked for.
tool(*run)
