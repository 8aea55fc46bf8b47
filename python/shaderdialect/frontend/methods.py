"""The methods of numbers, vectors and textures. Each takes the unit, the builder and its owner."""

from . import bits, texels
from .builder import Builder
from .intrinsics import Intrinsic
from .unit import Unit
from .values import NONE, Array, Pointer, Tensor, Value, is_number


def _sample(unit: Unit, b: Builder, texture: Array, /, at: Value, level: Value = NONE) -> Value:
    return texels.sample(b, unit.is_fragment, texture, at, level)


OF_NUMBERS: dict[str, Intrinsic] = {
    "bit_count": lambda unit, b, x, /: bits.bit_count(b, x),
    "bit_length": lambda unit, b, x, /: bits.bit_length(b, x),
    "view": lambda unit, b, x, /, dtype: bits.view(b, x, dtype),
}


def find(owner: Value, name: str) -> Intrinsic | None:
    if isinstance(owner, Array):
        return _sample if name == "sample" else None
    is_numeric = isinstance(owner, Tensor | Pointer) or is_number(owner)
    return OF_NUMBERS.get(name) if is_numeric else None
