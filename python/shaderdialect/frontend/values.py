"""What an expression stands for while it is translated.

Vectors, matrices and structs are trees of scalars, as they are in a driver's compiler. So every
operator is defined once, on scalars, and any NumPy layout can be read.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..datatypes import (
    FLOAT,
    INT,
    LONG,
    WEAK_BOOL,
    DataType,
    ImageType,
    ScalarType,
    StructType,
    TensorType,
)
from .captures import fingerprint


class Refusal(Exception):
    """The program is outside the language. The translator adds the place."""


@dataclass(frozen=True, eq=False)
class Const:
    """A Python object that is known while compiling."""

    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and fingerprint(self.value) == fingerprint(other.value)

    def __hash__(self) -> int:
        return hash(fingerprint(self.value))


@dataclass(frozen=True)
class Scalar:
    type: ScalarType
    ref: str
    #: The least and greatest value of an integer, where more is known than its type says.
    known: tuple[int, int] | None = None


@dataclass(frozen=True)
class Tensor:
    type: TensorType
    #: Row by row.
    items: tuple[Scalar, ...]


@dataclass(frozen=True)
class Record:
    type: StructType
    items: tuple["Value", ...]
    #: The object, if this was captured.
    origin: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Tuple:
    items: tuple["Value", ...]
    #: A list serves as a tuple, but for indexing with, where NumPy reads it otherwise.
    is_list: bool = False


@dataclass(eq=False)
class Variable:
    """A module-level array: a buffer, an image, a workgroup or local array, or a captured table.

    Where the program has two names for one array, each has a Variable, and they share the symbol.
    """

    symbol: str
    name: str
    element: DataType
    #: A buffer has, for each size, its number among the passed scalars, or None for its length.
    shape: tuple[int | None, ...]
    storage: str
    binding: int | None = None
    initializer: str = ""
    is_written: bool = False
    image: ImageType | None = None
    #: Whether its floats of 32 and 64 bits are declared as integers; see atomics.py.
    holds_bits: bool = False
    #: The number of the passed scalar that says how many elements of the binding precede it.
    start: int | None = None
    #: Where a call makes it, as a location; otherwise it is at the kernel's own line.
    place: str = ""

    @property
    def is_texture(self) -> bool:
        return self.image is not None and self.image.is_sampled


@dataclass(frozen=True)
class Array:
    """A variable, or the part of it that its first indices leave."""

    variable: Variable
    indices: tuple[Scalar, ...] = ()

    @property
    def rank(self) -> int:
        return len(self.variable.shape) - len(self.indices)

    def is_same(self, other: object) -> bool:
        """Whether it is this array, under any name."""
        return (
            isinstance(other, Array)
            and self.variable.symbol == other.variable.symbol
            and self.indices == other.indices
        )


@dataclass(frozen=True)
class Pointer:
    """An element or a part of one, before it is known whether it will be read or written."""

    variable: Variable
    type: DataType
    #: The indices of `shader.access`, or the coordinates of a texel.
    path: tuple[str, ...]


@dataclass(frozen=True)
class Unusable:
    """A name that holds different things on different paths. Only reading it is an error."""

    reason: str = field(compare=False)


@dataclass(frozen=True)
class TupleType:
    members: tuple["Type", ...]
    is_list: bool = False


Number = Const | Scalar
Value = Const | Scalar | Tensor | Record | Tuple | Array | Pointer | Unusable
#: A value that takes no room at run time is its own type.
Type = DataType | TupleType | Const | Array | Unusable
NONE = Const(None)


def is_number(value: Value) -> bool:
    return isinstance(value, Scalar) or (
        isinstance(value, Const) and isinstance(value.value, int | float | np.bool_ | np.number)
    )


def as_number(value: Value) -> Number:
    if isinstance(value, Const | Scalar) and is_number(value):
        return value
    raise Refusal(f"expected a number, not {describe(value)}")


def number_type(number: Number) -> ScalarType:
    if isinstance(number, Scalar):
        return number.type
    value = number.value
    if isinstance(value, np.generic):
        return ScalarType(value.dtype)
    if isinstance(value, int) and not isinstance(value, bool):
        return INT if -(2**31) <= value < 2**31 else LONG
    return WEAK_BOOL if isinstance(value, bool) else FLOAT


def limits(type: ScalarType) -> tuple[int, int]:
    if type.kind == "i":
        return -(2 ** (type.bits - 1)), 2 ** (type.bits - 1) - 1
    return 0, 1 if type.kind == "b" else 2**type.bits - 1


def bounds(integer: Number) -> tuple[int, int]:
    if isinstance(integer, Const):
        return int(integer.value), int(integer.value)
    return integer.known or limits(integer.type)


def fits(interval: tuple[int, int], type: ScalarType) -> bool:
    low, high = limits(type)
    return low <= interval[0] and interval[1] <= high


def known_integer(value: Value) -> int | None:
    if is_number(value) and number_type(number := as_number(value)).is_integer:
        low, high = bounds(number)
        return low if low == high else None
    return None


def type_of(value: Value) -> Type:
    if isinstance(value, Tuple):
        return TupleType(tuple(map(type_of, value.items)), value.is_list)
    return value if isinstance(value, Const | Array | Unusable) else value.type


def describe(thing: Value | Type) -> str:
    match thing:
        case Const(value):
            return str(number_type(thing)) if is_number(thing) else _describe_object(value)
        case Scalar() | Tensor() | Record() | Pointer():
            return str(thing.type)
        case Tuple(parts) | TupleType(parts):
            return f"{'list' if thing.is_list else 'tuple'}[{', '.join(map(describe, parts))}]"
        case Array(variable):
            return f"the {variable.image or 'array'} '{variable.name}'"
    return str(thing)


def _describe_object(value: Any) -> str:
    if value is None:
        return "None"
    name = getattr(value, "__name__", None)
    return f"'{name}'" if isinstance(name, str) else f"a {type(value).__name__}"


def leaf_types(type: Type) -> list[ScalarType]:
    if isinstance(type, ScalarType):
        return [type]
    if isinstance(type, TensorType):
        return [type.component] * math.prod(type.shape)
    if isinstance(type, StructType | TupleType):
        return [leaf for member in type.members for leaf in leaf_types(member)]
    return []


def leaves(value: Value) -> list[Scalar]:
    if isinstance(value, Tensor | Record | Tuple):
        return [leaf for item in value.items for leaf in leaves(item)]
    return [value] if isinstance(value, Scalar) else []


def assemble(type: Type, scalars: Iterator[Scalar]) -> Value:
    """The inverse of `leaves`."""
    if isinstance(type, ScalarType):
        return next(scalars)
    if isinstance(type, TensorType):
        return Tensor(type, tuple(next(scalars) for _ in range(math.prod(type.shape))))
    if isinstance(type, StructType | TupleType):
        items = tuple(assemble(member, scalars) for member in type.members)
        return Record(type, items) if isinstance(type, StructType) else Tuple(items, type.is_list)
    return type


def rows(value: Value) -> tuple[Value, ...]:
    """What iterating over the value gives."""
    if isinstance(value, Tuple):
        return value.items
    if not isinstance(value, Tensor):
        raise Refusal(f"expected a tuple, vector or matrix, not {describe(value)}")
    if len(value.type.shape) == 1:
        return value.items
    width = value.type.shape[1]
    row = TensorType(value.type.component, (width,))
    return tuple(Tensor(row, value.items[i : i + width]) for i in range(0, len(value.items), width))
