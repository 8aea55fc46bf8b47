"""SPIR-V's integer and boolean instructions, with Vulkan's rules for what is undefined.

A scalar is an unsigned int, or None when it is undefined. A composite is a tuple.
The few f32 instructions here, on bit patterns, are those of the test before a versioned loop.
"""

import operator
import struct
from collections.abc import Callable
from typing import Any

_Scalar = Callable[..., int | None]


def _signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def _quotient(a: int, b: int) -> int:
    magnitude = abs(a) // abs(b)
    return magnitude if (a < 0) == (b < 0) else -magnitude


def _remainder(a: int, b: int) -> int | None:
    return a % b if a >= 0 and b >= 0 else None


def _clamp(value: int, low: int, high: int) -> int | None:
    return min(max(value, low), high) if low <= high else None


def float_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<f", value), "little")


def _float(bits: int) -> float:
    return float(struct.unpack("<f", bits.to_bytes(4, "little"))[0])


_ORDERS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
_UNSIGNED: dict[str, _Scalar] = {
    "IAdd": operator.add,
    "ISub": operator.sub,
    "IMul": operator.mul,
    "SNegate": operator.neg,
    "UDiv": operator.floordiv,
    "UMod": operator.mod,
    "Not": operator.invert,
    "BitwiseAnd": operator.and_,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "BitCount": int.bit_count,
    "ShiftLeftLogical": operator.lshift,
    "ShiftRightLogical": operator.rshift,
    "IEqual": operator.eq,
    "INotEqual": operator.ne,
    "LogicalNot": operator.invert,
    "LogicalAnd": operator.and_,
    "LogicalOr": operator.or_,
    "LogicalEqual": operator.eq,
    "LogicalNotEqual": operator.ne,
    "UConvert": int,
    "ConvertUToF": float_bits,
    "FMul": lambda a, b: float_bits(_float(a) * _float(b)),
    "FOrdLessThan": lambda a, b: _float(a) < _float(b),
    "UMin": min,
    "UMax": max,
    "UClamp": _clamp,
    "FindUMsb": lambda a: a.bit_length() - 1,
    "FindILsb": lambda a: (a & -a).bit_length() - 1,
    **{f"U{name}": order for name, order in _ORDERS.items()},
}
_SIGNED: dict[str, _Scalar] = {
    "SDiv": _quotient,
    "SRem": _remainder,
    "SMod": _remainder,
    "ShiftRightArithmetic": operator.rshift,
    "SConvert": int,
    "SAbs": abs,
    "SSign": lambda a: (a > 0) - (a < 0),
    "SMin": min,
    "SMax": max,
    "SClamp": _clamp,
    **{f"S{name}": order for name, order in _ORDERS.items()},
}
# An operand that settles the result even when the other one is undefined.
_ABSORBING = {"LogicalAnd": 0, "LogicalOr": 1, "BitwiseAnd": 0, "IMul": 0}


def is_arithmetic(name: str) -> bool:
    return name in _UNSIGNED or name in _SIGNED


def arithmetic(name: str, operand_bits: int, result_bits: int) -> Callable[..., Any]:
    """An instruction or GLSL.std.450 function, for scalars and vectors alike."""
    is_signed, is_shift = name in _SIGNED, name.startswith("Shift")
    function = _SIGNED[name] if is_signed else _UNSIGNED[name]
    mask, absorbing = (1 << result_bits) - 1, _ABSORBING.get(name, -1)

    def apply(*operands: Any) -> Any:
        if type(operands[0]) is tuple:
            return tuple(map(apply, *operands))
        if None in operands:
            return absorbing if absorbing in operands else None
        if is_shift and operands[1] >= operand_bits:
            return None
        if is_signed:
            operands = tuple(_signed(operand, operand_bits) for operand in operands)
        result = function(*operands)
        return None if result is None else result & mask

    return apply


def select(condition: Any, a: Any, b: Any) -> Any:
    if type(condition) is tuple:
        return tuple(map(select, condition, a, b))
    if condition is not None:
        return a if condition else b
    if type(a) is tuple:
        return tuple(select(None, x, y) for x, y in zip(a, b, strict=True))
    return a if a == b else None


def bitcast(value: Any, from_bits: int, to_bits: int, components: int | None) -> Any:
    if from_bits == to_bits:
        return value
    parts = value if type(value) is tuple else (value,)
    if None in parts:
        return (None,) * components if components else None
    whole = sum(part << index * from_bits for index, part in enumerate(parts))
    if not components:
        return whole
    return tuple(whole >> index * to_bits & (1 << to_bits) - 1 for index in range(components))


def insert(part: Any, composite: Any, indices: list[int]) -> Any:
    if not indices:
        return part
    index = indices[0]
    return (
        *composite[:index],
        insert(part, composite[index], indices[1:]),
        *composite[index + 1 :],
    )


def is_defined(value: Any) -> bool:
    return all(map(is_defined, value)) if type(value) is tuple else value is not None
