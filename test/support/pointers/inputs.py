"""Draws the memory that a program runs on, and works out what the program must leave there."""

import struct
from dataclasses import dataclass, replace
from random import Random

from . import contract as c
from .contract import Buffer, Descriptor, Finding, Invocation, RaceError, State, World
from .generate import Program

ATTEMPTS = 20
LARGE_NUMBERS = (2**30, 2**30 + 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32 - 2, 2**29, 2**28)
"""As indices, some of these wrap a 32-bit offset back into the buffer."""


@dataclass
class Case:
    world: World
    pool: bytearray
    """After the launch."""
    findings: list[Finding]
    passed: int


def _draw_buffers(random: Random, start: int, label: str) -> list[Buffer]:
    """Most touch their neighbour. Some are empty, of an odd size, or a view of others."""
    buffers: list[Buffer] = []
    at, end = start + 32, start + c.REGION_BYTES - 32
    while (size := random.choice([0, 4, 13, 32, 32, 48, 64, 64, 64, 96, 128])) < end - at:
        buffers.append(Buffer(f"{label}.{len(buffers)}", at, size))
        at += size + random.choice([0, 0, 0, 4, 16])
        at += -at % random.choice([4, 16, 16, 16])
    if random.random() < 0.2:
        view = random.randrange(start + 32, end - 64, 16)
        buffers.append(Buffer(f"{label}.view", view, random.choice([16, 32, 64])))
    return buffers


def _draw_pointer(random: Random, buffers: list[Buffer], wildness: float) -> int:
    if random.random() >= wildness:
        buffer = random.choices(buffers, [each.size**2 + 1 for each in buffers])[0]
        return buffer.start + random.choice([0, 0, 0, 16, 16, 8])
    buffer = random.choice(buffers)
    return random.choice(
        [
            0,
            0,
            buffer.end,
            buffer.end,
            buffer.end - random.choice([1, 4, 8, 16]),
            buffer.end + 4,
            buffer.start - random.choice([4, 8, 16]),
            buffer.start + random.choice([1, 2, 4]),
            buffer.start + c.WORD,
            buffer.start % c.WORD,
            random.choice([8, 4096, c.ADDRESS - 8]),
        ]
    )


def _draw_number(random: Random) -> int:
    return random.choice(LARGE_NUMBERS) if random.random() < 0.1 else random.randrange(24)


def _fill_region(random: Random, world: World, region: int) -> tuple[list[Buffer], list[int]]:
    """Returns the region's buffers, and four pointers to them."""
    start = c.REGION_START + region * c.REGION_BYTES
    buffers = _draw_buffers(random, world.base + start, f"r{region}")
    wildness = random.choice([0.05, 0.2, 0.6])
    pointers = [_draw_pointer(random, buffers, wildness) for _ in range(12)]
    numbers = [_draw_number(random) + c.WORD * _draw_number(random) for _ in range(2)]
    cells = random.choices(pointers + numbers, k=c.REGION_BYTES // 8)
    struct.pack_into(f"<{len(cells)}Q", world.pool, start, *cells)
    return buffers, pointers[:4]


def _draw_descriptors(random: Random) -> list[Descriptor]:
    states = [State.USABLE] * 10 + [State.NEVER_WRITTEN, State.DESTROYED]
    sizes = [c.DESCRIPTOR_BYTES] * 8 + [4, 12, 16, 62, 120]
    count = random.choice([0, 1, 3, 4, 4, 4, 5, 5, c.DESCRIPTORS])
    return [Descriptor(random.choice(states), random.choice(sizes)) for _ in range(count)]


def _add_invocation(random: Random, program: Program, world: World, number: int) -> World:
    """The best of a few draws, since most fail so early that they show little."""
    drawn: list[tuple[int, World]] = []
    for _ in range(random.choice([1, 1, 3])):
        trial = replace(world, pool=world.pool.copy())
        buffers, pointers = _fill_region(random, trial, number)
        trial.buffers = world.buffers + buffers
        inputs = [*pointers, _draw_number(random), _draw_number(random)]
        struct.pack_into("<6Q", trial.pool, 8 * c.CELLS * number, *inputs)
        run = Invocation(replace(trial, pool=trial.pool.copy()), number, goes_on=False)
        program.run(run)
        drawn.append((run.passed, trial))
    return max(drawn, key=lambda each: each[0])[1]


def _draw_world(random: Random, program: Program, base: int) -> World:
    pool = bytearray(random.randbytes(c.POOL_BYTES))
    world = World(base, pool, [], _draw_descriptors(random), _draw_descriptors(random), [])
    world.buffers, pointers = _fill_region(random, world, c.SHARED_REGION)
    world.push = [*pointers[:2], _draw_number(random)]
    for number in range(c.INVOCATIONS):
        world = _add_invocation(random, program, world, number)
    return world


def draw_case(random: Random, program: Program, base: int, goes_on: bool) -> Case | None:
    """None if each attempt had a race."""
    for _ in range(ATTEMPTS):
        try:
            world = _draw_world(random, program, base)
            after = replace(world, pool=world.pool.copy())
            runs = [Invocation(after, number, goes_on) for number in range(c.INVOCATIONS)]
            for run in runs:
                program.run(run)
        except RaceError:
            continue
        findings = [finding for run in runs for finding in run.findings.values()]
        return Case(world, after.pool, findings, sum(run.passed for run in runs))
    return None
