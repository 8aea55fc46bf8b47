"""The functions that have a meaning only inside a kernel; frontend/intrinsics.py gives it."""

from typing import Any, NoReturn

from .datatypes import Buffer
from .vectors import uvec3, vec2

Shape = int | tuple[int, ...]


def _outside() -> NoReturn:
    raise RuntimeError("this function has a meaning only in a kernel that is launched")


def global_id() -> uvec3:
    """The invocation's place in the whole launch."""
    _outside()


def local_id() -> uvec3:
    """The invocation's place in its workgroup."""
    _outside()


def local_index() -> Any:
    """The invocation's number in its workgroup, as a u32."""
    _outside()


def workgroup_id() -> uvec3:
    """The workgroup's place in the launch."""
    _outside()


def num_workgroups() -> uvec3:
    """The size of the launch in workgroups."""
    _outside()


def barrier() -> None:
    """Waits for the whole workgroup, whose stores are then visible to it."""
    _outside()


def workgroup_array(element: Any, shape: Shape) -> Buffer[Any]:
    """An array that the workgroup shares. It starts undefined."""
    _outside()


def local_array(element: Any, shape: Shape) -> Buffer[Any]:
    """An array of zeros for this invocation alone."""
    _outside()


def atomic_add(array: Buffer[Any], index: Any, value: Any) -> Any:
    """Does `array[index] += value` in one step. Every atomic returns what was there before."""
    _outside()


def atomic_min(array: Buffer[Any], index: Any, value: Any) -> Any:
    """As in `np.minimum`, a NaN wins."""
    _outside()


def atomic_max(array: Buffer[Any], index: Any, value: Any) -> Any:
    """As in `np.maximum`, a NaN wins."""
    _outside()


def atomic_and(array: Buffer[Any], index: Any, value: Any) -> Any:
    _outside()


def atomic_or(array: Buffer[Any], index: Any, value: Any) -> Any:
    _outside()


def atomic_xor(array: Buffer[Any], index: Any, value: Any) -> Any:
    _outside()


def atomic_exchange(array: Buffer[Any], index: Any, value: Any) -> Any:
    _outside()


def atomic_compare_exchange(array: Buffer[Any], index: Any, expected: Any, value: Any) -> Any:
    """Stores `value` if `expected` is there."""
    _outside()


def frag_coord() -> vec2:
    """The pixel's centre: (0.5, 0.5) at the top left."""
    _outside()


def uv() -> vec2:
    """The pixel's centre, where the picture runs from (0, 0) to (1, 1)."""
    _outside()


def discard() -> NoReturn:
    """Ends the fragment, and leaves its pixel transparent."""
    _outside()
