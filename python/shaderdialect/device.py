"""Vulkan devices, and arrays that stay on them."""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, datatypes


class Device:
    """`selector` is an index, or a part of a name or type. By default a discrete GPU is best."""

    def __init__(self, selector: str | int = "") -> None:
        self.native = _native.open_device(str(selector))
        self.name = self.native.name()
        #: The most workgroup memory that a kernel may use here, in bytes.
        self.workgroup_memory_limit = self.native.workgroup_memory_limit()

    def __repr__(self) -> str:
        return f"<Device {self.name}>"


_default: Device | None = None
_opening = threading.Lock()


def default_device() -> Device:
    """Where a launch without device arrays runs. It is opened on first use."""
    global _default
    with _opening:
        _default = _default or Device()
        return _default


def set_default_device(device: Device) -> None:
    global _default
    if not isinstance(device, Device):
        raise TypeError(f"expected a Device, such as sd.Device('cpu'), not {device!r}")
    with _opening:
        _default = device


class DeviceArray:
    """An array in a device's memory, which launches use without copying. It starts as zeros."""

    def __init__(
        self, shape: int | tuple[int, ...], dtype: Any, device: Device | None = None
    ) -> None:
        if not isinstance(dtype, np.dtype | str):
            dtype = datatypes.dtype(dtype)
        element = np.dtype(dtype)
        if element.hasobject:
            raise TypeError("a device cannot hold Python objects")
        self.dtype: np.dtype[Any] = element.base
        self.shape: tuple[int, ...] = np.broadcast_shapes(shape) + element.shape
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self.device = device or default_device()
        self.native = self.device.native.create_buffer(self.size * self.dtype.itemsize)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        array = np.empty(self.shape, self.dtype)
        self.native.read(array)
        return array

    def assign(self, array: ArrayLike) -> None:
        """Replaces the contents with those of an array of the same shape and dtype."""
        source = np.asarray(array, order="C")
        if source.dtype != self.dtype:
            raise TypeError(f"cannot assign an array of {source.dtype} to one of {self.dtype}")
        if source.shape != self.shape:
            raise ValueError(f"cannot assign shape {source.shape} to shape {self.shape}")
        self.native.write(source)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array cannot be seen without a copy")
        return np.asarray(self.numpy(), dtype)

    def __copy__(self) -> "DeviceArray":
        return to_device(self.numpy(), self.device)

    def __deepcopy__(self, memo: object) -> "DeviceArray":
        return self.__copy__()

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.dtype}, shape {self.shape}, on {self.device.name}>"


def zeros(shape: int | tuple[int, ...], dtype: Any, device: Device | None = None) -> DeviceArray:
    """`dtype` may also be a vector, matrix or dataclass type."""
    return DeviceArray(shape, dtype, device)


def to_device(array: ArrayLike, device: Device | None = None) -> DeviceArray:
    source = np.asarray(array)
    copy = DeviceArray(source.shape, source.dtype, device)
    copy.assign(source)
    return copy
