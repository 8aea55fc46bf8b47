"""Operators and conversions on whole values: constants fold, and vectors broadcast."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from ..datatypes import ScalarType, StructType, TensorType
from . import scalars
from .builder import Builder
from .values import (
    Array,
    Const,
    Number,
    Record,
    Refusal,
    Scalar,
    Tensor,
    Tuple,
    TupleType,
    Type,
    Value,
    as_number,
    describe,
    is_number,
    number_type,
    rows,
)

PYTHON: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    **{symbol: holds for symbol, (_, holds) in scalars.COMPARISONS.items()},
}
PYTHON_UNARY: dict[str, Callable[..., Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "abs": abs,
}


def plain_constants(values: Sequence[Value]) -> list[Any] | None:
    """The objects, if Python itself can work on them. NumPy would not abort where we do."""
    found = [
        v.value
        for v in values
        # What a dictionary or a set holds could change without a new translation.
        if isinstance(v, Const)
        and isinstance(v.value, Hashable)
        and not isinstance(v.value, np.generic)
    ]
    return found if len(found) == len(values) else None


def fold(function: Callable[..., Any], arguments: Sequence[Any]) -> Const:
    try:
        result = function(*arguments)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Refusal(str(error)) from None
    if isinstance(result, complex):
        raise Refusal("the result is a complex number")
    return Const(result)


def tensor(shape: tuple[int, ...], items: Sequence[Scalar]) -> Tensor:
    component = ScalarType(items[0].type.dtype)
    return Tensor(TensorType(component, shape), tuple(replace(i, type=component) for i in items))


def elementwise(function: Callable[..., Scalar], *operands: Value) -> Value:
    shapes = [each.type.shape for each in operands if isinstance(each, Tensor)]
    if not shapes:
        return function(*map(as_number, operands))
    shape = max(shapes, key=len)
    if any(each != shape[-len(each) :] for each in shapes):
        raise Refusal(f"cannot combine {' and '.join(map(describe, operands))}")

    def pick(operand: Value, index: int) -> Number:
        if isinstance(operand, Tensor):
            return operand.items[index % len(operand.items)]
        return as_number(operand)

    count = int(np.prod(shape))
    return tensor(shape, [function(*(pick(o, i) for o in operands)) for i in range(count)])


def binary(b: Builder, symbol: str, x: Value, y: Value) -> Value:
    if symbol == "@":
        return matmul(b, x, y)
    if (objects := plain_constants([x, y])) is not None:
        is_exact_zero = symbol in ("/", "//", "%") and all(isinstance(o, int) for o in objects)
        # A division by zero aborts where it runs, which it may never do.
        if not (is_exact_zero and objects[1] == 0):
            return fold(PYTHON[symbol], objects)
    if not all(isinstance(each, Tensor) or is_number(each) for each in (x, y)):
        raise Refusal(f"`{symbol}` does not take {describe(x)} and {describe(y)}")
    if symbol in scalars.COMPARISONS and isinstance(x, Const) and isinstance(y, Const):
        with np.errstate(all="ignore"):
            return fold(PYTHON[symbol], [x.value, y.value])
    return elementwise(functools.partial(scalars.binary, b, symbol), x, y)


def unary(b: Builder, symbol: str, x: Value) -> Value:
    if (objects := plain_constants([x])) is not None:
        return fold(PYTHON_UNARY[symbol], objects)
    return elementwise(functools.partial(scalars.unary, b, symbol), x)


def transpose(x: Tensor) -> Tensor:
    if len(x.type.shape) == 1:
        return x
    height, width = x.type.shape
    return tensor((width, height), [item for i in range(width) for item in x.items[i::width]])


def matmul(b: Builder, x: Value, y: Value) -> Value:
    if not (
        isinstance(x, Tensor) and isinstance(y, Tensor) and x.type.shape[-1] == y.type.shape[0]
    ):
        raise Refusal(f"`@` does not take {describe(x)} and {describe(y)}")

    def lines(matrix: Tensor) -> Sequence[Value]:
        return rows(matrix) if len(matrix.type.shape) == 2 else [matrix]

    def dot(row: Value, column: Value) -> Scalar:
        products = [as_number(each) for each in rows(binary(b, "*", row, column))]
        total = scalars.binary(b, "+", products[0], products[1])
        for product in products[2:]:
            total = scalars.binary(b, "+", total, product)
        return total

    items = [dot(row, column) for row in lines(x) for column in lines(transpose(y))]
    shape = x.type.shape[:-1] + y.type.shape[1:]
    return tensor(shape, items) if shape else items[0]


def truth(b: Builder, x: Value) -> Number:
    if isinstance(x, Const) and (isinstance(x.value, Hashable) or not isinstance(x.value, Sized)):
        return Const(bool(x.value))
    if isinstance(x, Scalar):
        return scalars.truth(b, x)
    hint = "; use any() or all()" * isinstance(x, Tensor)
    raise Refusal(f"{describe(x)} is neither true nor false{hint}")


def convert(b: Builder, value: Value, to: Type, stored: bool = False) -> Value:
    """What an argument, result or field becomes. An integer that does not fit aborts.

    A value that is `stored` follows NumPy's assignment to an element: it wraps into an unsigned
    type, becomes a boolean, and fills a vector.
    """
    if isinstance(to, ScalarType) and is_number(value):
        number = as_number(value)
        kind = number_type(number).kind
        if (kind == "f" and to.is_integer) or (to.kind == "b" and kind != "b" and not stored):
            cure = str(to) if to.weak or to.kind == "b" else f"sd.{to}"
            raise Refusal(f"expected {to}, not {describe(value)}; convert it with {cure}()")
        return scalars.cast(b, number, to, checked=to.kind == "i" or not stored)
    if isinstance(to, TensorType):
        items: Sequence[Value] = ()
        if isinstance(value, Tensor) and value.type.shape == to.shape:
            items = value.items
        elif stored and is_number(value):
            items = [value] * int(np.prod(to.shape))
        if items:
            converted = [as_number(convert(b, item, to.component, stored)) for item in items]
            return tensor(to.shape, [scalars.cast(b, each, to.component) for each in converted])
    if isinstance(to, StructType) and isinstance(value, Record) and value.type == to:
        return value
    if (
        isinstance(to, TupleType)
        and isinstance(value, Tuple)
        and len(value.items) == len(to.members)
    ):
        return Tuple(tuple(convert(b, *pair) for pair in zip(value.items, to.members, strict=True)))
    if (isinstance(to, Const) and value == to) or (isinstance(to, Array) and to.is_same(value)):
        return value
    raise Refusal(f"expected {describe(to)}, not {describe(value)}")
