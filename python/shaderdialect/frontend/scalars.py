"""NumPy's conversions and operators, on scalars.

Python's own integers are unbounded. Here they have 32 or 64 bits, and what would not fit aborts.
Their known bounds remove most of those checks.
"""

import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..datatypes import BOOL, F32, F64, FLOAT, INT, LONG, WEAK_BOOL, ScalarType
from .builder import Builder, spell
from .values import Const, Number, Refusal, Scalar, bounds, fits, known_integer, limits, number_type

RANK = {"b": 0, "i": 1, "u": 1, "f": 2}


def promote(a: ScalarType, b: ScalarType) -> ScalarType:
    if not a.weak and not b.weak:
        return ScalarType(np.promote_types(a.dtype, b.dtype))
    if a.weak and b.weak:
        return max(a, b, key=lambda type: (RANK[type.kind], type.bits))
    weak, strong = (a, b) if a.weak else (b, a)
    if RANK[weak.kind] <= RANK[strong.kind]:
        return strong
    return weak if strong.kind == "b" else F64


def _operand_type(x: Number, y: Number, makes_float: bool = False) -> ScalarType:
    """As `promote`, but a float of Python's has 64 bits if it is made from a variable that has."""
    type = promote(number_type(x), number_type(y))
    if makes_float and type.kind != "f":
        type = FLOAT if type.weak else F64
    is_wide = any(isinstance(each, Scalar) and each.type == LONG for each in (x, y))
    return python_float(LONG) if type == FLOAT and is_wide else type


def check_promotion(b: Builder, type: ScalarType, *operands: Number) -> None:
    """Warns if `type` is a float of 64 bits that the program did not ask for."""
    is_asked_for = any(isinstance(x, Scalar) and x.type.dtype == F64.dtype for x in operands)
    if type.dtype != F64.dtype or is_asked_for:
        return
    types = [number_type(x) for x in operands]
    nouns = {F64: "a captured np.float64", LONG: "an int of 64 bits"}
    names = [nouns.get(each, str(each)) for each in types]
    cure = "make the constant a float" if F64 in types else "convert the integer with sd.f32()"
    b.warn(
        f"{' with '.join(names)} is promoted to f64, which is slow on most GPUs and missing on "
        f"some; {cure}, or write sd.f64() if that is meant"
    )


def truth(b: Builder, x: Scalar) -> Scalar:
    return x if x.type.kind == "b" else b.test("une" if x.type.kind == "f" else "ne", x, 0)


def cast(b: Builder, x: Number, to: ScalarType, checked: bool = False) -> Scalar:
    """An integer wraps, unless it is Python's own, becomes that, or is `checked`."""
    if isinstance(x, Const):
        if to.is_integer and number_type(x).kind == "f" and not np.isfinite(x.value):
            raise Refusal(f"cannot convert {x.value} to an integer")
        if isinstance(x.value, np.generic) and not (number_type(x).kind == "f" and to.is_integer):
            return cast(b, b.constant(x.value, number_type(x)), to, checked)
        return b.constant(x.value, to)
    source = x.type
    if source.dtype == to.dtype:
        return replace(x, type=to)
    if to.kind == "b":
        return replace(truth(b, x), type=to)
    if source.kind == "b":
        ref = b.select(x, b.constant(1, to), 0).ref
        return Scalar(to, ref, (0, 1) if to.is_integer else None)

    known = None
    if source.kind == "f" and to.kind == "f":
        name = "extf" if to.bits > source.bits else "truncf"
    elif to.kind == "f":
        name = "sitofp" if source.kind == "i" else "uitofp"
    elif source.kind == "f":
        name = "fptosi" if to.kind == "i" else "fptoui"
        if to.weak:
            wide = cast(b, x, F32) if source.bits < 32 else x
            limit = 2.0 ** (to.bits - 1)
            inside = b.op("arith.andi", b.test("oge", wide, -limit), b.test("olt", wide, limit))
            b.require(inside, f"cannot convert {{}} to an int of {to.bits} bits", x)
    else:
        if checked or source.weak or to.weak:
            x = _require_fit(b, x, to)
        known = bounds(x) if fits(bounds(x), to) else None
        if to.bits == source.bits:
            return Scalar(to, x.ref, known)
        name = "trunci" if to.bits < source.bits else f"ext{'s' if source.kind == 'i' else 'u'}i"
    return Scalar(to, b.define(f"arith.{name} {x.ref} : {spell(source)} to {spell(to)}"), known)


def _require_fit(b: Builder, x: Scalar, to: ScalarType) -> Scalar:
    (low, high), (least, most) = bounds(x), limits(to)
    text = f"the integer {{}} is out of bounds for {to.dtype}"
    if low < least:
        b.require(b.test("sge", x, least), text, x)
    if high > most:
        b.require(b.test("sle" if x.type.kind == "i" else "ule", x, most), text, x)
    return replace(x, known=(min(max(low, least), most), max(min(high, most), least)))


COMPARISONS: dict[str, tuple[str, Callable[[int, int], bool]]] = {
    "==": ("eq", operator.eq),
    "!=": ("ne", operator.ne),
    "<": ("lt", operator.lt),
    "<=": ("le", operator.le),
    ">": ("gt", operator.gt),
    ">=": ("ge", operator.ge),
}


def compare(b: Builder, symbol: str, x: Number, y: Number) -> Scalar:
    types = number_type(x), number_type(y)
    name, holds = COMPARISONS[symbol]
    result = WEAK_BOOL if types[0].weak and types[1].weak else BOOL
    if "f" in (types[0].kind, types[1].kind):
        common = _operand_type(x, y)
        check_promotion(b, common, x, y)
        name = "une" if name == "ne" else "o" + name
        return replace(b.test(name, cast(b, x, common), cast(b, y, common)), type=result)

    # Integers compare by their values, whatever their types.
    left, right = bounds(x), bounds(y)
    if left[1] < right[0] or right[1] < left[0]:
        return b.constant(holds(left[0], right[0]), result)
    both = min(left[0], right[0]), max(left[1], right[1])
    candidates = sorted((t for t in (*types, INT) if t.is_integer), key=lambda t: t.bits)
    exact = next((t for t in candidates if fits(both, t)), None)
    common = ScalarType(exact.dtype if exact else np.dtype(f"u{candidates[-1].bits // 8}"))
    sign = "" if name in ("eq", "ne") else "s" if common.kind == "i" else "u"
    if exact:
        return replace(b.test(sign + name, cast(b, x, common), cast(b, y, common)), type=result)
    # One may be negative and the other past the signed range, so the sign decides first.
    own = [ScalarType(t.dtype) for t in types]
    p, q = (
        cast(b, each, common if isinstance(each, Const) and each.value >= 0 else type)
        for each, type in zip((x, y), own, strict=True)
    )
    signed, outcome = (p, holds(-1, 0)) if left[0] < 0 else (q, holds(0, -1))
    unsigned = b.test(sign + name, cast(b, p, common), cast(b, q, common))
    return replace(b.select(b.test("sge", signed, 0), unsigned, outcome), type=result)


def binary(b: Builder, symbol: str, x: Number, y: Number) -> Scalar:
    if symbol in COMPARISONS:
        return compare(b, symbol, x, y)
    type = _operand_type(x, y)
    if type == BOOL and symbol == "*":
        symbol = "&"
    if type.kind == "b" and symbol not in BITWISE:
        if not type.weak:
            raise Refusal(f"`{symbol}` of two booleans is ambiguous; convert one with int()")
        type = INT
    if type.kind != "f" and symbol == "/":
        if type.weak:
            _require_divisor(b, cast(b, x, type), cast(b, y, type))
        type = _operand_type(x, y, makes_float=True)
    if type.weak and symbol == "**" and (known_integer(y) or 0) < 0:
        type = _operand_type(x, y, makes_float=True)
    check_promotion(b, type, x, y)
    p, q = cast(b, x, type), cast(b, y, type)
    if type.kind == "f":
        is_square = symbol == "**" and isinstance(y, Const) and y.value == 2
        return b.op("arith.mulf", p, p) if is_square else _float_binary(b, symbol, p, q)
    if symbol in BITWISE:
        masks = [bounds(each)[1] for each in (p, q) if bounds(each)[0] >= 0]
        is_masked = symbol == "&" and type.is_integer and masks
        return replace(b.op(BITWISE[symbol], p, q), known=(0, min(masks)) if is_masked else None)
    if symbol in ("//", "%"):
        return _divide(b, symbol, p, q)
    if symbol in ("<<", ">>"):
        return _shift(b, symbol, p, q)
    return _power(b, p, q) if symbol == "**" else _ring(b, symbol, p, q)


BITWISE = {"&": "arith.andi", "|": "arith.ori", "^": "arith.xori"}
RING: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "+": ("arith.addi", operator.add),
    "-": ("arith.subi", operator.sub),
    "*": ("arith.muli", operator.mul),
}


def _require_room(b: Builder, condition: Scalar, symbol: str, x: Scalar, y: Scalar) -> None:
    text = (
        f"{{}} {symbol} {{}} overflows an int of {x.type.bits} bits; give it a type such as sd.i64"
    )
    b.require(condition, text, x, y)


def is_near(b: Builder, result: Scalar, estimate: Scalar) -> Scalar:
    """A result that wrapped is off by 2**bits or more, far past a float's error.

    The exact test takes a wide multiplication, which naga does not read.
    """
    error = b.op("math.absf", b.op("arith.subf", cast(b, result, F32), estimate))
    return b.test("olt", error, 2.0 ** (result.type.bits - 2))


def _ring(b: Builder, symbol: str, x: Scalar, y: Scalar) -> Scalar:
    name, apply = RING[symbol]
    result = b.op(name, x, y)
    corners = [apply(p, q) for p in bounds(x) for q in bounds(y)]
    if fits((min(corners), max(corners)), x.type):
        return replace(result, known=(min(corners), max(corners)))
    if not x.type.weak:
        return result
    if symbol == "*":
        sound = is_near(b, result, b.op("arith.mulf", cast(b, x, F32), cast(b, y, F32)))
    else:
        sound = b.test(
            "eq", b.test("slt" if symbol == "+" else "sgt", result, x), b.test("slt", y, 0)
        )
    _require_room(b, sound, symbol, x, y)
    least, most = limits(x.type)
    low, high = (min(max(end, least), most) for end in (min(corners), max(corners)))
    return replace(result, known=(low, high))


def _require_divisor(b: Builder, x: Scalar, y: Scalar) -> None:
    if bounds(y)[0] <= 0 <= bounds(y)[1]:
        b.require(b.test("ne", y, 0), "attempt to divide {} by zero", x)


def _divide(b: Builder, symbol: str, x: Scalar, y: Scalar) -> Scalar:
    _require_divisor(b, x, y)
    (low, high), (least, most) = bounds(x), bounds(y)
    if least == most == 0:
        return x
    if low >= 0 and least >= 0:
        if symbol == "%":
            return replace(b.op("arith.remui", x, y), known=(0, most - 1))
        return replace(b.op("arith.divui", x, y), known=(low // most, high // max(least, 1)))
    if symbol == "//" and x.type.weak and low == limits(x.type)[0] and least <= -1 <= most:
        sound = b.op("arith.ori", b.test("ne", x, low), b.test("ne", y, -1))
        _require_room(b, sound, symbol, x, y)
    # The least integer over -1 wraps in NumPy, and is undefined in MLIR.
    by_minus_one = b.test("eq", y, -1) if least <= -1 <= most else None
    divisor = b.select(by_minus_one, b.constant(1, y.type), y) if by_minus_one else y
    if symbol == "//":
        quotient = b.op("arith.floordivsi", x, divisor)
        if by_minus_one:
            return b.select(by_minus_one, b.op("arith.subi", b.constant(0, x.type), x), quotient)
        return quotient
    rest = b.op("arith.remsi", x, divisor)
    differs = b.test("slt", b.op("arith.xori", rest, y), 0)
    is_off = b.op("arith.andi", differs, b.test("ne", rest, 0))
    result = b.select(is_off, b.op("arith.addi", rest, y), rest)
    return replace(result, known=(0, most - 1) if least >= 0 else None)


def _shift(b: Builder, symbol: str, x: Scalar, count: Scalar) -> Scalar:
    """In NumPy, a count that is negative or past the width shifts every bit out."""
    last = x.type.bits - 1
    if x.type.weak and bounds(count)[0] < 0:
        b.require(b.test("sge", count, 0), "negative shift count {}", count)
    is_safe = bounds(count)[0] >= 0 and bounds(count)[1] <= last
    safe = count if is_safe else b.op("arith.minui", count, last)
    if symbol == ">>" and x.type.kind == "i":
        low, high = bounds(x)
        return replace(b.op("arith.shrsi", x, safe), known=(min(low, 0), max(high, 0)))
    result = b.op("arith.shrui" if symbol == ">>" else "arith.shli", x, safe)
    if not is_safe:
        result = b.select(b.test("ule", count, last), result, 0)
    if x.type.weak:
        _require_room(b, b.test("eq", b.op("arith.shrsi", result, safe), x), symbol, x, count)
    return result


def _power(b: Builder, x: Scalar, y: Scalar) -> Scalar:
    if (exponent := known_integer(y)) is not None and 0 <= exponent <= 4:
        result = x if exponent else b.constant(1, x.type)
        for _ in range(exponent - 1):
            result = _ring(b, "*", result, x)
        return result
    if bounds(y)[0] < 0:
        b.require(b.test("sge", y, 0), "an integer to the negative power {}", y)
    if y.type.kind == "u" and bounds(y)[1] >> (y.type.bits - 1):
        # ipowi takes the exponent as signed, so that is halved.
        half = b.op("math.ipowi", b.op("arith.muli", x, x), b.op("arith.shrui", y, 1))
        is_odd = b.test("ne", b.op("arith.andi", y, 1), 0)
        return b.select(is_odd, b.op("arith.muli", half, x), half)
    result = b.op("math.ipowi", x, y)
    if x.type.weak:
        estimate = b.op("math.powf", cast(b, x, F32), cast(b, y, F32))
        _require_room(b, is_near(b, result, estimate), "**", x, y)
    return result


FLOAT_OPS = {
    "+": "arith.addf",
    "-": "arith.subf",
    "*": "arith.mulf",
    "/": "arith.divf",
    "**": "math.powf",
}


def _float_binary(b: Builder, symbol: str, x: Scalar, y: Scalar) -> Scalar:
    if symbol in FLOAT_OPS:
        return b.op(FLOAT_OPS[symbol], x, y)
    if symbol not in ("//", "%"):
        raise Refusal(f"`{symbol}` needs integers, but these operands make {x.type}")
    if x.type.bits == 16:
        return cast(b, _float_binary(b, symbol, cast(b, x, F32), cast(b, y, F32)), x.type)
    zero = b.constant(0, x.type)
    rest = b.op("arith.remf", x, y)
    is_inexact = b.test("une", rest, 0)
    differs = b.test("ne", b.test("olt", rest, 0), b.test("olt", y, 0))
    is_off = b.op("arith.andi", is_inexact, differs)
    if symbol == "%":
        moved = b.select(is_off, b.op("arith.addf", rest, y), rest)
        return b.select(is_inexact, moved, b.op("math.copysign", zero, y))
    # This is a whole number but for rounding, which floor(x / y) would not be.
    whole = b.op("arith.divf", b.op("arith.subf", x, rest), y)
    whole = b.select(is_off, b.op("arith.subf", whole, 1), whole)
    floor = b.op("math.floor", whole)
    rounds_up = b.test("ogt", b.op("arith.subf", whole, floor), 0.5)
    nearest = b.select(rounds_up, b.op("arith.addf", floor, 1), floor)
    plain = b.op("arith.divf", x, y)
    result = b.select(b.test("une", whole, 0), nearest, b.op("math.copysign", zero, plain))
    return b.select(b.test("oeq", y, 0), plain, result)


def unary(b: Builder, symbol: str, number: Number) -> Scalar:
    """`symbol` is -, +, ~ or abs."""
    x = cast(b, number, number_type(number))
    if x.type.kind == "b":
        if symbol == "~" and not x.type.weak:
            return b.negate(x)
        raise Refusal(f"`{symbol}` of a boolean is ambiguous; use `not`, or convert it with int()")
    if symbol == "+" or (symbol == "abs" and x.type.is_integer and bounds(x)[0] >= 0):
        return x
    if x.type.kind == "f":
        if symbol == "~":
            raise Refusal(f"`~` needs an integer, not {x.type}")
        return b.op("arith.negf" if symbol == "-" else "math.absf", x)
    if symbol == "~":
        return b.op("arith.xori", x, -1 if x.type.kind == "i" else limits(x.type)[1])
    negated = _ring(b, "-", b.constant(0, x.type), x)
    return negated if symbol == "-" else b.select(b.test("slt", x, 0), negated, x)


def python_int(type: ScalarType) -> ScalarType:
    """The type of `int(x)`."""
    return LONG if type.bits == 64 else INT


def python_float(type: ScalarType) -> ScalarType:
    """The type of `float(x)`."""
    return ScalarType(F64.dtype, weak=True) if type.bits == 64 else FLOAT
