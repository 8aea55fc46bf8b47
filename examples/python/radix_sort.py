"""Sorts 32-bit keys, four bits at a time, with subgroup scans. Subgroups may have any size."""

from typing import Any

import numpy as np

import shaderdialect as sd

BLOCK = 256
#: A workgroup takes this many keys, BLOCK at a time.
TILE = 8 * BLOCK
BITS = 4
DIGITS = 2**BITS


@sd.function
def workgroup_scan(value: Any) -> Any:
    """The sum over the invocations before this one, by subgroup and then lane; and over all."""
    sums = sd.workgroup_array(sd.u32, BLOCK)
    before, own = sd.subgroup_exclusive_sum(value), sd.subgroup_sum(value)
    sd.barrier()
    if sd.subgroup_elect():
        sums[sd.subgroup_id()] = own
    sd.barrier()
    total = sd.u32(0)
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
    me, _ = workgroup_scan(sd.u32(1))
    carried = sd.u32(0)
    for start in range(0, counts.shape[1], BLOCK):
        tile = start + me
        before, total = workgroup_scan(counts[digit, tile] if tile < counts.shape[1] else 0)
        if tile < counts.shape[1]:
            counts[digit, tile] = carried + before
        carried += total
    if me == 0:
        totals[digit] = carried


@sd.function
def byte(word: sd.u32, digit: sd.u32) -> Any:
    """A subgroup has at most 128 lanes, so each of four words holds its counts of four digits."""
    return word >> (digit & 3) * 8 & 255


@sd.compute(workgroup_size=BLOCK)
def scatter(
    keys: sd.Buffer[sd.u32],
    counts: sd.Buffer2D[sd.u32],
    totals: sd.Buffer[sd.u32],
    out: sd.Buffer[sd.u32],
    shift: sd.u32,
) -> None:
    """Moves each key behind those with a lower digit, and those with its own that came before."""
    # Even and odd turns each have their own half, so one barrier for each turn is enough.
    next_place = sd.workgroup_array(sd.u32, (2, DIGITS))
    of_subgroup = sd.workgroup_array(sd.u32, (2, BLOCK, 4))
    tile = sd.workgroup_id().x
    # Keys are read in the order of the scans, which keeps the sort stable.
    me, _ = workgroup_scan(sd.u32(1))
    lower, _ = workgroup_scan(totals[me] if me < DIGITS else 0)
    if me < DIGITS:
        next_place[0, me] = lower + counts[me, tile]

    for turn in range(TILE // BLOCK):
        i, half = tile * TILE + turn * BLOCK + me, turn & 1
        key = keys[i] if i < len(keys) else 0
        digit = key >> shift & DIGITS - 1
        one = sd.u32(i < len(keys)) << (digit & 3) * 8
        own = sd.uvec4(sd.uvec4(0, 1, 2, 3) == digit >> 2) * one
        rank = byte(sd.subgroup_exclusive_sum(own)[digit >> 2], digit)
        together = sd.subgroup_sum(own)
        if sd.subgroup_elect():
            for word in range(4):
                of_subgroup[half, sd.subgroup_id(), word] = together[word]
        sd.barrier()

        for subgroup in range(sd.subgroup_id()):
            rank += byte(of_subgroup[half, subgroup, digit >> 2], digit)
        if i < len(keys):
            out[next_place[half, digit] + rank] = key
        if me < DIGITS:
            place = next_place[half, me]
            for subgroup in range(sd.num_subgroups()):
                place += byte(of_subgroup[half, subgroup, me >> 2], me)
            next_place[1 - half, me] = place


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
