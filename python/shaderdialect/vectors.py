"""Vectors and matrices, as NumPy arrays that also work outside kernels."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

if TYPE_CHECKING:

    class _Array:
        """NumPy's own annotations would make a plain array of every result."""

        dtype: np.dtype[Any]
        shape: tuple[int, ...]
        T: Self

        def _same(self, other: object) -> Self: ...

        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _same
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _same

        def __matmul__(self, other: object) -> Any: ...
        def __neg__(self) -> Self: ...
        def __abs__(self) -> Self: ...
        def __getitem__(self, index: object) -> Any: ...
        def __setitem__(self, index: object, value: object) -> None: ...
        def __array__(self) -> np.ndarray[Any, Any]: ...
        def copy(self) -> Self: ...
        def view(self, dtype: object) -> Any: ...

else:

    class _Array(np.ndarray):
        def __array_wrap__(self, array, context=None, return_scalar=False):
            return array[()] if array.ndim == 0 else array.view(type(self))

        def _rebind(self, other):
            """`v += w` makes a new vector, as it makes a new number."""
            return NotImplemented

        __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = _rebind
        __ipow__ = __imatmul__ = __iand__ = __ior__ = __ixor__ = _rebind
        __ilshift__ = __irshift__ = _rebind


def find_swizzle(name: str, shape: tuple[int, ...]) -> list[int] | None:
    """The components that an attribute such as `x` or `bgr` stands for."""
    for letters in ("xyzw", "rgba"):
        if len(shape) == 1 and 1 <= len(name) <= 4 and set(name) <= set(letters[: shape[0]]):
            return [letters.index(letter) for letter in name]
    return None


class Tensor(_Array):
    """The base of vector and matrix types. The parts of a matrix are given row by row."""

    component: ClassVar[np.dtype[Any]]
    dimensions: ClassVar[tuple[int, ...]]

    def __new__(cls, *parts: Any) -> Self:
        flat = [cls.component.type(x) for part in parts or [0] for x in np.array(part, object).flat]
        if len(flat) == 1 and (len(cls.dimensions) == 1 or not parts):
            flat *= int(np.prod(cls.dimensions))
        made: Any = np.array(flat, cls.component).reshape(cls.dimensions)
        result: Self = made.view(cls)
        return result

    def __init__(self, *parts: Any) -> None:
        pass

    def bit_count(self) -> Any:
        """`int.bit_count` of each component."""
        return self._of_each(int.bit_count)

    def bit_length(self) -> Any:
        """`int.bit_length` of each component."""
        return self._of_each(int.bit_length)

    def _of_each(self, count: Callable[[int], int]) -> Any:
        return _define(np.dtype(np.int32), self.shape)(*map(count, np.ravel(self).tolist()))

    def __getattr__(self, name: str) -> Any:
        if (picked := find_swizzle(name, self.shape)) is None:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self[picked[0] if len(picked) == 1 else picked]

    def __setattr__(self, name: str, value: Any) -> None:
        if (picked := find_swizzle(name, self.shape)) is None:
            super().__setattr__(name, value)
        else:
            self[picked] = value


@cache
def _define(component: np.dtype[Any], dimensions: tuple[int, ...]) -> type[Tensor]:
    if not all(2 <= size <= 4 for size in dimensions):
        raise ValueError("a vector or matrix has two to four components each way")
    name = f"{component.name}x{'x'.join(map(str, dimensions))}"
    return type(name, (Tensor,), {"component": component, "dimensions": dimensions})


def _component(given: Any) -> np.dtype[Any]:
    """`int` and `float` have 32 bits, as they do in a buffer."""
    return np.dtype("i4" if given is int else "f4" if given is float else given)


def vector(length: int, component: Any = np.float32) -> type[Tensor]:
    """The type of a vector, such as `vector(3, f64)`."""
    return _define(_component(component), (length,))


def matrix(rows: int, columns: int, component: Any = np.float32) -> type[Tensor]:
    """The type of a matrix."""
    return _define(_component(component), (rows, columns))


class vec2(Tensor):
    component, dimensions = np.dtype(np.float32), (2,)


class vec3(Tensor):
    component, dimensions = np.dtype(np.float32), (3,)


class vec4(Tensor):
    component, dimensions = np.dtype(np.float32), (4,)


class ivec2(Tensor):
    component, dimensions = np.dtype(np.int32), (2,)


class ivec3(Tensor):
    component, dimensions = np.dtype(np.int32), (3,)


class ivec4(Tensor):
    component, dimensions = np.dtype(np.int32), (4,)


class uvec2(Tensor):
    component, dimensions = np.dtype(np.uint32), (2,)


class uvec3(Tensor):
    component, dimensions = np.dtype(np.uint32), (3,)


class uvec4(Tensor):
    component, dimensions = np.dtype(np.uint32), (4,)


class mat2(Tensor):
    component, dimensions = np.dtype(np.float32), (2, 2)


class mat3(Tensor):
    component, dimensions = np.dtype(np.float32), (3, 3)


class mat4(Tensor):
    component, dimensions = np.dtype(np.float32), (4, 4)
