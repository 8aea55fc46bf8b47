"""What the generator knows about the code that it writes, and the finished program."""

from dataclasses import dataclass, field
from enum import IntEnum

MASK = 0xFFFFFFFF
SUBGROUP_SIZE = 8
MATRIX_SIZE = 8


class Level(IntEnum):
    """The largest group whose invocations are sure to agree on a value, or on a path."""

    WORKGROUP = 0
    SUBGROUP = 1
    INVOCATION = 2


@dataclass(frozen=True)
class Value:
    """A `uint` or `bool` expression that needs no more parentheses."""

    text: str
    level: Level = Level.WORKGROUP
    top: int = MASK
    """It is never greater."""

    def __str__(self) -> str:
        return self.text


def constant(number: int) -> Value:
    return Value(f"{number}u", top=number)


@dataclass(frozen=True)
class Gate:
    """A condition without which some memory must not be touched."""

    condition: Value
    count: Value | None = None
    """A number that is zero unless the condition holds."""


@dataclass(frozen=True)
class Table:
    """Memory that no invocation writes."""

    element: str
    """An access, with `{0}` for the index."""
    least: int
    """It has at least this many elements, whatever the input."""
    length: str
    top: int = MASK
    """No element is greater."""
    gate: Gate | None = None


@dataclass(frozen=True)
class Cells:
    """An array of which each invocation owns `width` elements. Only the owner writes one."""

    name: str
    width: int
    owner: str = ""
    """`lid` or `gid`; empty if each invocation has an array of its own."""
    stride: str = ""
    """From one cell of an invocation to its next, if they do not lie side by side."""
    is_exchanged: bool = False
    """Whether it is coherent, so that others can read a cell after a barrier."""
    gate: Gate | None = None

    def index(self, cell: Value, owner: str = "") -> str:
        owner = owner or self.owner
        if not owner:
            return cell.text
        if self.stride:
            return f"{cell} * {self.stride} + {owner}"
        return f"{owner} * {self.width}u + {cell}"


SUBGROUP_OPS = "subgroup ops"
"""An effect, beside the names of the `Cells` that are written."""


@dataclass(frozen=True)
class Function:
    """Takes `inout uint acc` if it returns nothing, and then its parameters."""

    name: str
    parameters: tuple[Value, ...]
    returns: bool
    control: Level
    gates: frozenset[Gate]
    effects: frozenset[str]


@dataclass(frozen=True)
class Scope:
    """What holds at a point of the program."""

    control: Level
    """The group that is sure to get here together."""
    values: tuple[Value, ...]
    """These have no effect, and stay the same throughout the scope."""
    variables: tuple[Value, ...] = ()
    elements: tuple[Value, ...] = ()
    """Accesses whose index a guard has tested."""
    cells: tuple[Cells, ...] = ()
    matrices: str = ""
    """The suffix of the matrices `a`, `b` and `c`."""
    gates: frozenset[Gate] = frozenset()
    """Those that are known to be open."""
    published: tuple[tuple[Cells, Level], ...] = ()
    """Cells that the whole of a workgroup or subgroup may read."""
    banned: frozenset[str] = frozenset()
    """Effects that must not happen."""
    jumps: tuple[tuple[str, Level], ...] = ()
    """The statements that may leave the scope, each if that much of a group takes it together."""
    loops: int = 0
    depth: int = 0

    def passes(self, gate: Gate | None) -> bool:
        return gate is None or gate in self.gates


@dataclass
class Inputs:
    push: list[int]
    buffers: dict[str, list[int]]
    unbound: set[str] = field(default_factory=set)


@dataclass
class Program:
    source: str
    vulkan_minor: int
    groups: int
    specialization: dict[int, int]
    bindings: list[str]
    """The buffer at each binding of set 0. One may stand at two."""
    inputs: list[Inputs]
    features: set[str]
    """What the program has, of the things that the summary counts."""
