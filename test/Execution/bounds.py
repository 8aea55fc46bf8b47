# Each invocation makes one access, with the indices of its case.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import json
import re
from pathlib import Path

from support.hosts import tool

LINE = "%x = memref.load %line[%i] : memref<?xi32>"
GRID = "%x = memref.load %grid[%i, %j] : memref<?x?xi32>"
ROWS = "%x = memref.load %rows[%i, %j] : memref<?x2xi32, strided<[?, 1]>>"
LOCAL = """%local = memref.alloca() : memref<3xi32>
  %some = memref.subview %line[0] [3] [1] : memref<?xi32> to memref<3xi32, strided<[1]>>
  memref.copy %some, %local : memref<3xi32, strided<[1]>> to memref<3xi32>
  %x = memref.load %local[%i] : memref<3xi32>"""
PART = """%part = memref.subview %line[%j] [2] [1] : memref<?xi32> to !Part
  %x = memref.load %part[%i] : !Part"""
VECTOR = """%v = arith.constant dense<[7, 8, 9]> : vector<3xi32>
  %x = vector.extract %v[%i] : i32 from vector<3xi32>"""
CONSTANT = """%k = arith.constant 5 : index
  %x = memref.load %fixed[%k] : memref<5xi32>"""
UNUSED = """%unused = memref.load %line[%i] : memref<?xi32>
  %x = arith.constant 1 : i32"""
SPECIALIZED = "%x = memref.load %fixed[%chosen] : memref<5xi32>"
EMPTY = """%seven = arith.constant 7 : i32
  memref.store %seven, %empty[%i] : memref<?xi32>
  %x = memref.load %empty[%i] : memref<?xi32>"""
NOTHING = """%none = memref.alloca() : memref<0x4xi32>
  memref.store %lane32, %none[%i, %j] : memref<0x4xi32>
  %c0 = arith.constant 0 : index
  %x = memref.load %none[%c0, %c0] : memref<0x4xi32>"""

# The access, its indices, its value (under clamp, if it is bad), and what abort reports.
CASES = [
    (LINE, 3, 0, 13, None),
    (GRID, 1, 2, 25, None),
    (LOCAL, 2, 0, 12, None),
    (PART, 1, 2, 13, None),
    (VECTOR, 2, 0, 9, None),
    (LINE, 4, 0, 13, (4, "`line`", 4)),
    (LINE, -1, 0, 13, (-1, "`line`", 4)),
    (GRID, 2, 0, 23, (2, "dimension 0 of `grid`", 2)),
    (GRID, 0, 3, 22, (3, "dimension 1 of `grid`", 3)),
    (LOCAL, 3, 0, 12, (3, "`local`", 3)),
    (PART, 2, 1, 12, (2, "a subview of `line`", 2)),
    (PART, 1, 3, 13, (4, "`line`", 4)),
    (VECTOR, 3, 0, 9, (3, "a vector", 3)),
    (CONSTANT, 0, 0, 34, (5, "`fixed`", 5)),
    (UNUSED, 9, 0, 1, (9, "`line`", 4)),
    (SPECIALIZED, 0, 0, 34, (77, "`fixed`", 5)),
    (EMPTY, 0, 0, 0, (0, "`empty`", 0)),
    (ROWS, 1, 0, 40, (1, "dimension 0 of `rows`", 1)),
    (NOTHING, 0, 3, 18, (0, "dimension 0 of `none`", 0)),
]


def run(cases, *flags, status=0):
    arms = "".join(
        f"case {n} {{\n{case[0]}\nmemref.store %x, %dst[%lane] : memref<?xi32>\nscf.yield\n}}\n"
        for n, case in enumerate(cases)
    )
    Path("bounds.mlir").write_text(f"""!Part = memref<2xi32, strided<[1], offset: ?>>
      shader.entry compute @main(%lane: index builtin(LocalInvocationIndex),
          %is: memref<?xindex> storage(0, 0), %js: memref<?xindex> storage(0, 1),
          %dst: memref<?xi32> storage(0, 2), %line: memref<?xi32> storage(0, 3),
          %grid: memref<?x?xi32> storage(0, 4), %fixed: memref<5xi32> storage(0, 5),
          %empty: memref<?xi32> storage(0, 6),
          %rows: memref<?x2xi32, strided<[?, 1]>> storage(0, 7),
          %chosen: index spec_constant(0) = 1) workgroup_size({len(cases)}, 1, 1) {{
        %lane32 = arith.index_castui %lane : index to i32
        %i = memref.load %is[%lane] : memref<?xindex>
        %j = memref.load %js[%lane] : memref<?xindex>
        scf.index_switch %lane {arms} default {{}}
        shader.return
      }}""")
    buffers = [
        f"{name}={[c[at] % 2**32 for c in cases]}" for name, at in (("is", 1), ("js", 2))
    ] + [f"dst=fill:{len(cases)}:99", "line=range:4:10", "grid=range:2x3:20", "fixed=range:5:30"]
    buffers += ["empty=zeros:0", "rows=range:4:40"]
    settings = ["--set=chosen=77", "--set=rows.stride0=1000", "--print=dst", *flags]
    command = ["shader-run", "bounds.mlir", *[f"--buffer={b}" for b in buffers], *settings]
    output = tool(*command, status=status)
    errors = re.findall(r"error: (.*)\n.*\n  in invocation \((\d+)", output)
    return json.loads(re.search(r"dst = (.*)", output)[1]), {int(n): text for text, n in errors}


def describe(index, subject, length):
    return f"index {index} is out of bounds for {subject} of length {length}"


for flags in ([], ["-O0"]):
    values, errors = run(CASES, *flags, status=2)
    assert values == [99 if case[4] else case[3] for case in CASES], values
    assert errors == {n: describe(*case[4]) for n, case in enumerate(CASES) if case[4]}, errors
values, _ = run(CASES, "--bounds=clamp")
assert values == [case[3] for case in CASES], values
values, _ = run(CASES[:5], "--bounds=off")
assert values == [case[3] for case in CASES[:5]], values

# A pushed size is not trusted: no row of this length fits the buffer, even where 2^31 * 2 wraps.
for size in (7, 2**31):
    _, errors = run([(GRID, 0, 6)], f"--set=grid.size1={size}", status=2)
    assert errors == {0: describe(0, "dimension 0 of `grid`", 0)}, errors
    assert run([(GRID, 0, 6)], f"--set=grid.size1={size}", "--bounds=clamp")[0] == [25]
