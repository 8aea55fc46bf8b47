"""What annotations mean, and how their values lie in memory."""

import dataclasses
import typing
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from .vectors import Tensor

Dtype = np.dtype[Any]
T = TypeVar("T")


@dataclass(frozen=True)
class ScalarType:
    dtype: Dtype
    #: Whether it is one of Python's own numbers, which take the type of the other operand.
    weak: bool = False

    @property
    def kind(self) -> str:
        return self.dtype.kind

    @property
    def bits(self) -> int:
        return self.dtype.itemsize * 8

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "iu"

    def __str__(self) -> str:
        if self.kind == "b":
            return "bool"
        if self.weak:
            return "float" if self.kind == "f" else "int"
        return f"{self.kind}{self.bits}"


@dataclass(frozen=True)
class TensorType:
    component: ScalarType
    shape: tuple[int, ...]

    def __str__(self) -> str:
        noun = "vector" if len(self.shape) == 1 else "matrix"
        return f"{noun}({', '.join(map(str, self.shape))}, {self.component})"


@dataclass(frozen=True)
class StructType:
    cls: type
    names: tuple[str, ...]
    members: tuple["DataType", ...]

    def __str__(self) -> str:
        return self.cls.__name__


DataType = ScalarType | TensorType | StructType


@dataclass(frozen=True)
class BufferType:
    element: DataType
    rank: int

    def __str__(self) -> str:
        return f"Buffer[{self.element}{f', {self.rank}' * (self.rank > 1)}]"


@dataclass(frozen=True)
class ImageType(BufferType):
    """A texture or a storage image, which takes a binding and is indexed as a buffer is."""

    is_sampled: bool

    def __str__(self) -> str:
        return f"{'Texture' if self.is_sampled else 'Image'}{self.rank}D[{self.element}]"


CODES = "?", "i4", "u4", "i8", "f4", "f8"
BOOL, I32, U32, I64, F32, F64 = (ScalarType(np.dtype(code)) for code in CODES)
WEAK_BOOL, INT, LONG, FLOAT = (ScalarType(t.dtype, weak=True) for t in (BOOL, I32, I64, F32))


class Buffer(Generic[T]):
    """`Buffer[f32]` annotates an array of one dimension, and `Buffer[f32, n]` one of n."""

    _rank = 1

    if TYPE_CHECKING:
        shape: tuple[int, ...]
        size: int
        ndim: int

        def __len__(self) -> int: ...
        def __getitem__(self, index: object) -> Any: ...
        def __setitem__(self, index: object, value: object) -> None: ...

    def __class_getitem__(cls, key: Any) -> Any:
        if key is Any or isinstance(key, TypeVar):
            return cls
        element, rank = key if isinstance(key, tuple) else (key, cls._rank)
        if not isinstance(rank, int) or rank < 1:
            raise TypeError(f"a buffer's number of dimensions is 1 or more, not {rank!r}")
        return BufferType(stored_type(element), rank)


class Buffer2D(Buffer[T]):
    """`Buffer[T, 2]`, in a spelling that type checkers take."""

    _rank = 2


class Buffer3D(Buffer[T]):
    """`Buffer[T, 3]`, in a spelling that type checkers take."""

    _rank = 3


def scalar_type(dtype: Dtype) -> ScalarType:
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"a kernel has no type for {dtype}")
    return ScalarType(dtype.newbyteorder("="))


def data_type(annotation: Any, outer: tuple[type, ...] = ()) -> DataType:
    """Raises TypeError for what is no type of a kernel."""
    if isinstance(annotation, np.dtype):
        return scalar_type(annotation)
    if isinstance(annotation, type):
        if annotation in (bool, int, float):
            return {bool: BOOL, int: INT, float: FLOAT}[annotation]
        if issubclass(annotation, np.generic):
            return scalar_type(np.dtype(annotation))
        if issubclass(annotation, Tensor) and annotation is not Tensor:
            return TensorType(scalar_type(annotation.component), annotation.dimensions)
        if dataclasses.is_dataclass(annotation):
            return _struct_type(annotation, outer)
    name = getattr(annotation, "__name__", annotation)
    raise TypeError(f"{name} is not a number, vector, matrix or dataclass type")


def stored_type(annotation: Any, outer: tuple[type, ...] = ()) -> DataType:
    """In memory, `int` is i32 and `float` is f32."""
    found = data_type(annotation, outer)
    return ScalarType(found.dtype) if isinstance(found, ScalarType) else found


def _struct_type(cls: type, outer: tuple[type, ...]) -> StructType:
    if cls in outer:
        raise TypeError(f"{cls.__name__} contains itself")
    try:
        hints = typing.get_type_hints(cls)
    except NameError as error:
        raise TypeError(f"in the fields of {cls.__name__}, {error}") from None
    names = tuple(field.name for field in dataclasses.fields(cls))
    if not names:
        raise TypeError(f"{cls.__name__} has no fields")
    return StructType(cls, names, tuple(stored_type(hints[n], (*outer, cls)) for n in names))


@cache
def layout(type: DataType) -> Dtype:
    """The layout of C, which is one that Vulkan takes if vectors are declared as arrays."""
    if isinstance(type, ScalarType):
        return type.dtype
    if isinstance(type, TensorType):
        return np.dtype((type.component.dtype, type.shape))
    return np.dtype(list(zip(type.names, map(layout, type.members), strict=True)), align=True)


def dtype(element: Any) -> Dtype:
    """The NumPy dtype of an array for `Buffer[element]`."""
    return layout(stored_type(element))
