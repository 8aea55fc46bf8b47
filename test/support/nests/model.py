"""A loop nest over 32-bit integers that wrap, in a form that GLSL and MLIR can both express."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

MASK = 2**32 - 1

# A constant, a variable, or a tuple of an operator and its operands. Operators and predicates
# have the names that `arith` gives them; there are also `length`, `both`, `either` and `not`,
# and `wideu` and `wides`, which work out a * b + c in 64 bits and give the low word.
Expr = Any

# What the host passes: two trip counts, a stride, an offset, and an origin near a wrap-around.
PARAMETERS = ("n", "m", "stride", "offset", "origin")
CONSTANTS = (*PARAMETERS, "local", "tile", "lanes")
DEFAULT = 64
"""Of every specialization constant. A proof that trusted it would drop checks that fail."""
IDS = ("lane", "group", "id")
# Set 0, in order. `one` and `two` are read, `own` is read and written, `sums` takes atomic adds.
BUFFERS = ("one", "two", "own", "sums", "result", "parameters")
SIZED_BY_HOST = BUFFERS[:4]


def signed(value: int) -> int:
    return value - (value >> 31 << 32)


class Policy(StrEnum):
    """What a bad index leads to."""

    ABORT = "abort"
    CONTINUE = "continue"
    CLAMP = "clamp"


@dataclass(eq=False)
class Statement:
    line: int = field(default=0, kw_only=True)
    """Set when the program is printed."""


@dataclass(eq=False)
class Assign(Statement):
    variable: str
    value: Expr


@dataclass(eq=False)
class Load(Statement):
    variable: str
    array: str
    index: Expr


@dataclass(eq=False)
class Store(Statement):
    array: str
    index: Expr
    value: Expr
    is_setup: bool = False
    """Whether it only fills its array, and so says nothing of the length that is needed."""


@dataclass(eq=False)
class Assert(Statement):
    condition: Expr
    value: Expr


@dataclass(eq=False)
class Exit(Statement):
    """`break`, `continue` or `return`, if the condition holds."""

    kind: str
    condition: Expr


@dataclass(eq=False)
class Call(Statement):
    variable: str
    callee: Function
    arguments: list[Expr]


@dataclass(eq=False)
class Barrier(Statement):
    pass


@dataclass(eq=False)
class SubgroupAdd(Statement):
    variable: str
    value: Expr


@dataclass(eq=False)
class Compound(Statement):
    body: list[Statement]


@dataclass(eq=False)
class If(Compound):
    condition: Expr
    otherwise: list[Statement] = field(default_factory=list)


@dataclass(eq=False)
class Loop(Compound):
    condition: Expr
    steps: list[Assign]
    """What runs after the body, and after a `continue`."""
    tests_last: bool = False
    is_unrolled: bool = False
    """Whether GLSL asks the driver for that."""


@dataclass(eq=False)
class Range(Compound):
    """An `scf.for`, whose counter never wraps. GLSL has no such loop."""

    variable: str
    first: Expr
    end: Expr
    step: Expr
    is_signed: bool


@dataclass(eq=False)
class Function:
    """Its variables start at zero, but for its arguments `x` and `y`. It returns `total`."""

    name: str
    body: list[Statement] = field(default_factory=list)
    variables: dict[str, bool] = field(default_factory=dict)
    """Whether GLSL declares each as signed."""
    prefers_cf: bool = False


@dataclass
class Program:
    """The last function is the entry point."""

    language: str
    functions: list[Function]
    group_size: int
    lengths: dict[str, int]
    """Of the private array `local` and the workgroup array `tile`."""
    constants: dict[str, int] = field(default_factory=dict)
    """The parameters that are specialization constants. If there are any, then in GLSL so are
    the workgroup's size and both lengths."""

    def specialization(self) -> dict[int, int]:
        """The values by constant ID."""
        values = {**self.constants, **self.lengths, "lanes": self.group_size}
        return {number: values[name] for number, name in enumerate(CONSTANTS) if name in values}


def walk(body: list[Statement]) -> Iterator[Statement]:
    for statement in body:
        yield statement
        if isinstance(statement, Compound):
            yield from walk(statement.body)
        if isinstance(statement, If):
            yield from walk(statement.otherwise)


def uses(program: Program, kind: type[Statement]) -> bool:
    return any(isinstance(s, kind) for function in program.functions for s in walk(function.body))
