"""Subgroup operations. They have a meaning only inside a kernel; frontend/lanes.py gives it.

A subgroup is the invocations that the device runs in step, its lanes. An operation involves only
the active lanes: those that took the same way to it. Values are numbers, vectors or matrices, and
each component is treated on its own.
"""

from typing import Any

from .language import _outside
from .vectors import uvec4


def subgroup_lane() -> Any:
    """The invocation's number in its subgroup, as a u32."""
    _outside()


def subgroup_size() -> Any:
    """The lanes of a subgroup, active or not, as a u32: a power of two up to 128."""
    _outside()


def subgroup_id() -> Any:
    """The subgroup's number in its workgroup, as a u32."""
    _outside()


def num_subgroups() -> Any:
    """The subgroups of a workgroup, as a u32."""
    _outside()


def subgroup_barrier() -> None:
    """Waits for the active lanes, whose stores are then visible to them."""
    _outside()


def subgroup_elect() -> bool:
    """True in the first active lane alone."""
    _outside()


def subgroup_all(condition: Any) -> bool:
    """Whether it holds in every active lane."""
    _outside()


def subgroup_any(condition: Any) -> bool:
    """Whether it holds in some active lane."""
    _outside()


def subgroup_all_equal(value: Any) -> bool:
    """Whether the whole value is the same in every active lane."""
    _outside()


def subgroup_ballot(condition: Any) -> uvec4:
    """A bit for each active lane in which it holds. Lane 0 has the lowest bit of `.x`."""
    _outside()


def subgroup_sum(value: Any) -> Any:
    """The sum over the active lanes."""
    _outside()


def subgroup_prod(value: Any) -> Any:
    """The product over the active lanes."""
    _outside()


def subgroup_min(value: Any) -> Any:
    """The minimum over the active lanes."""
    _outside()


def subgroup_max(value: Any) -> Any:
    """The maximum over the active lanes."""
    _outside()


def subgroup_and(value: Any) -> Any:
    """The bitwise and over the active lanes."""
    _outside()


def subgroup_or(value: Any) -> Any:
    """The bitwise or over the active lanes."""
    _outside()


def subgroup_xor(value: Any) -> Any:
    """The bitwise exclusive or over the active lanes."""
    _outside()


def subgroup_inclusive_sum(value: Any) -> Any:
    """The sum over the active lanes up to this one."""
    _outside()


def subgroup_inclusive_prod(value: Any) -> Any:
    """The product over the active lanes up to this one."""
    _outside()


def subgroup_inclusive_min(value: Any) -> Any:
    """The minimum over the active lanes up to this one."""
    _outside()


def subgroup_inclusive_max(value: Any) -> Any:
    """The maximum over the active lanes up to this one."""
    _outside()


def subgroup_inclusive_and(value: Any) -> Any:
    """The bitwise and over the active lanes up to this one."""
    _outside()


def subgroup_inclusive_or(value: Any) -> Any:
    """The bitwise or over the active lanes up to this one."""
    _outside()


def subgroup_inclusive_xor(value: Any) -> Any:
    """The bitwise exclusive or over the active lanes up to this one."""
    _outside()


def subgroup_exclusive_sum(value: Any) -> Any:
    """The sum over the active lanes before this one. The first gets 0."""
    _outside()


def subgroup_exclusive_prod(value: Any) -> Any:
    """The product over the active lanes before this one. The first gets 1."""
    _outside()


def subgroup_exclusive_min(value: Any) -> Any:
    """The minimum over the active lanes before this one. The first gets the greatest value."""
    _outside()


def subgroup_exclusive_max(value: Any) -> Any:
    """The maximum over the active lanes before this one. The first gets the least value."""
    _outside()


def subgroup_exclusive_and(value: Any) -> Any:
    """The bitwise and over the active lanes before this one. The first gets all bits set."""
    _outside()


def subgroup_exclusive_or(value: Any) -> Any:
    """The bitwise or over the active lanes before this one. The first gets 0."""
    _outside()


def subgroup_exclusive_xor(value: Any) -> Any:
    """The bitwise exclusive or over the active lanes before this one. The first gets 0."""
    _outside()


def subgroup_broadcast_first(value: Any) -> Any:
    """The value of the first active lane."""
    _outside()


def subgroup_broadcast(value: Any, lane: Any) -> Any:
    """The value of one lane, which must be active."""
    _outside()


def subgroup_shuffle(value: Any, lane: Any) -> Any:
    """The value of an active lane that each invocation chooses."""
    _outside()


def subgroup_shuffle_xor(value: Any, mask: Any) -> Any:
    """The value of the lane `subgroup_lane() ^ mask`, which must be active."""
    _outside()


def subgroup_shuffle_up(value: Any, distance: Any) -> Any:
    """The value of the lane `distance` below. An invocation that has none keeps its own."""
    _outside()


def subgroup_shuffle_down(value: Any, distance: Any) -> Any:
    """The value of the lane `distance` above. An invocation that has none keeps its own."""
    _outside()
