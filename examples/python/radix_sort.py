"""Sorts 32-bit keys, four bits at a time, with subgroup scans. Subgroups may have any size."""

from typing import Any

import numpy as np

import shaderdialect as sd

BLOCK = 256
#: Each invocation takes this many keys, and so each workgroup a tile of them.
KEYS = 8
TILE = KEYS * BLOCK
BITS = 4
DIGITS = 2**BITS


@sd.function
def workgroup_scan(value: Any, type: Any) -> Any:
    """The sum over the invocations before this one, by subgroup and then lane; and over all."""
    sums = sd.workgroup_array(type, BLOCK)
    before, own = sd.subgroup_exclusive_sum(value), sd.subgroup_sum(value)
    sd.barrier()
    if sd.subgroup_elect():
        sums[sd.subgroup_id()] = own
    sd.barrier()
    total = type(0)
    for subgroup in range(sd.num_subgroups()):
        if subgroup == sd.subgroup_id():
            before += total
        total += sums[subgroup]
    return before, total


@sd.compute(workgroup_size=BLOCK)
def count(keys: sd.Buffer[sd.u32], counts: sd.Buffer2D[sd.u32], shift: sd.u32) -> None:
    """Sets counts[digit, tile] to the number of that tile's keys which have that digit."""
    found = sd.workgroup_array(sd.u32, DIGITS)
    me, tile = sd.local_index(), sd.workgroup_id().x
    if me < DIGITS:
        found[me] = 0
    sd.barrier()
    for start in range(0, TILE, BLOCK):
        i = tile * TILE + start + me
        if i < len(keys):
            sd.atomic_add(found, keys[i] >> shift & DIGITS - 1, 1)
    sd.barrier()
    if me < DIGITS:
        counts[me, tile] = found[me]


@sd.compute(workgroup_size=BLOCK)
def scan(counts: sd.Buffer2D[sd.u32], totals: sd.Buffer[sd.u32]) -> None:
    """A workgroup for each digit replaces its counts with the sums of those before them."""
    digit = sd.workgroup_id().x
    me, _ = workgroup_scan(sd.u32(1), sd.u32)
    carried = sd.u32(0)
    for start in range(0, counts.shape[1], BLOCK):
        tile = start + me
        found = counts[digit, tile] if tile < counts.shape[1] else 0
        before, total = workgroup_scan(found, sd.u32)
        if tile < counts.shape[1]:
            counts[digit, tile] = carried + before
        carried += total
    if me == 0:
        totals[digit] = carried


@sd.function
def tally(digit: Any) -> Any:
    """Two words hold a count of four bits for each digit. This is a count of one."""
    return sd.uvec2(digit < 8, digit >= 8) << (digit & 7) * 4


@sd.compute(workgroup_size=BLOCK)
def scatter(
    keys: sd.Buffer[sd.u32],
    counts: sd.Buffer2D[sd.u32],
    totals: sd.Buffer[sd.u32],
    out: sd.Buffer[sd.u32],
    shift: sd.u32,
) -> None:
    """Moves each key behind those with a lower digit, and those with its own that came before."""
    starts = sd.workgroup_array(sd.u32, DIGITS)
    me, tile = sd.local_index(), sd.workgroup_id().x
    if me < DIGITS:
        start = counts[me, tile]
        for lower in range(DIGITS):
            start += totals[lower] if lower < me else 0
        starts[me] = start

    # Invocations take their keys in the order of the scans, which keeps the sort stable.
    first = tile * TILE + workgroup_scan(sd.u32(1), sd.u32)[0] * KEYS
    own = sd.uvec2(0)
    for k in range(KEYS):
        if first + k < len(keys):
            own += tally(keys[first + k] >> shift & DIGITS - 1)
    # Spread out to 16 bits each, the counts of eight digits are summed at once.
    low, _ = workgroup_scan(own.x >> sd.uvec4(0, 4, 8, 12) & 0x000F000F, sd.uvec4)
    high, _ = workgroup_scan(own.y >> sd.uvec4(0, 4, 8, 12) & 0x000F000F, sd.uvec4)

    own = sd.uvec2(0)
    for k in range(KEYS):
        if first + k < len(keys):
            key = keys[first + k]
            digit = key >> shift & DIGITS - 1
            of_others = (low if digit < 8 else high)[digit & 3] >> (digit & 4) * 4 & 0xFFFF
            out[starts[digit] + of_others + (own[digit >> 3] >> (digit & 7) * 4 & 15)] = key
            own += tally(digit)


def radix_sort(stream: sd.Stream, keys: sd.DeviceArray) -> None:
    """Queues a sort in place."""
    tiles = -(-len(keys) // TILE)
    counts, totals = sd.zeros((DIGITS, tiles), sd.u32), sd.zeros(DIGITS, sd.u32)
    other = sd.zeros(len(keys), sd.u32)
    for shift in range(0, 32, BITS):
        stream.launch(count, tiles * BLOCK, keys, counts, shift)
        stream.launch(scan, DIGITS * BLOCK, counts, totals)
        stream.launch(scatter, tiles * BLOCK, keys, counts, totals, other, shift)
        keys, other = other, keys


if __name__ == "__main__":
    numbers = sd.random_bits(seed=0, index=np.arange(50_000))
    on_device = sd.to_device(numbers)
    with sd.Stream() as stream:
        radix_sort(stream, on_device)
    np.testing.assert_array_equal(on_device.numpy(), np.sort(numbers))
    print(f"the order of {len(numbers)} keys agrees with NumPy")
