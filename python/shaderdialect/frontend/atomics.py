"""The atomic functions of language.py. Each takes the unit and the builder.

Few devices have a minimum or maximum of floats, and a pointer cannot be cast. So an array that
needs one is declared to hold its floats as integers, whose atomics then do the work.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import language
from ..datatypes import U32, ScalarType
from . import operators, parts
from .bits import reinterpret, unsigned
from .builder import Builder, Lines, spell
from .intrinsics import Intrinsic
from .unit import Unit
from .values import Array, Pointer, Refusal, Scalar, Value, Variable, describe, leaves

#: SPIR-V's numbers for the scopes.
DEVICE, WORKGROUP = 1, 2


@dataclass(frozen=True)
class Cell:
    """The number that an atomic changes."""

    b: Builder
    variable: Variable
    address: str
    pointer: str

    def apply(self, name: str, type: ScalarType, *operands: Scalar) -> Scalar:
        b = self.b
        scope = b.constant(WORKGROUP if self.variable.storage == "Workgroup" else DEVICE, U32)
        # Relaxed, and a comparison has a second ordering for when it fails.
        arguments = [scope, *[b.constant(0, U32)] * max(len(operands), 1), *operands]
        refs = ", ".join([self.address, *(each.ref for each in arguments)])
        types = ", ".join([self.pointer, *(spell(each.type) for each in arguments)])
        op = f'shader.instr "OpAtomic{name}"({refs} : {types}) -> {spell(type)}'
        return Scalar(type, b.define(op))


def _prepare(
    unit: Unit, b: Builder, takes_floats: bool, array: Value, index: Value, *operands: Value
) -> tuple[Cell, list[Scalar]]:
    if not isinstance(array, Array) or array.variable.storage not in ("StorageBuffer", "Workgroup"):
        raise Refusal(f"an atomic needs a buffer or a workgroup array, not {describe(array)}")
    target: Value = array
    for each in parts.indices(index):
        target = parts.get(b, unit.memory, target, each)
    if not isinstance(target, Pointer):
        raise Refusal("an atomic needs an index for each dimension")
    type = target.type
    kinds = "iuf" if takes_floats else "iu"
    if not isinstance(type, ScalarType) or type.kind not in kinds or type.bits < 32:
        floats = " or floats" * takes_floats
        raise Refusal(f"this atomic takes integers{floats} of 32 or 64 bits, not {type}")
    unit.memory.mark_written(array.variable)
    given = [leaves(operators.convert(b, each, type, stored=True))[0] for each in operands]
    address, pointer, _ = next(unit.memory.access(b, target))
    return Cell(b, array.variable, address, pointer), given


def _add_to_bits(cell: Cell, x: Scalar) -> Scalar:
    """Tries again until no other invocation came between."""
    b, held = cell.b, unsigned(x.type)
    seen = b.variable(held)
    b.store(cell.apply("Load", held), seen)
    b.lines.append("scf.while : () -> () {")
    expected = b.load(seen)
    total = reinterpret(b, b.op("arith.addf", reinterpret(b, expected, x.type), x), held)
    found = cell.apply("CompareExchange", held, total, expected)
    b.store(found, seen)
    b.emit(f"scf.condition({b.test('ne', found, expected).ref})")
    b.lines.append("} do {")
    b.emit("scf.yield")
    b.emit("}")
    return reinterpret(b, b.load(seen), x.type)


def _add(unit: Unit, b: Builder, array: Value, index: Value, value: Value) -> Value:
    cell, (x,) = _prepare(unit, b, True, array, index, value)
    if x.type.kind == "f" and cell.variable.holds_bits:
        return _add_to_bits(cell, x)
    return cell.apply("FAddEXT" if x.type.kind == "f" else "IAdd", x.type, x)


def _float_extreme(cell: Cell, name: str, x: Scalar) -> Scalar:
    """Positive floats are ordered as signed integers, and negative ones against unsigned ones.

    As in NumPy a NaN wins, so it becomes the one that lies past the infinity of that end.
    """
    b, held = cell.b, unsigned(x.type)
    sign = 1 << (held.bits - 1)
    infinity = int(x.type.dtype.type(np.inf).view(held.dtype))
    winner = b.constant(sign - 1 if name == "Max" else 2 * sign - 1, held)
    of_positive, of_negative = ("SMax", "UMin") if name == "Max" else ("SMin", "UMax")

    def is_nan(bits: Scalar) -> Scalar:
        return b.test("ugt", b.op("arith.andi", bits, sign - 1), infinity)

    given = reinterpret(b, x, held)
    given = b.select(is_nan(given), winner, given)
    result = b.variable(held)
    arms: list[Lines] = [[], []]
    for lines, instruction in zip(arms, (of_positive, of_negative), strict=True):
        with b.into(lines):
            b.store(cell.apply(instruction, held, given), result)
    b.branch(b.test("ult", given, sign), *arms)
    old = b.load(result)
    # A NaN of the other sign was there, and has just lost.
    restore: Lines = []
    with b.into(restore):
        cell.apply("Exchange", held, winner)
    b.branch(is_nan(old), restore, [])
    return reinterpret(b, old, x.type)


def _extreme(name: str) -> Intrinsic:
    def translate(unit: Unit, b: Builder, array: Value, index: Value, value: Value) -> Value:
        cell, (x,) = _prepare(unit, b, True, array, index, value)
        if x.type.kind != "f":
            return cell.apply(("S" if x.type.kind == "i" else "U") + name, x.type, x)
        unit.memory.need_bits.add(cell.variable.symbol)
        return _float_extreme(cell, name, x)

    return translate


def _update(name: str) -> Intrinsic:
    def translate(unit: Unit, b: Builder, array: Value, index: Value, value: Value) -> Value:
        cell, (x,) = _prepare(unit, b, False, array, index, value)
        return cell.apply(name, x.type, x)

    return translate


def _compare_exchange(
    unit: Unit, b: Builder, array: Value, index: Value, expected: Value, value: Value
) -> Value:
    cell, given = _prepare(unit, b, False, array, index, value, expected)
    return cell.apply("CompareExchange", given[0].type, *given)


INTRINSICS: dict[Any, Intrinsic] = {
    language.atomic_add: _add,
    language.atomic_min: _extreme("Min"),
    language.atomic_max: _extreme("Max"),
    language.atomic_and: _update("And"),
    language.atomic_or: _update("Or"),
    language.atomic_xor: _update("Xor"),
    language.atomic_exchange: _update("Exchange"),
    language.atomic_compare_exchange: _compare_exchange,
}
