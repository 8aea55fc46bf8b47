"""Runs tables of small functions on Vulkan, many to a shader, and compares their results.

Each invocation computes one row of every table. Values travel as 64-bit patterns, so the
compiler cannot fold them and nothing is lost on the way.
"""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WORKGROUP = 64
FLOATS: dict[str, Any] = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def element_of(type_: str) -> str:
    """The scalar type in `type_`."""
    return "index" if "index" in type_ else type_.rstrip(">").split("<")[-1].split("x")[-1]


def shape_of(type_: str) -> tuple[int, ...]:
    sizes = type_.removeprefix("vector<").split("x")
    return tuple(int(size) for size in sizes if size.isdigit())


def width_of(type_: str) -> int:
    element = element_of(type_)
    return 32 if element == "index" else int(element[1:])


def signed(value: int, width: int) -> int:
    return (value + (1 << width - 1)) % (1 << width) - (1 << width - 1)


@dataclass
class Table:
    """`body` takes %a, %b and so on, and defines %r, %s and so on.

    Each row pairs operands with the expected results. A result of None is not compared. A float
    matches within `ulps` units in the last place or `slack`, whichever is more.
    """

    body: str
    operands: Sequence[str]
    results: Sequence[str]
    rows: Sequence[tuple[Sequence[Any], Sequence[Any]]]
    ulps: float = 0
    slack: float = 0
    signed_zeros: bool = True


def tabulate(
    reference: Callable[..., Any], inputs: Iterable[Sequence[Any]]
) -> list[tuple[Sequence[Any], Sequence[Any]]]:
    """The rows for which `reference` has a result, or a tuple of them."""
    with np.errstate(all="ignore"):
        rows = [(operands, reference(*operands)) for operands in inputs]
    return [(x, y if isinstance(y, tuple) else (y,)) for x, y in rows if y is not None]


def _encode(values: Sequence[Any], type_: str) -> NDArray[np.uint64]:
    """A row of bit patterns for each element of the type."""
    width = width_of(type_)
    if element_of(type_) in FLOATS:
        with np.errstate(over="ignore"):
            bits = np.array(values).astype(FLOATS[element_of(type_)]).view(f"u{width // 8}")
    else:
        flat = np.array(values, dtype=object).ravel()
        bits = np.array([int(value) % (1 << width) for value in flat], np.uint64)
    return bits.astype(np.uint64).reshape(len(values), -1).T


class _Shader:
    def __init__(self, length: int) -> None:
        self.length = length
        self.lines: list[str] = []
        self.slots = {"src": 0, "dst": 0}

    def emit(self, op: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {op}")
        return name

    def place(self, buffer: str) -> str:
        start = self.emit(f"arith.constant {self.slots[buffer] * self.length} : index")
        self.slots[buffer] += 1
        return f"%{buffer}[{self.emit(f'arith.addi {start}, %row : index')}] : memref<?xi64>"

    def read(self, type_: str) -> str:
        element, width = element_of(type_), width_of(type_)
        if type_ != element:
            parts = [self.read(element) for _ in range(math.prod(shape_of(type_)))]
            return self.emit(f"vector.from_elements {', '.join(parts)} : {type_}")
        value = self.emit(f"memref.load {self.place('src')}")
        if element == "index":
            return self.emit(f"arith.index_cast {value} : i64 to index")
        if width < 64:
            value = self.emit(f"arith.trunci {value} : i64 to i{width}")
        if element in FLOATS:
            value = self.emit(f"arith.bitcast {value} : i{width} to {element}")
        return value

    def write(self, value: str, type_: str) -> None:
        element, width = element_of(type_), width_of(type_)
        if type_ != element:
            for at in np.ndindex(shape_of(type_)):
                part = self.emit(f"vector.extract {value}{list(at)} : {element} from {type_}")
                self.write(part, element)
            return
        if element in FLOATS:
            value = self.emit(f"arith.bitcast {value} : {element} to i{width}")
        if element == "index":
            value = self.emit(f"arith.index_castui {value} : index to i64")
        elif width < 64:
            value = self.emit(f"arith.extui {value} : i{width} to i64")
        place = self.place("dst")
        self.lines.append(f"memref.store {value}, {place}")


def _write_program(tables: Sequence[Table], length: int) -> str:
    shader = _Shader(length)
    functions = []
    for number, table in enumerate(tables):
        parameters = ", ".join(
            f"%{n}: {t}" for n, t in zip("abcdefgh", table.operands, strict=False)
        )
        names = ", ".join(f"%{name}" for name in "rstu"[: len(table.results)])
        operands, results = ", ".join(table.operands), ", ".join(table.results)
        functions.append(
            f"func.func private @f{number}({parameters}) -> ({results}) {{\n"
            f"{table.body}\nreturn {names} : {results}\n}}\n"
        )
        values = ", ".join([shader.read(type_) for type_ in table.operands])
        shader.lines.append(
            f"%r{number}:{len(table.results)} = func.call @f{number}({values})"
            f" : ({operands}) -> ({results})"
        )
        for position, type_ in enumerate(table.results):
            shader.write(f"%r{number}#{position}", type_)
    body = "\n".join(shader.lines)
    return f"""{"".join(functions)}
shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationId),
    %src: memref<?xi64> storage(0, 0) readonly, %dst: memref<?xi64> storage(0, 1))
    workgroup_size({WORKGROUP}, 1, 1) {{
%x = vector.extract %id[0] : i32 from vector<3xi32>
%row = arith.index_cast %x : i32 to index
{body}
shader.return
}}
"""


def run(tables: Sequence[Table]) -> NDArray[np.uint64]:
    """The bit patterns of each element of each result, with a column for each row."""
    groups = -(-max(len(table.rows) for table in tables) // WORKGROUP)
    length = groups * WORKGROUP
    source = [np.zeros((0, length), np.uint64)]
    for table in tables:
        for position, type_ in enumerate(table.operands):
            bits = _encode([operands[position] for operands, _ in table.rows], type_)
            source.append(bits[:, np.arange(length) % len(table.rows)])
    count = sum(math.prod(shape_of(type_)) for table in tables for type_ in table.results)
    validator = os.environ.get("SHADER_NEWEST_SPIRV_VAL", "spirv-val")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tables.mlir").write_text(_write_program(tables, length))
        np.save(Path(folder, "src.npy"), np.concatenate(source).ravel())
        for command in (
            ["shader-compile", "tables.mlir", "-o", "tables.spv", "--bounds=off"],
            [validator, "--target-env", "vulkan1.2", "tables.spv"],
            f"shader-run --no-compile tables.spv --groups {groups} --buffer 0:0=src.npy"
            f" --buffer 0:1=zeros:{count * length} --save 0:1=dst.bin".split(),
        ):
            subprocess.run(command, cwd=folder, check=True)
        return np.fromfile(Path(folder, "dst.bin"), np.uint64).reshape(count, length)


def _match_floats(got: NDArray[Any], exact: NDArray[Any], table: Table) -> NDArray[Any]:
    info = np.finfo(got.dtype)
    with np.errstate(all="ignore"):
        rounded = exact.astype(got.dtype)
        unit = np.spacing(np.minimum(abs(rounded), info.max / 2)).astype(np.longdouble)
        error = abs(got.astype(np.longdouble) - exact)
        close = (got == rounded) | (error <= np.maximum(table.ulps * unit, table.slack))
        if table.signed_zeros:
            close &= (exact != 0) | (got != 0) | (np.signbit(got) == np.signbit(exact))
        # Vulkan lets a device flush a subnormal number to zero.
        flushed = (abs(exact) < info.tiny) & (exact != 0) & (got == 0)
    matches: NDArray[Any] = close | flushed | (np.isnan(got) & np.isnan(exact))
    return matches


def _compare(table: Table, position: int, bits: NDArray[np.uint64]) -> list[str]:
    type_ = table.results[position]
    rows = [row for row, (_, results) in enumerate(table.rows) if results[position] is not None]
    assert rows, f"nothing to compare for {table.body}"
    expected = [table.rows[row][1][position] for row in rows]
    got: NDArray[Any] = bits[:, rows]
    if element_of(type_) in FLOATS:
        got = got.astype(f"u{width_of(type_) // 8}").view(FLOATS[element_of(type_)])
        exact = np.array(expected, np.longdouble).reshape(len(rows), -1).T
        matches = _match_floats(got, exact, table)
    else:
        matches = got == _encode(expected, type_)
    return [
        f"  result {position} of {table.rows[rows[i]][0]} is {got[:, i].tolist()}, not {expected[i]}"
        for i in np.flatnonzero(~matches.all(axis=0))
    ]


def check(tables: Sequence[Table], per_shader: int = 40) -> None:
    """Prints the first wrong rows of each table, and exits with 1 if there are any."""
    failed = 0
    for start in range(0, len(tables), per_shader):
        batch = tables[start : start + per_shader]
        bits = run(batch)
        for table in batch:
            faults = []
            for position, type_ in enumerate(table.results):
                count = math.prod(shape_of(type_))
                faults += _compare(table, position, bits[:count])
                bits = bits[count:]
            if faults:
                failed += 1
                print(f"{table.body}: {len(faults)} wrong", *faults[:4], sep="\n")
    print(f"{len(tables) - failed} of {len(tables)} tables agree")
    sys.exit(1 if failed else 0)


def in_vectors(table: Table, count: int) -> Table:
    """A table of one elementwise op, on vectors of `count` elements."""

    def vector(type_: str) -> str:
        return f"vector<{count}x{type_}>"

    op, types = table.body.rsplit(" : ", 1)
    words = types.replace(",", " ,").split()
    types = " ".join(word if word in (",", "to") else vector(word) for word in words)
    rows = []
    for start in range(0, len(table.rows), count):
        group = [table.rows[(start + lane) % len(table.rows)] for lane in range(count)]
        operands, results = (list(zip(*side, strict=True)) for side in zip(*group, strict=True))
        rows.append((operands, results))
    return Table(
        f"{op} : {types}",
        list(map(vector, table.operands)),
        list(map(vector, table.results)),
        rows,
        table.ulps,
        table.slack,
        table.signed_zeros,
    )
