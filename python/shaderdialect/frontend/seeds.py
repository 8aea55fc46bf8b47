"""Turns the arguments of the functions of randomness.py into those of their helpers."""

import functools

from ..datatypes import I32, U32, ScalarType
from . import operators, scalars
from .builder import Builder
from .scalars import cast
from .values import Const, Number, Refusal, Scalar, Value, describe, number_type


def _integer(name: str, number: Number) -> Number:
    if not number_type(number).is_integer:
        raise Refusal(f"{name} is an integer, not {describe(number)}")
    return number


def _word(b: Builder, name: str, shift: int, number: Number) -> Scalar:
    """The 32 bits from `shift` on, in two's complement."""
    x = _integer(name, number)
    if isinstance(x, Const):
        if not -(2**63) <= int(x.value) < 2**64:
            raise Refusal(f"{name} has up to 64 bits")
        return b.constant(int(x.value) >> shift & 0xFFFFFFFF, U32)
    # One of Python's own integers would abort where it should wrap.
    x = cast(b, x, ScalarType(x.type.dtype))
    return cast(b, scalars.binary(b, ">>", x, Const(shift)) if shift else x, U32)


def _limit(b: Builder, name: str, number: Number) -> Scalar:
    return cast(b, _integer(name, number), I32, checked=True)


def _require_order(b: Builder, low: Number, high: Number) -> Scalar:
    p, q = _limit(b, "low", low), _limit(b, "high", high)
    b.require(scalars.compare(b, "<", p, q), "no integer is at least {} and less than {}", p, q)
    return p


def prepare(b: Builder, given: dict[str, Value]) -> dict[str, Value]:
    words = {"a": ("seed", 0), "b": ("seed", 32), "index": ("index", 0), "draw": ("draw", 0)}
    arguments = {
        word: operators.elementwise(functools.partial(_word, b, name, shift), given[name])
        for word, (name, shift) in words.items()
    }
    if "high" in given:
        low, high = given["low"], given["high"]
        arguments["low"] = operators.elementwise(functools.partial(_require_order, b), low, high)
        arguments["high"] = operators.elementwise(functools.partial(_limit, b, "high"), high)
    return arguments
