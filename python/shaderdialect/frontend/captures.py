"""What a translation read from outside the kernel. If any of it changes, it is translated anew."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np


def fingerprint(value: Any) -> object:
    """Equal for two objects exactly if a kernel cannot tell them apart."""
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, float):
        return float, value.hex()
    if isinstance(value, int | str):
        return type(value), value
    if isinstance(value, tuple | list):
        return type(value), *map(fingerprint, value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value), *(
            fingerprint(getattr(value, f.name)) for f in dataclasses.fields(value)
        )
    return id(value)


class Captures:
    def __init__(self) -> None:
        self._seen: dict[Hashable, tuple[Callable[[], Any], Any, object, bool]] = {}

    def read(self, key: Hashable, getter: Callable[[], Any]) -> Any:
        if key not in self._seen:
            value = getter()
            mark = fingerprint(value)
            is_fixed = isinstance(mark, int) or isinstance(value, int | float | str | np.number)
            self._seen[key] = getter, value, mark, is_fixed
        return self._seen[key][1]

    def are_current(self) -> bool:
        try:
            for getter, value, mark, is_fixed in self._seen.values():
                now = getter()
                if not (is_fixed and now is value) and fingerprint(now) != mark:
                    return False
        except (LookupError, AttributeError, ValueError):
            # The name is gone, and translating again will say where it is used.
            return False
        return True
