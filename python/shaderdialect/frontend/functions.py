"""Python's builtins, `math` and NumPy's functions. Each takes the builder, then its arguments."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..datatypes import BOOL, FLOAT, LONG, WEAK_BOOL, ScalarType
from . import bits, operators, scalars
from .builder import Builder, spell
from .operators import elementwise
from .scalars import cast, check_promotion, promote, python_float, python_int
from .values import Const, Number, Refusal, Scalar, Value, as_number, bounds, number_type, rows

Translation = Callable[..., Value]
FUNCTIONS: dict[Any, Translation] = {}

#: The name in `math`, the name in NumPy, and the op.
ONE_ARGUMENT = [
    *((name, name, name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "sqrt", "cbrt"]),
    *((name, name, name) for name in ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]),
    *(("a" + n, "arc" + n, "a" + n) for n in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]),
    ("fabs", "fabs", "absf"),
    ("erf", "", "erf"),
    ("erfc", "", "erfc"),
]


def _common(numbers: tuple[Number, ...]) -> ScalarType:
    return functools.reduce(promote, map(number_type, numbers))


def _math_type(numbers: tuple[Number, ...]) -> ScalarType:
    # A large constant alone is no reason to need 64 bits of the device.
    types = (number_type(x) for x in numbers if isinstance(x, Scalar) or number_type(x) != LONG)
    return functools.reduce(promote, map(python_float, types), FLOAT)


def _numpy_type(numbers: tuple[Number, ...]) -> ScalarType:
    type = _common(numbers)
    return (
        _math_type(numbers) if type.weak else ScalarType(np.promote_types(type.dtype, np.float16))
    )


def _register_real(in_math: str, in_numpy: str, count: int, build: Callable[..., Scalar]) -> None:
    """`math` takes scalars and gives Python's own numbers; NumPy keeps types and shapes."""

    def apply(b: Builder, type: ScalarType, numbers: tuple[Number, ...]) -> Scalar:
        check_promotion(b, type, *numbers)
        return build(b, *(cast(b, x, type) for x in numbers))

    def of_math(b: Builder, *values: Value) -> Value:
        numbers = tuple(map(as_number, values))
        result = apply(b, _math_type(numbers), numbers)
        return replace(result, type=WEAK_BOOL) if result.type == BOOL else result

    def of_numpy(b: Builder, *values: Value) -> Value:
        return elementwise(lambda *numbers: apply(b, _numpy_type(numbers), numbers), *values)

    for module, name, translate in ((math, in_math, of_math), (np, in_numpy, of_numpy)):
        if name:
            FUNCTIONS[getattr(module, name)] = _taking(count, translate)


def _taking(count: int, translate: Translation) -> Translation:
    """Gives `translate` a signature, against which calls are checked."""
    if count == 1:
        return lambda b, x, /: translate(b, x)
    return lambda b, x, y, /: translate(b, x, y)


def _op(name: str) -> Callable[..., Scalar]:
    return lambda b, *operands: b.op(name, *operands)


def _classify(name: str) -> Callable[..., Scalar]:
    return lambda b, x: Scalar(BOOL, b.define(f"math.{name} {x.ref} : {spell(x.type)}"))


def _hypot(b: Builder, x: Scalar, y: Scalar) -> Scalar:
    """Scaled, so that the squares cannot overflow."""
    x, y = b.op("math.absf", x), b.op("math.absf", y)
    large, small = b.op("arith.maximumf", x, y), b.op("arith.minimumf", x, y)
    ratio = b.select(
        b.test("oeq", large, small), b.constant(1, x.type), b.op("arith.divf", small, large)
    )
    root = b.op("math.sqrt", b.op("arith.addf", b.op("arith.mulf", ratio, ratio), 1))
    # An infinite side wins even over a NaN.
    is_infinite = b.op("arith.ori", b.test("oeq", x, math.inf), b.test("oeq", y, math.inf))
    return b.select(is_infinite, b.constant(math.inf, x.type), b.op("arith.mulf", large, root))


def _log(b: Builder, x: Value, base: Value | None = None, /) -> Value:
    numbers = tuple(as_number(each) for each in (x, base) if each is not None)
    type = _math_type(numbers)
    check_promotion(b, type, *numbers)
    result = b.op("math.log", cast(b, as_number(x), type))
    if base is None:
        return result
    return b.op("arith.divf", result, b.op("math.log", cast(b, as_number(base), type)))


def _to_int(op: str | None) -> Translation:
    def translate(b: Builder, value: Value, /) -> Value:
        x = cast(b, as_number(value), number_type(as_number(value)))
        return cast(b, b.op(op, x) if op and x.type.kind == "f" else x, python_int(x.type))

    return translate


def _rounding(op: str) -> Translation:
    def one(b: Builder, number: Number) -> Scalar:
        x = cast(b, number, number_type(number))
        return b.op(op, x) if x.type.kind == "f" else x

    return lambda b, x, /: elementwise(functools.partial(one, b), x)


def _extreme(b: Builder, symbol: str, propagates: bool, x: Number, y: Number) -> Scalar:
    """Python keeps the first unless the second beats it. In NumPy, a NaN wins."""
    type = _common((x, y))
    check_promotion(b, type, x, y)
    p, q = cast(b, x, type), cast(b, y, type)
    if propagates and type.kind == "f":
        return b.op("arith.minimumf" if symbol == "<" else "arith.maximumf", p, q)
    result = b.select(scalars.compare(b, symbol, q, p), q, p)
    if not type.is_integer:
        return result
    low, high = map(min if symbol == "<" else max, bounds(p), bounds(q))
    return replace(result, known=(low, high))


def _builtin_extreme(symbol: str) -> Translation:
    def translate(b: Builder, first: Value, /, *rest: Value) -> Value:
        numbers = [as_number(each) for each in ((first, *rest) if rest else rows(first))]
        if not numbers:
            raise Refusal("an empty tuple has no least or greatest item")
        result = numbers[0]
        for number in numbers[1:]:
            result = _extreme(b, symbol, False, result, number)
        return result

    return translate


def _numpy_extreme(symbol: str) -> Translation:
    return lambda b, x, y, /: elementwise(functools.partial(_extreme, b, symbol, True), x, y)


def _where(b: Builder, condition: Value, x: Value, y: Value, /) -> Value:
    def one(chosen: Number, p: Number, q: Number) -> Scalar:
        type = _common((p, q))
        check_promotion(b, type, p, q)
        return b.select(cast(b, chosen, BOOL), cast(b, p, type), cast(b, q, type))

    return elementwise(one, condition, x, y)


def _sign(b: Builder, value: Value, /) -> Value:
    def one(number: Number) -> Scalar:
        x = cast(b, number, number_type(number))
        above, below = (cast(b, scalars.compare(b, s, x, Const(0)), x.type) for s in "><")
        sign = scalars.binary(b, "-", above, below)
        return b.select(b.test("uno", x, x), x, sign) if x.type.kind == "f" else sign

    return elementwise(one, value)


def _vote(symbol: str, start: bool) -> Translation:
    def translate(b: Builder, values: Value, /) -> Value:
        result: Value = Const(start)
        for item in rows(values):
            result = operators.binary(b, symbol, result, operators.truth(b, item))
        return result

    return translate


def _sum(b: Builder, values: Value, /) -> Value:
    result: Value = Const(0)
    for item in rows(values):
        result = operators.binary(b, "+", result, item)
    return result


for in_math, in_numpy, op in ONE_ARGUMENT:
    _register_real(in_math, in_numpy, 1, _op("math." + op))
for name in ("isnan", "isinf", "isfinite"):
    _register_real(name, name, 1, _classify(name))
_register_real("degrees", "degrees", 1, lambda b, x: b.op("arith.mulf", x, 180 / math.pi))
_register_real("radians", "radians", 1, lambda b, x: b.op("arith.mulf", x, math.pi / 180))
_register_real("", "rint", 1, _op("math.roundeven"))
_register_real("atan2", "arctan2", 2, _op("math.atan2"))
_register_real("copysign", "copysign", 2, _op("math.copysign"))
_register_real("hypot", "hypot", 2, _hypot)
_register_real("pow", "", 2, _op("math.powf"))
_register_real("fmod", "", 2, _op("arith.remf"))
for name in ("floor", "ceil", "trunc"):
    FUNCTIONS[getattr(math, name)] = _to_int("math." + name)
    FUNCTIONS[getattr(np, name)] = _rounding("math." + name)
FUNCTIONS |= {
    math.log: _log,
    int: _to_int(None),
    round: _to_int("math.roundeven"),
    float: lambda b, x, /: cast(b, as_number(x), python_float(number_type(as_number(x)))),
    bool: lambda b, x, /: cast(b, operators.truth(b, x), WEAK_BOOL),
    abs: lambda b, x, /: operators.unary(b, "abs", x),
    np.abs: lambda b, x, /: operators.unary(b, "abs", x),
    pow: lambda b, x, y, /: operators.binary(b, "**", x, y),
    np.power: lambda b, x, y, /: operators.binary(b, "**", x, y),
    np.dot: lambda b, x, y, /: operators.matmul(b, x, y),
    min: _builtin_extreme("<"),
    max: _builtin_extreme(">"),
    np.minimum: _numpy_extreme("<"),
    np.maximum: _numpy_extreme(">"),
    np.where: _where,
    np.sign: _sign,
    np.bitwise_count: bits.bitwise_count,
    any: _vote("|", False),
    all: _vote("&", True),
    sum: _sum,
}
