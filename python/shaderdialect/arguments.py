"""Checks a launch's arguments against the kernel's parameters."""

import numbers
from typing import Any

import numpy as np

from .arrays import DeviceArray, as_numpy, share_tensor
from .datatypes import BufferType, DataType, ImageType, ScalarType, TensorType, layout
from .images import DeviceImage, ImageParameter

Array = np.ndarray[Any, Any] | DeviceArray | DeviceImage
MAX_ELEMENTS = 2**31 - 1


class BufferParameter:
    def __init__(self, name: str, position: int, type: BufferType) -> None:
        self.name, self.position, self.type = name, position, type
        element = layout(type.element)
        self.dtype, self.tail = element.base, element.shape
        self.ndim = type.rank + len(self.tail)

    def check(self, array: Any) -> Array:
        if not isinstance(array, (np.ndarray, DeviceArray)):
            if not hasattr(array, "__dlpack__"):
                wanted = "a NumPy array, a device array or a tensor"
                raise TypeError(self._says(f"{wanted}, not {type(array).__name__}"))
            try:
                array = share_tensor(array)
            except TypeError as error:
                raise TypeError(f"argument '{self.name}': {error}") from None
        return self._check_layout(array)

    def _check_layout(self, array: np.ndarray[Any, Any] | DeviceArray) -> Array:
        if array.dtype != self.dtype:
            cure = "make it with sd.dtype" if self.dtype.names else "convert it with astype"
            if isinstance(array, DeviceArray):
                cure = "a device array keeps the dtype that it is made with"
            raise TypeError(self._says(f"an array of {self.dtype}, not {array.dtype}; {cure}"))
        if array.ndim != self.ndim or (self.tail and array.shape[self.type.rank :] != self.tail):
            wanted = ", ".join(["any"] * self.type.rank + [str(size) for size in self.tail])
            raise TypeError(self._says(f"an array of shape ({wanted}), not {array.shape}"))
        if (array.size or max(array.shape)) > MAX_ELEMENTS:
            raise ValueError(self._says(f"no more than the limit of {MAX_ELEMENTS} elements"))
        return array

    def _says(self, wanted: str) -> str:
        return f"argument '{self.name}' is a {self.type}, so it needs {wanted}"


def make_parameter(name: str, position: int, type: BufferType) -> BufferParameter | ImageParameter:
    if isinstance(type, ImageType):
        return ImageParameter(name, position, type)
    return BufferParameter(name, position, type)


def overlap(a: Array, b: Array) -> bool:
    if isinstance(a, DeviceArray) and isinstance(b, DeviceArray):
        return a is b or (a.memory is b.memory and bool(np.shares_memory(a.stand_in, b.stand_in)))
    if not isinstance(a, np.ndarray) or not isinstance(b, np.ndarray):
        return a is b
    if a.base is None and b.base is None and a.flags.owndata and b.flags.owndata:
        return a is b
    return bool(np.shares_memory(a, b))


def is_same_view(a: Array, b: Array) -> bool:
    """For arrays that overlap."""
    if a is b:
        return True
    assert not isinstance(a, DeviceImage) and not isinstance(b, DeviceImage)
    x, y = (each.stand_in if isinstance(each, DeviceArray) else each for each in (a, b))
    if (x.ctypes.data, x.shape) != (y.ctypes.data, y.shape):
        return False
    return all(n == 1 or i == j for n, i, j in zip(x.shape, x.strides, y.strides, strict=True))


def flatten(name: str, type: DataType, value: Any, into: list[Any]) -> None:
    """Appends the numbers of an argument that is passed by value."""
    if isinstance(type, ScalarType):
        into.append(_number(name, type, value))
    elif isinstance(type, TensorType):
        array = np.array(as_numpy(value) if hasattr(value, "__dlpack__") else value, object)
        if array.shape != type.shape:
            raise TypeError(f"argument '{name}' needs shape {type.shape}, not {array.shape}")
        into += [_number(name, type.component, each) for each in array.flat]
    elif isinstance(value, type.cls):
        for field, member in zip(type.names, type.members, strict=True):
            flatten(f"{name}.{field}", member, getattr(value, field), into)
    else:
        raise TypeError(f"argument '{name}' needs a {type}, not {value.__class__.__name__}")


def _number(name: str, type: ScalarType, value: Any) -> Any:
    kind = type.dtype.kind
    if kind == "f" and isinstance(value, (float, numbers.Real)):
        return type.dtype.type(value)
    if kind == "b" and isinstance(value, (bool, np.bool_)):
        return int(value)
    if kind in "iu" and isinstance(value, (int, np.integer)):
        try:
            return type.dtype.type(int(value))
        except OverflowError:
            raise OverflowError(
                f"argument '{name}': {value} does not fit in {type.dtype}"
            ) from None
    raise TypeError(f"argument '{name}' needs {type}, not {value.__class__.__name__}")
