"""Arrays that stay on a device, their views, and the copies to, from and between them."""

import dataclasses
import itertools
import math
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, datatypes
from .device import Device, choose_device
from .queues import Memory, Queue, run_now, wait_for_device, wait_for_results

#: DLPack's device type and number for the host.
HOST = (1, 0)
Shape = tuple[int, ...]

_standing_in = threading.Lock()


def _element(dtype: Any) -> np.dtype[Any]:
    """That of a dtype, or of a type of the kernel language."""
    is_scalar = isinstance(dtype, type) and issubclass(dtype, np.number)
    is_numpy = is_scalar or isinstance(dtype, np.dtype | str)
    return np.dtype(dtype) if is_numpy else datatypes.dtype(dtype)


class DeviceArray:
    """An array in a device's memory, which launches use without copying. It starts as zeros.

    As in NumPy, a slice, a field, `reshape`, `view` and `T` share that memory.
    """

    def __init__(self, shape: int | Shape, dtype: Any, device: Device | None = None) -> None:
        element = _element(dtype)
        self._allocate(np.broadcast_shapes(shape) + element.shape, element.base, device)
        size = self.nbytes
        run_now(self.device, lambda queue: queue.added(queue.native.fill(self.native, 0, size, 0)))

    def _allocate(self, shape: Shape, dtype: np.dtype[Any], device: Device | None) -> None:
        if dtype.hasobject:
            raise TypeError("a device cannot hold Python objects")
        memory = Memory(choose_device(device), math.prod(shape) * dtype.itemsize)
        self._place(memory, shape, dtype)

    def _place(
        self, memory: Memory, shape: Shape, dtype: np.dtype[Any], view: NDArray[Any] | None = None
    ) -> None:
        self.memory, self.device, self.native = memory, memory.device, memory.native
        self.dtype, self.shape, self.ndim, self.size = dtype, shape, len(shape), math.prod(shape)
        self.nbytes = self.size * dtype.itemsize
        self._stand_in = view
        #: Of the first element in the memory, in bytes.
        self.offset = 0
        self.is_contiguous = view is None or view.flags.c_contiguous
        if view is not None and self.size:
            assert memory.stand_in is not None
            self.offset = view.ctypes.data - memory.stand_in.ctypes.data
        #: Whether a kernel can work on it where it lies.
        self.is_bindable = self.is_contiguous and self.offset % self.device.buffer_alignment == 0

    @property
    def stand_in(self) -> NDArray[Any]:
        """A NumPy array of the same layout and no contents."""
        if self._stand_in is None:
            memory = self.memory
            with _standing_in:
                if memory.stand_in is None:
                    memory.stand_in = np.empty(memory.size, np.uint8)
            self._stand_in = np.ndarray(self.shape, self.dtype, memory.stand_in)
        return self._stand_in

    def _viewed(self, view: NDArray[Any]) -> "DeviceArray":
        array = DeviceArray.__new__(DeviceArray)
        array._place(self.memory, view.shape, view.dtype, view)
        return array

    def _select(self, index: Any) -> "DeviceArray":
        if isinstance(index, str):
            return self._viewed(self.stand_in[index])
        parts = index if isinstance(index, tuple) else (index,)
        for part in parts:
            is_integer = isinstance(part, int | np.integer) and not isinstance(part, bool)
            if not (is_integer or isinstance(part, slice) or part is None or part is ...):
                raise IndexError(
                    "a device array takes integers, slices, None, ... or a field's name as an "
                    f"index, not {type(part).__name__}"
                )
        return self._viewed(self.stand_in[parts if ... in parts else (*parts, ...)])

    def __getitem__(self, index: Any) -> Any:
        """A view, or the value of the one element that integers select."""
        view = self._select(index)
        parts = index if isinstance(index, tuple) else (index,)
        return view if view.ndim or ... in parts else view._read_elements()[()]

    def __iter__(self) -> Iterator[Any]:
        """Views of the rows, or the values of elements, which are all read at once."""
        if self.ndim == 1:
            return iter(self._read_elements())
        return map(self._select, range(len(self)))

    def _read_elements(self) -> NDArray[Any]:
        elements = self.numpy()
        # A struct would take a store to its field, and the device would never see it.
        elements.flags.writeable = False
        return elements

    def __setitem__(self, index: Any, value: Any) -> None:
        self._select(index).fill(value)

    def reshape(self, *shape: int | Shape) -> "DeviceArray":
        """Never copies, so it refuses a shape that the strides of a view do not allow."""
        sizes: Any = shape[0] if len(shape) == 1 else shape
        view = self.stand_in.reshape(sizes)
        if self.size and not np.may_share_memory(view, self.stand_in):
            raise ValueError(f"this view cannot take the shape {view.shape}; copy() it first")
        return self._viewed(view)

    def view(self, dtype: Any) -> "DeviceArray":
        """The same bytes, as elements of another type. It takes the types that `zeros` does."""
        element = _element(dtype)
        view = self.stand_in.view(element.base)
        if element.shape and view.shape[-len(element.shape) :] != element.shape:
            count = math.prod(view.shape[-1:]) // math.prod(element.shape)
            view = view.reshape(*view.shape[:-1], count, *element.shape)
        return self._viewed(view)

    @property
    def T(self) -> "DeviceArray":
        return self._viewed(self.stand_in.T)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. It waits for the stream that last wrote the array."""
        self.memory.wait_for_writer()
        array = np.empty(self.shape, self.dtype)
        run_now(self.device, lambda queue: download(queue, array, self))
        return array

    def assign(self, array: ArrayLike) -> None:
        """Replaces the contents with those of an array of the same shape and dtype."""
        source = array if isinstance(array, DeviceArray) else as_numpy(array)
        check_same_kind(self, source)
        self.fill(source)

    def fill(self, value: Any) -> None:
        """Sets every element to `value`, which is broadcast as in NumPy."""
        if isinstance(value, DeviceArray) and value.device is not self.device:
            value = value.numpy()
        source = make_source(self, value)
        run_now(self.device, lambda queue: store(queue, self, source))

    def copy(self) -> "DeviceArray":
        """A contiguous array with memory of its own."""
        return to_device(self, self.device)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array cannot be seen without a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return HOST

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        """The array's own memory if the host shares it, and otherwise a copy on the host."""
        shared = None if copy else self.native.map()
        if shared is not None:
            self.memory.wait_for_writer()
            wait_for_device(self.device)
            array = np.ndarray(self.shape, self.dtype, shared, self.offset, self.stand_in.strides)
        elif copy is False:
            raise BufferError(f"the host cannot see memory of {self.device.name} without a copy")
        else:
            array = self.numpy()
        return array.__dlpack__(**options)

    def __copy__(self) -> "DeviceArray":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "DeviceArray":
        return self.copy()

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without dimensions has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.dtype}, shape {self.shape}, on {self.device.name}>"


def zeros(shape: int | Shape, dtype: Any, device: Device | None = None) -> DeviceArray:
    """`dtype` may also be a vector, matrix or dataclass type."""
    return DeviceArray(shape, dtype, device)


def to_device(array: ArrayLike, device: Device | None = None) -> DeviceArray:
    source = array if isinstance(array, DeviceArray) else as_numpy(array)
    copy = DeviceArray.__new__(DeviceArray)
    copy._allocate(source.shape, source.dtype, device)
    copy.fill(source)
    if isinstance(source, DeviceArray) and source.device is copy.device:
        copy.memory.writer = source.memory.writer
    return copy


def from_dlpack(tensor: Any, device: Device | None = None) -> DeviceArray:
    """A copy of another library's tensor. One on a GPU goes through the host."""
    if isinstance(tensor, DeviceArray):
        return to_device(tensor, device or tensor.device)
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(f"{type(tensor).__name__} is no tensor: it has no method __dlpack__")
    if not _is_on_host(tensor):
        tensor = share_tensor(tensor.__dlpack__(max_version=(1, 0), dl_device=HOST, copy=True))
    return to_device(tensor, device)


def _is_on_host(tensor: Any) -> bool:
    return not hasattr(tensor, "__dlpack_device__") or tensor.__dlpack_device__()[0] == HOST[0]


def _explain_refusal(tensor: Any) -> str:
    if not _is_on_host(tensor):
        return "; sd.from_dlpack copies one from a GPU"
    try:
        tensor.__dlpack__()
    except Exception as error:
        return f": {error}"
    return ""


def share_tensor(tensor: Any) -> NDArray[Any]:
    """A NumPy array on the memory of a tensor on the host."""
    array = _native.share_tensor(tensor)
    if array is None:
        raise TypeError(
            f"this {type(tensor).__name__} does not lend its memory to the host"
            + _explain_refusal(tensor)
        )
    if array.dtype.hasobject:
        raise TypeError(f"NumPy has no dtype for the elements of this {type(tensor).__name__}")
    return array


def as_numpy(value: Any) -> NDArray[Any]:
    """For what is only read, so that a copy will do. It has the results of every stream."""
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray | DeviceArray):
        try:
            value = share_tensor(value)
        except TypeError:
            if not hasattr(value, "__array__"):
                raise
    array = np.asarray(value)
    wait_for_results(array)
    return array


def check_same_kind(target: DeviceArray | NDArray[Any], source: DeviceArray | NDArray[Any]) -> None:
    if source.dtype != target.dtype:
        raise TypeError(f"cannot assign an array of {source.dtype} to one of {target.dtype}")
    if source.shape != target.shape:
        raise ValueError(f"cannot assign shape {source.shape} to shape {target.shape}")


def lay_over(memory: Memory, shape: Shape, dtype: np.dtype[Any]) -> DeviceArray:
    """A contiguous array at the start of the memory."""
    array = DeviceArray.__new__(DeviceArray)
    array._place(memory, shape, dtype)
    assert array.nbytes <= memory.size
    return array


def gather(queue: Queue, purpose: Any, array: DeviceArray) -> DeviceArray:
    """A bindable copy in the queue's scratch memory."""
    copy = lay_over(queue.scratch(purpose, array.nbytes), array.shape, array.dtype)
    transfer(queue, copy, array)
    return copy


def transfer(queue: Queue, target: DeviceArray, source: DeviceArray) -> None:
    """Copies on the device. `source` is broadcast, and may overlap `target`."""
    if target.nbytes == 0:
        return
    if source.memory is target.memory:
        source = gather(queue, "overlap", source)
    if source.shape != target.shape:
        source = source._viewed(np.broadcast_to(source.stand_in, target.shape))
    if source.is_contiguous and target.is_contiguous:
        ranges = source.native, source.offset, target.native, target.offset, target.nbytes
        queue.added(queue.native.copy(*ranges))
    else:
        # That module launches a kernel, and kernels take these arrays.
        from .strides import move

        move(queue, target, source)


def download(queue: Queue, target: NDArray[Any], source: DeviceArray) -> None:
    queue.prepare_host(target)
    if not source.is_contiguous:
        source = gather(queue, "host", source)
    dense = np.require(target, requirements="C")
    queue.write_host(target, dense)
    queue.added(queue.native.read(source.native, source.offset, dense))


def _unpack_structs(value: Any) -> Any:
    if isinstance(value, list):
        return [_unpack_structs(each) for each in value]
    is_struct = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return dataclasses.astuple(value) if is_struct else value


def make_source(target: DeviceArray, value: Any) -> DeviceArray | NDArray[Any]:
    """`value` as an array of the target's dtype, whose shape broadcasts to the target's."""
    source: DeviceArray | NDArray[Any]
    if isinstance(value, DeviceArray):
        source = value
        if source.dtype != target.dtype:
            raise TypeError(f"cannot assign an array of {source.dtype} to one of {target.dtype}")
    else:
        is_array = hasattr(value, "__dlpack__")
        source = np.asarray(as_numpy(value) if is_array else _unpack_structs(value), target.dtype)
    if source.shape == target.shape:
        return source
    if not _broadcasts(source.shape, target.shape):
        raise ValueError(f"cannot assign shape {source.shape} to shape {target.shape}")
    extra = source.ndim - target.ndim
    return source.reshape(source.shape[extra:]) if extra > 0 else source


def store(queue: Queue, target: DeviceArray, value: DeviceArray | NDArray[Any]) -> None:
    """Queues `target[...] = value`, for what `make_source` gives."""
    queue.note_write(target.memory)
    if isinstance(value, DeviceArray):
        transfer(queue, target, value)
        return
    if not queue.recording:
        queue.prepare_host(value)
    dense = np.require(value, requirements="C")
    if target.is_contiguous and value.size == target.size:
        queue.added(queue.native.write(target.native, target.offset, dense))
    elif (word := _repeated_word(target, dense)) is not None:
        queue.added(queue.native.fill(target.native, target.offset, target.nbytes, word))
    else:
        staged = lay_over(queue.scratch("host", dense.nbytes), dense.shape, dense.dtype)
        queue.added(queue.native.write(staged.native, 0, dense))
        transfer(queue, target, staged)


def _broadcasts(shape: Shape, to: Shape) -> bool:
    pairs = itertools.zip_longest(reversed(shape), reversed(to), fillvalue=1)
    return all(size in (1, wanted) for size, wanted in pairs)


def _repeated_word(target: DeviceArray, value: NDArray[Any]) -> int | None:
    """The word with which Vulkan's own fill would set the target to `value`, if there is one."""
    if value.size != 1 or not target.is_contiguous or (target.offset | target.nbytes) % 4:
        return None
    pattern = value.tobytes() * 4
    is_repeated = pattern == pattern[:4] * value.itemsize
    return int.from_bytes(pattern[:4], sys.byteorder) if is_repeated else None
