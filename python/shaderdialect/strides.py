"""The kernel that copies between device arrays of any strides."""

import math
import sys
from functools import cache
from typing import Any

import numpy as np

from .arrays import DeviceArray, lay_over
from .datatypes import Buffer
from .kernel import ComputeKernel, compute
from .language import global_id
from .queues import Queue
from .vectors import uvec4

#: The dimensions that one launch covers.
RANK = 4


@cache
def _make_kernel(unit_bytes: int) -> ComputeKernel:
    unit: Any = np.dtype(f"u{unit_bytes}").type

    # Negative strides wrap, and so do the sums.
    @compute(workgroup_size=128)
    def move(
        target: Buffer[unit],
        source: Buffer[unit],
        count: np.uint32,
        shape: uvec4,
        target_start: np.uint32,
        target_strides: uvec4,
        source_start: np.uint32,
        source_strides: uvec4,
    ) -> None:
        i = global_id().x
        if i < count:
            rows = i // shape.w
            planes = rows // shape.z
            place = uvec4(planes // shape.y, planes % shape.y, rows % shape.z, i % shape.w)
            to, start = place * target_strides, place * source_strides
            target[target_start + to.x + to.y + to.z + to.w] = source[
                source_start + start.x + start.y + start.z + start.w
            ]

    move.takes_default_checks = False
    return move


def _merge(axes: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Each axis is a size and two strides. Those that continue each other become one."""
    merged = [(1, 0, 0)] * RANK
    for size, to, start in axes:
        if merged[-1][1:] == (to * size, start * size):
            size *= merged.pop()[0]
        merged.append((size, to, start))
    return merged[min(RANK, len(merged) - RANK) :]


def move(queue: Queue, target: DeviceArray, source: DeviceArray) -> None:
    """The arrays have one shape and dtype, and lie in different memory."""
    itemsize = target.dtype.itemsize
    axes = zip(target.shape, target.stand_in.strides, source.stand_in.strides, strict=True)
    long = [axis for axis in axes if axis[0] > 1]
    strides = [stride for axis in long for stride in axis[1:]]
    unit = math.gcd(4, itemsize, target.offset, source.offset, *strides)
    long += [(itemsize // unit, unit, unit)] * (itemsize > unit)
    merged = _merge([(size, to // unit, start // unit) for size, to, start in long])
    outer, inner = merged[:-RANK], merged[-RANK:]
    shape, to_strides, start_strides = (
        [n % 2**32 for n in row] for row in zip(*inner, strict=True)
    )

    dtype = np.dtype(f"u{unit}")
    whole = [lay_over(each.memory, (each.memory.size // unit,), dtype) for each in (target, source)]
    kernel, count = _make_kernel(unit), math.prod(shape)
    for place in np.ndindex(*(axis[0] for axis in outer)):
        to, start = target.offset // unit, source.offset // unit
        for index, axis in zip(place, outer, strict=True):
            to, start = to + index * axis[1], start + index * axis[2]
        arguments = *whole, count, shape, to, to_strides, start, start_strides
        kernel.enqueue(queue, count, arguments, {}, sys._getframe())
