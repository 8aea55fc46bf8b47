"""What a fragment kernel renders."""

import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np


class Picture(np.ndarray[Any, np.dtype[Any]]):
    """An array of shape (height, width, 4), top row first, that a notebook shows as a picture."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(Picture)

    def _repr_png_(self) -> bytes | None:
        # A slice or a mask is a Picture too, and shows as its numbers.
        if self.ndim != 3 or self.shape[2] != 4 or self.size == 0 or self.dtype.kind != "f":
            return None
        height, width, _ = self.shape
        levels = np.rint(np.nan_to_num(np.asarray(self)).clip(0, 1) * 255).astype(np.uint8)
        # Each row starts with the number of its filter, which is none.
        rows = np.pad(levels.reshape(height, -1), ((0, 0), (1, 0)))
        header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
        chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND")
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
            for chunk in chunks
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a PNG file, with 0 to 1 as 0 to 255."""
        if (png := self._repr_png_()) is None:
            raise ValueError(f"{self.dtype} of shape {self.shape} is not a picture")
        Path(path).write_bytes(png)
