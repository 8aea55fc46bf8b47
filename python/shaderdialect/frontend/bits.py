"""The bits of numbers: `bit_count`, `bit_length` and `view`."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..datatypes import INT, ScalarType, data_type
from . import operators
from .builder import Builder, spell
from .scalars import cast
from .values import Const, Number, Refusal, Scalar, Value, bounds, describe, number_type


def unsigned(type: ScalarType) -> ScalarType:
    """The unsigned integer of the same width."""
    return ScalarType(np.dtype(f"u{type.dtype.itemsize}"))


def reinterpret(b: Builder, x: Scalar, to: ScalarType) -> Scalar:
    assert x.type.bits == to.bits
    if spell(x.type) == spell(to):
        return Scalar(to, x.ref)
    return Scalar(to, b.define(f"arith.bitcast {x.ref} : {spell(x.type)} to {spell(to)}"))


def _magnitude(b: Builder, number: Number) -> Scalar:
    """Python counts the bits of the absolute value. That of the least integer fits unsigned."""
    type = number_type(number)
    if type.kind == "f":
        raise Refusal(f"only an integer's bits are counted; view this {type} as one")
    x = cast(b, number, type if type.bits >= 32 and type.is_integer else INT)
    if bounds(x)[0] < 0:
        x = b.select(b.test("slt", x, 0), b.op("arith.subi", b.constant(0, x.type), x), x)
    return reinterpret(b, x, unsigned(x.type))


def _count(b: Builder, number: Number) -> Scalar:
    return b.op("math.ctpop", _magnitude(b, number))


def _length(b: Builder, number: Number) -> Scalar:
    x = _magnitude(b, number)
    return b.op("arith.subi", b.constant(x.type.bits, x.type), b.op("math.ctlz", x))


def _counting(
    count: Callable[[Builder, Number], Scalar], name: str, type: ScalarType
) -> Callable[[Builder, Value], Value]:
    def one(b: Builder, number: Number) -> Scalar:
        found = count(b, number)
        return cast(b, replace(found, known=(0, found.type.bits)), type)

    def translate(b: Builder, value: Value, /) -> Value:
        if isinstance(value, Const) and isinstance(value.value, int | np.integer):
            found = getattr(int(value.value), name)()
            return Const(found if type.weak else type.dtype.type(found))
        return operators.elementwise(functools.partial(one, b), value)

    return translate


bit_count = _counting(_count, "bit_count", INT)
bit_length = _counting(_length, "bit_length", INT)
bitwise_count = _counting(_count, "bit_count", ScalarType(np.dtype(np.uint8)))


def view(b: Builder, value: Value, /, dtype: Value) -> Value:
    try:
        to = data_type(dtype.value) if isinstance(dtype, Const) else None
    except TypeError:
        to = None
    if not isinstance(to, ScalarType) or to.weak or to.kind == "b":
        raise Refusal(f"view takes a type of number such as sd.u32, not {describe(dtype)}")

    def one(number: Number) -> Scalar:
        type = number_type(number)
        if type.kind == "b":
            raise Refusal("a boolean has no bits to view; convert it with int()")
        if type.bits != to.bits:
            raise Refusal(f"cannot view {type}, of {type.bits} bits, as {to}; the sizes must match")
        return reinterpret(b, cast(b, number, type), to)

    return operators.elementwise(one, value)
