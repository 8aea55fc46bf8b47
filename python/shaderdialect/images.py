"""Images on a device, and the annotations by which a kernel samples or writes them."""

import os
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .arrays import as_numpy
from .datatypes import F32, I32, U32, ImageType, ScalarType, TensorType, stored_type
from .device import Device, choose_device
from .picture import Picture
from .queues import Written, wait_for_device

T = TypeVar("T")
#: For each dtype of an image, the runner's kind of channel and what a kernel sees.
FORMATS: dict[np.dtype[Any], tuple[str, ScalarType]] = {
    np.dtype(np.uint8): ("unorm", F32),
    np.dtype(np.uint16): ("unorm", F32),
    np.dtype(np.float16): ("float", F32),
    np.dtype(np.float32): ("float", F32),
    np.dtype(np.int32): ("signed", I32),
    np.dtype(np.uint32): ("unsigned", U32),
}
Filter = Literal["linear", "nearest"]
Address = Literal["clamp", "repeat", "mirror"]


class _Annotation(Generic[T]):
    _rank: int
    _is_sampled: bool

    if TYPE_CHECKING:
        shape: tuple[int, ...]
        size: int
        ndim: int

        def __len__(self) -> int: ...
        def __getitem__(self, index: object) -> T: ...

    def __class_getitem__(cls, texel: Any) -> Any:
        if texel is Any or isinstance(texel, TypeVar):
            return cls
        element = stored_type(texel)
        is_vector = isinstance(element, TensorType) and len(element.shape) == 1
        channel = element.component if isinstance(element, TensorType) and is_vector else element
        if channel not in (F32, I32, U32):
            raise TypeError(f"a texel is an f32, i32 or u32, or a vector of them, not {element}")
        return ImageType(element, cls._rank, cls._is_sampled)


class _Texture(_Annotation[T]):
    _is_sampled = True

    if TYPE_CHECKING:

        def sample(self, at: object, level: object = None) -> T: ...


class _Image(_Annotation[T]):
    _is_sampled = False

    if TYPE_CHECKING:

        def __setitem__(self, index: object, value: object) -> None: ...


class Texture1D(_Texture[T]):
    """`Texture1D[vec4]` annotates an image that a kernel samples or reads."""

    _rank = 1


class Texture2D(_Texture[T]):
    """`Texture2D[vec4]` annotates an image that a kernel samples or reads."""

    _rank = 2


class Texture3D(_Texture[T]):
    """`Texture3D[vec4]` annotates an image that a kernel samples or reads."""

    _rank = 3


class Image1D(_Image[T]):
    """`Image1D[vec4]` annotates an image that a kernel writes or reads."""

    _rank = 1


class Image2D(_Image[T]):
    """`Image2D[vec4]` annotates an image that a kernel writes or reads."""

    _rank = 2


class Image3D(_Image[T]):
    """`Image3D[vec4]` annotates an image that a kernel writes or reads."""

    _rank = 3


def _choose(name: str, given: object, choices: tuple[str, ...]) -> int:
    if given not in choices:
        raise ValueError(f"{name} is one of {', '.join(map(repr, choices))}, not {given!r}")
    return choices.index(given)


class DeviceImage(Written):
    """An image in a device's memory, with the way to sample it."""

    def __init__(
        self,
        array: ArrayLike,
        *,
        ndim: int = 2,
        filter: Filter = "linear",
        address: Address = "clamp",
        mipmaps: bool = False,
        device: Device | None = None,
    ) -> None:
        """`array` has `ndim` axes, with x last, and may have one more for up to four channels."""
        source = as_numpy(array)
        if source.dtype not in FORMATS:
            listed = ", ".join(map(str, FORMATS))
            raise TypeError(f"an image holds {listed}, not {source.dtype}; convert it with astype")
        if ndim not in (1, 2, 3):
            raise ValueError(f"an image has 1, 2 or 3 dimensions, not {ndim}")
        if source.shape[ndim:] not in [(), (1,), (2,), (3,), (4,)] or source.ndim < ndim:
            raise ValueError(
                f"with ndim={ndim}, an array has that many axes and maybe one of up to four "
                f"channels, not shape {source.shape}"
            )
        if not 0 < min(source.shape) <= max(source.shape) < 2**32:
            raise ValueError(f"an image cannot have the shape {source.shape}")
        self.dtype, self.shape, self.ndim = source.dtype, source.shape, ndim
        self.channels = source.shape[ndim] if source.ndim > ndim else 1
        kind, seen = FORMATS[self.dtype]
        #: What a kernel's annotation must say.
        self.texel = TensorType(seen, (self.channels,)) if self.channels > 1 else seen
        self.has_mipmaps = bool(mipmaps)
        # Integers are never sampled, and Vulkan forbids a filter on them all the same.
        is_linear = _choose("filter", filter, ("nearest", "linear")) == 1 and seen == F32
        mode = _choose("address", address, ("repeat", "mirror", "clamp"))
        self.device = choose_device(device)
        # Each native call on an image waits for the device too, but Ctrl-C cannot end that.
        wait_for_device(self.device)
        self._filter, self._address = filter, address
        self.sampler = _native.create_sampler(self.device.native, is_linear, mode)
        self.native = _native.create_image(
            self.device.native,
            (kind, 8 * self.dtype.itemsize, self._stored_channels),
            self.shape[:ndim][::-1],
            self.has_mipmaps,
            self._pack(source),
        )

    @property
    def _stored_channels(self) -> int:
        """Hardly any device has images of three channels."""
        return 4 if self.channels == 3 else self.channels

    def _pack(self, source: NDArray[Any]) -> NDArray[Any]:
        texels = np.zeros((*self.shape[: self.ndim], self._stored_channels), self.dtype)
        texels[..., : self.channels] = source.reshape(*texels.shape[:-1], self.channels)
        return texels

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. It waits for the stream that last wrote the image."""
        self.wait_for_writer()
        wait_for_device(self.device)
        texels = np.frombuffer(self.native.read(), self.dtype).reshape(-1, self._stored_channels)
        return texels[:, : self.channels].copy().reshape(self.shape)

    def assign(self, array: ArrayLike) -> None:
        """Replaces the contents, and any mipmaps, from an array of the same shape and dtype."""
        source = as_numpy(array)
        if source.dtype != self.dtype:
            raise TypeError(f"cannot assign an array of {source.dtype} to an image of {self.dtype}")
        if source.shape != self.shape:
            raise ValueError(f"cannot assign shape {source.shape} to shape {self.shape}")
        wait_for_device(self.device)
        self.native.write(self._pack(source))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a PNG file, with what a kernel sees as 0 to 1 as 0 to 255. One channel is grey."""
        kind, seen = FORMATS[self.dtype]
        if self.ndim != 2 or seen != F32:
            raise ValueError(f"{self!r} is not a picture")
        texels = self.numpy().reshape(*self.shape[:2], self.channels)
        picture = np.zeros((*self.shape[:2], 4), np.float32).view(Picture)
        picture[..., 3] = 1
        white = np.iinfo(self.dtype).max if kind == "unorm" else 1
        picture[..., : 3 if self.channels == 1 else self.channels] = texels / white
        picture.save(path)

    def __copy__(self) -> "DeviceImage":
        return DeviceImage(
            self.numpy(),
            ndim=self.ndim,
            filter=self._filter,
            address=self._address,
            mipmaps=self.has_mipmaps,
            device=self.device,
        )

    def __deepcopy__(self, memo: object) -> "DeviceImage":
        return self.__copy__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device image cannot be seen without a copy")
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<DeviceImage of {self.dtype}, shape {self.shape}, on {self.device.name}>"


class ImageParameter:
    """Checks a launch's argument, as a BufferParameter does."""

    def __init__(self, name: str, position: int, type: ImageType) -> None:
        self.name, self.position, self.type = name, position, type

    def check(self, image: Any) -> DeviceImage:
        if not isinstance(image, DeviceImage):
            raise TypeError(self._says(f"an sd.DeviceImage(array), not {type(image).__name__}"))
        if image.ndim != self.type.rank:
            raise TypeError(self._says(f"an image with ndim={self.type.rank}, not {image.ndim}"))
        if image.texel != self.type.element:
            raise TypeError(self._says(f"an image of that texel, not of {image.texel}"))
        if image.has_mipmaps and not self.type.is_sampled:
            raise ValueError(self._says("an image without mipmaps"))
        return image

    def _says(self, wanted: str) -> str:
        return f"argument '{self.name}' is annotated {self.type}, so it needs {wanted}"
