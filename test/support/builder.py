"""Builds one function of a program, keeping track of dominance and uniformity."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

from .program import Block, Edge, Op, Role, Value

EDGE_VALUES = (0, 1, 2, 3, 7, 31, 32, 255, 256, 65535, 2**31 - 1, -(2**31), -1, -2, -256)

Shape = tuple[str, bool]
"""The type of a value, and whether it is uniform."""


@dataclass(eq=False)
class Label:
    """A block that is filled only after every forward branch to it has been made."""

    block: Block
    scope: list[Value]
    """What dominates all branches to it so far."""
    reached: bool = False


def shapes_of(values: Sequence[Value]) -> list[Shape]:
    return [(value.type, value.uniform) for value in values]


class Builder:
    def __init__(self, random: Random, numbers: "itertools.count[int]", uniform: bool) -> None:
        self.random = random
        self.numbers = numbers
        self.block = Block("^entry")
        self.blocks = [self.block]
        self.scope: list[Value] = []
        """The values that dominate the end of `block`."""
        self.uniform = uniform
        """Whether all invocations that have not aborted come here together."""
        self.in_region = False
        self.exits: list[Label | None] = [None]
        """Where control may jump from here. None stands for a return."""

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, type_: str, uniform: bool, role: Role | None = None) -> Value:
        return Value(f"%v{next(self.numbers)}", type_, uniform and self.uniform, role)

    def new_block(self, shapes: Sequence[Shape] = ()) -> Block:
        return Block(f"^b{next(self.numbers)}", [self.fresh(*shape) for shape in shapes])

    def add(self, op: Op) -> Op:
        self.block.ops.append(op)
        self.scope = self.scope + op.results
        return op

    def emit(self, name: str, *operands: Value, type_: str = "", attribute: Any = None) -> Value:
        """Adds an op with one result, which no later op picks unless it is given to `keep`."""
        result = self.fresh(type_ or operands[-1].type, all(value.uniform for value in operands))
        self.block.ops.append(Op(name, list(operands), [result], attribute))
        return result

    def keep(self, value: Value) -> Value:
        self.scope = [*self.scope, value]
        return value

    def constant(self, value: int, type_: str = "i32") -> Value:
        return self.emit("arith.constant", type_=type_, attribute=value)

    def apply(self, name: str, value: Value, constant: int) -> Value:
        return self.emit(f"arith.{name}", value, self.constant(constant, value.type))

    def compare(self, predicate: str, a: Value, b: Value | int) -> Value:
        b = self.constant(b, a.type) if isinstance(b, int) else b
        return self.emit("arith.cmpi", a, b, type_="i1", attribute=predicate)

    def to_index(self, value: Value) -> Value:
        cast = self.random.choice(["arith.index_cast", "arith.index_castui"])
        return self.emit(cast, value, type_="index")

    def pick(self, type_: str = "i32", uniform: bool = False) -> Value:
        """A value from the scope, more often a recent one, or else a new one."""
        found = [v for v in self.scope if v.type == type_ and (v.uniform or not uniform)]
        if found and self.chance(0.92 if type_ == "i32" else 0.3):
            return self.random.choice(found[-3:] if self.chance(0.5) else found)
        if type_ == "i32":
            return self.constant(self.random.choice(EDGE_VALUES))
        if self.chance(0.04):
            return self.constant(self.random.randrange(2), "i1")
        value = self.pick("i32", uniform)
        if self.chance(0.5):
            bit = self.apply("shrui", value, self.random.randrange(4))
            return self.keep(self.emit("arith.trunci", bit, type_="i1"))
        predicates = ["ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "eq"]
        other = self.pick("i32", uniform)
        return self.keep(self.compare(self.random.choice(predicates), value, other))

    def pick_shapes(self, most: int = 3) -> list[Shape]:
        return [
            ("i32" if self.chance(0.8) else "i1", self.uniform and self.chance(0.5))
            for _ in range(self.random.randint(0, most))
        ]

    def pick_for(self, slots: Sequence[Value], swap: Sequence[Value] = ()) -> list[Value]:
        """A value for each slot. Those of `swap` are preferred, in any order."""
        picked = []
        for slot in slots:
            fits = [v for v in swap if v.type == slot.type and (v.uniform or not slot.uniform)]
            reuse = fits and self.chance(0.45)
            picked.append(self.random.choice(fits) if reuse else self.pick(slot.type, slot.uniform))
        return picked

    def label(self, shapes: Sequence[Shape] = ()) -> Label:
        return Label(self.new_block(shapes), self.scope)

    def edge_to(self, label: Label) -> Edge:
        arguments = self.pick_for(label.block.arguments)
        here = set(self.scope)
        label.scope = [v for v in label.scope if v in here] if label.reached else self.scope
        label.reached = True
        return Edge(label.block, arguments)

    def branch(self, edge: Edge) -> None:
        self.add(Op("cf.br", edges=[edge]))

    def branch_if(self, condition: Value, taken: Edge, otherwise: Edge) -> None:
        if self.chance(0.4):
            condition, taken, otherwise = self.apply("xori", condition, 1), otherwise, taken
        self.add(Op("cf.cond_br", [condition], edges=[taken, otherwise]))

    def enter(self, block: Block, scope: list[Value]) -> None:
        self.blocks.append(block)
        self.block = block
        self.scope = scope + block.arguments

    def place(self, label: Label) -> None:
        self.enter(label.block, label.scope)

    @contextmanager
    def region(self, block: Block) -> Iterator[None]:
        outer = self.block, self.scope, self.in_region
        self.block, self.scope, self.in_region = block, self.scope + block.arguments, True
        yield
        self.block, self.scope, self.in_region = outer

    @contextmanager
    def construct(self, uniform: bool) -> Iterator[None]:
        """Invocations that part ways in here may not leave it but by its end or by an abort."""
        outer = self.uniform, self.exits
        self.exits = [] if self.uniform and not uniform else [*self.exits]
        self.uniform = self.uniform and uniform
        yield
        self.uniform, self.exits = outer
