"""What the checks `address`, `descriptor` and `bounds` must do, as their definitions say.

Everything lies in one pool of bytes. The host tells the shader that some ranges of it are buffers
with an address, so these can touch, overlap and have gaps between them.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

WORD = 2**32
ADDRESS = 2**64

INVOCATIONS = 12
DESCRIPTORS = 6
"""The real length of both arrays. The tables give a shorter one."""
FIRST_TEXEL = 100
"""Texture `i` holds this plus `i`."""
CELLS = 8
"""Each invocation has this many cells of 8 bytes for its inputs and results."""

# The pool: the cells, each descriptor's buffer, a region for each invocation, and one for all.
DESCRIPTOR_START = 1024
DESCRIPTOR_BYTES = 256
REGION_START = DESCRIPTOR_START + DESCRIPTORS * DESCRIPTOR_BYTES
REGION_BYTES = 384
SHARED_REGION = INVOCATIONS
POOL_BYTES = REGION_START + (INVOCATIONS + 1) * REGION_BYTES


class State(IntEnum):
    USABLE = 0
    NEVER_WRITTEN = 1
    DESTROYED = 2


class Descriptor(NamedTuple):
    state: State
    size: int


class Buffer(NamedTuple):
    name: str
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


class Finding(NamedTuple):
    invocation: int
    lines: tuple[int, ...]
    """Innermost first."""
    kind: str
    reason: str
    """Tells apart the checks of one access."""
    values: tuple[int, ...]
    """The address; or the numbers that the message has."""
    detail: str

    def __repr__(self) -> str:
        return f"<invocation {self.invocation}: {self.reason} {self.detail or self.values}>"


class AbortError(Exception):
    """The invocation has stopped."""


class RaceError(Exception):
    """The invocation reached another's memory, so these inputs have no single result."""


@dataclass
class World:
    """What one launch sees."""

    base: int
    """The pool's address."""
    pool: bytearray
    buffers: list[Buffer]
    blocks: list[Descriptor]
    textures: list[Descriptor]
    push: list[int]


@dataclass
class Invocation:
    world: World
    number: int
    goes_on: bool
    variables: dict[str, int] = field(default_factory=dict)
    lines: tuple[int, ...] = ()
    findings: dict[tuple[tuple[int, ...], str], Finding] = field(default_factory=dict)
    """The first failure of each check, through each chain of calls."""
    passed: int = 0
    """The good accesses before the first failure."""

    def fail(self, kind: str, reason: str, *values: int, detail: str = "") -> None:
        finding = Finding(self.number, self.lines, kind, reason, values, detail)
        self.findings.setdefault((self.lines, reason), finding)
        if not self.goes_on:
            raise AbortError

    def is_index(self, index: int, length: int, kind: str = "bounds") -> bool:
        if not 0 <= index < length:
            self.fail(kind, f"{kind} index", index % WORD, length)
        return 0 <= index < length

    def reach(
        self, pointer: int, offset: int, size: int, alignment: int, writes: bool
    ) -> int | None:
        """Where in the pool an access lies, `offset` bytes from `pointer`; None if it is bad."""
        address = (pointer + offset) % ADDRESS
        holders = [each for each in self.world.buffers if each.start <= pointer <= each.end]
        is_inside = any(
            each.start <= address and address + size <= each.end
            for each in holders or self.world.buffers
        )
        if pointer == 0 or address % alignment != 0 or not is_inside:
            places = [f"{pointer - each.start} of {each.size}" for each in holders]
            detail = f"{offset:+} from {' and '.join(places) or hex(pointer)}"
            self.fail("address", "address", address, detail=detail)
            return None
        at = address - self.world.base
        region = (at - REGION_START) // REGION_BYTES
        if region != self.number and (writes or region != SHARED_REGION):
            raise RaceError
        self.passed += not self.findings
        return at

    def is_usable(self, array: list[Descriptor], index: int) -> bool:
        if not self.is_index(index, len(array), "descriptor"):
            return False
        if array[index].state != State.USABLE:
            self.fail("descriptor", "state", index)
        return array[index].state == State.USABLE

    def reach_block(self, index: int, word: int, is_head: bool) -> int | None:
        """The same for a word of the block `{ uint head[4]; uint tail[]; }` of a descriptor."""
        if not self.is_usable(self.world.blocks, index):
            return None
        bound = self.world.blocks[index].size
        if is_head and 4 * word + 4 > bound:
            self.fail("bounds", "range", 4 * word, bound)
            return None
        if not is_head and not self.is_index(word, max(bound - 16, 0) // 4):
            return None
        self.passed += not self.findings
        return DESCRIPTOR_START + index * DESCRIPTOR_BYTES + 4 * word + (0 if is_head else 16)

    def fetch(self, index: int) -> int:
        return FIRST_TEXEL + index if self.is_usable(self.world.textures, index) else 0

    def load(self, at: int | None, size: int) -> int:
        return 0 if at is None else int.from_bytes(self.world.pool[at : at + size], "little")

    def store(self, at: int | None, size: int, value: int) -> None:
        if at is not None:
            self.world.pool[at : at + size] = (value % 2 ** (8 * size)).to_bytes(size, "little")
