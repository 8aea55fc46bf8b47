"""Writes the text of one function."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..datatypes import BOOL, ScalarType
from ..errors import Diagnostic
from .source import Located, Source
from .values import Refusal, Scalar, Variable, fits

#: A nested list is a place that may be filled later.
Lines = list["str | Lines"]


class Doubt(str):
    """A warning, as an empty line. It goes with the text around it, if that is translated anew."""

    diagnostic: Diagnostic


def quote(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return (
        '"'
        + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in data)
        + '"'
    )


def spell(type: ScalarType) -> str:
    return "i1" if type.kind == "b" else f"{'f' if type.kind == 'f' else 'i'}{type.bits}"


def spell_number(value: Any, type: ScalarType) -> str:
    if type.kind == "b":
        return "true" if value else "false"
    if type.kind != "f":
        if not fits((int(value), int(value)), type):
            raise Refusal(f"the integer {value} is out of bounds for {type.dtype}")
        return str(int(value))
    try:
        with np.errstate(over="ignore"):
            rounded = type.dtype.type(value)
    except OverflowError:
        raise Refusal("this integer is too large for a float") from None
    if math.isfinite(rounded):
        return np.format_float_scientific(float(rounded), trim="0")
    return hex(rounded.view(f"u{type.dtype.itemsize}"))


def render(lines: Lines) -> Iterator[str]:
    pending = [iter(lines)]
    while pending:
        line = next(pending[-1], None)
        if line is None:
            pending.pop()
        elif isinstance(line, str):
            yield line
        else:
            pending.append(iter(line))


def find_warnings(lines: Lines) -> list[Diagnostic]:
    """Without those that repeat one of the same line."""
    found = [line.diagnostic for line in render(lines) if isinstance(line, Doubt)]
    return list({(each.file, each.line, each.message): each for each in found[::-1]}.values())[::-1]


class Builder:
    def __init__(self, source: Source) -> None:
        self.source = source
        #: What is being translated: the location of new ops, and of a refusal.
        self.node: Located = source.tree
        #: Constants and the like, which every later op may use.
        self.prologue: Lines = []
        self.lines: Lines = []
        self._file = quote(source.file)
        self._names = itertools.count()
        self._shared: dict[str, str] = {}

    @property
    def place(self) -> str:
        return f"{self._file}:{self.node.lineno}:{self.node.col_offset + 1}"

    def fresh(self) -> str:
        return f"%{next(self._names)}"

    def emit(self, op: str) -> None:
        self.lines.append(f"{op} loc({self.place})")

    def warn(self, message: str) -> None:
        place = self.source.file, self.node.lineno, self.node.col_offset + 1
        self.pass_on(Diagnostic("warning", message, *place))

    def pass_on(self, warning: Diagnostic) -> None:
        doubt = Doubt()
        doubt.diagnostic = warning
        self.lines.append(doubt)

    def define(self, op: str) -> str:
        name = self.fresh()
        self.emit(f"{name} = {op}")
        return name

    def shared(self, op: str) -> str:
        """The result of an op that gives the same wherever it stands."""
        if op not in self._shared:
            with self.into(self.prologue):
                self._shared[op] = self.define(op)
        return self._shared[op]

    @contextmanager
    def into(self, lines: Lines) -> Iterator[None]:
        outer, self.lines = self.lines, lines
        yield
        self.lines = outer

    def hole(self) -> Lines:
        lines: Lines = []
        self.lines.append(lines)
        return lines

    def constant(self, value: Any, type: ScalarType) -> Scalar:
        suffix = "" if type.kind == "b" else f" : {spell(type)}"
        ref = self.shared(f"arith.constant {spell_number(value, type)}{suffix}")
        return Scalar(type, ref, (int(value), int(value)) if type.is_integer else None)

    def address(self, variable: Variable) -> str:
        return self.shared(f"shader.address_of @{variable.symbol} : !{variable.symbol}")

    def split(self, whole: str, type: ScalarType, count: int) -> list[Scalar]:
        """The components of a vector. With a count of one, it is a scalar already."""
        if count == 1:
            return [Scalar(type, whole)]
        types = f"{spell(type)} from vector<{count}x{spell(type)}>"
        refs = (self.define(f"vector.extract {whole}[{i}] : {types}") for i in range(count))
        return [Scalar(type, ref) for ref in refs]

    def op(self, name: str, first: Scalar, *rest: Scalar | int | float) -> Scalar:
        """An op whose operands and result have one type."""
        refs = [first.ref, *(self._like(first, each).ref for each in rest)]
        return Scalar(first.type, self.define(f"{name} {', '.join(refs)} : {spell(first.type)}"))

    def test(self, predicate: str, a: Scalar, b: Scalar | int | float) -> Scalar:
        name = "arith.cmpf" if a.type.kind == "f" else "arith.cmpi"
        operands = f"{a.ref}, {self._like(a, b).ref}"
        return Scalar(BOOL, self.define(f"{name} {predicate}, {operands} : {spell(a.type)}"))

    def select(self, condition: Scalar, a: Scalar, b: Scalar | int | float) -> Scalar:
        operands = f"{condition.ref}, {a.ref}, {self._like(a, b).ref}"
        return Scalar(a.type, self.define(f"arith.select {operands} : {spell(a.type)}"))

    def negate(self, condition: Scalar) -> Scalar:
        return self.op("arith.xori", condition, True)

    def _like(self, model: Scalar, value: Scalar | int | float) -> Scalar:
        return value if isinstance(value, Scalar) else self.constant(value, model.type)

    def message(self, op: str, text: str, values: list[Scalar]) -> None:
        refs, types = ", ".join(v.ref for v in values), ", ".join(spell(v.type) for v in values)
        self.emit(f"{op} {quote(text)}" + f"({refs} : {types})" * bool(values))

    def require(self, condition: Scalar, text: str, *values: Scalar) -> None:
        """Aborts unless `condition` holds. Each `{}` of `text` shows a value."""
        text = text.format(*("{:u}" if value.type.kind == "u" else "{}" for value in values))
        self.message(f"shader.assert {condition.ref},", text, list(values))

    def variable(self, type: ScalarType) -> Scalar:
        """A variable, named by a Scalar of the type that it holds."""
        with self.into(self.prologue):
            return Scalar(type, self.define(f"shader.variable : {self._pointer(type)}"))

    def load(self, variable: Scalar) -> Scalar:
        pointer = self._pointer(variable.type)
        return Scalar(variable.type, self.define(f"shader.load {variable.ref} : {pointer}"))

    def store(self, value: Scalar, variable: Scalar) -> None:
        self.emit(f"shader.store {value.ref}, {variable.ref} : {self._pointer(variable.type)}")

    @staticmethod
    def _pointer(type: ScalarType) -> str:
        return f"!shader.ptr<{spell(type)}, Function>"

    def branch(self, condition: Scalar, then: Lines, otherwise: Lines) -> None:
        self.lines += [f"scf.if {condition.ref} {{", then, "} else {", otherwise]
        self.emit("}")
