"""Where paths of control meet.

A name has a type at each point, as in Python. Each path leaves a hole in the text. Once all paths
are known, the holes get stores to variables, which the compiler turns back into SSA values.
"""

import functools
from dataclasses import dataclass

from ..datatypes import ScalarType
from .builder import Builder, Lines
from .operators import convert
from .scalars import RANK, promote
from .sharing import Shared
from .values import (
    Array,
    Const,
    Scalar,
    TupleType,
    Type,
    Unusable,
    Value,
    assemble,
    bounds,
    describe,
    fits,
    is_number,
    leaf_types,
    leaves,
    number_type,
    type_of,
)

Names = dict[str, Value]


@dataclass
class Edge:
    hole: Lines
    names: Names
    shared: Shared


def runtime_type(type: Type) -> Type:
    """The type of a variable that could hold this value, and others like it."""
    if isinstance(type, TupleType):
        return TupleType(tuple(map(runtime_type, type.members)), type.is_list)
    if isinstance(type, Array) and type.indices:
        return Unusable("is a row of an array, which cannot pass through a branch, loop or call")
    return number_type(type) if isinstance(type, Const) and is_number(type) else type


def join(a: Type, b: Type) -> Type:
    """The type that holds both. Only Python's own numbers give way to another type."""
    if isinstance(a, TupleType) and isinstance(b, TupleType) and len(a.members) == len(b.members):
        members = tuple(map(join, a.members, b.members))
        joined = TupleType(members, a.is_list or b.is_list)
        return next((m for m in members if isinstance(m, Unusable)), joined)
    if a == b and isinstance(a, Const):
        return a
    x, y = runtime_type(a), runtime_type(b)
    if x == y or isinstance(x, Unusable) or (isinstance(x, Array) and x.is_same(y)):
        return x
    if isinstance(y, Unusable):
        return y
    if isinstance(x, ScalarType) and isinstance(y, ScalarType):
        both = promote(x, y)
        yields = all(t.weak or t == both or (t.kind == "b" and both.weak) for t in (x, y))
        constants = [c for c in (a, b) if isinstance(c, Const) and RANK[both.kind] == 1]
        if yields and all(fits(bounds(c), both) for c in constants):
            return both
    first, second = (repr(t.value) if isinstance(t, Const) else describe(t) for t in (a, b))
    return Unusable(f"is {first} on one path and {second} on another; give both one type")


def join_all(types: list[Type]) -> Type:
    # Variables go first, so that each constant is tried against the final type.
    ordered = sorted(types, key=lambda type: isinstance(type, Const))
    return functools.reduce(join, ordered, ordered[0])


class Slot:
    """The variables that carry one value across an edge."""

    def __init__(self, b: Builder, type: Type) -> None:
        self.b, self.type = b, type
        self.variables = [b.variable(leaf) for leaf in leaf_types(type)]

    def store(self, hole: Lines, value: Value) -> None:
        if not self.variables:
            return
        with self.b.into(hole):
            parts: list[Scalar] = leaves(convert(self.b, value, self.type))
            for part, variable in zip(parts, self.variables, strict=True):
                self.b.store(part, variable)

    def load(self) -> Value:
        return assemble(self.type, map(self.b.load, self.variables))


def merge_values(b: Builder, arrivals: list[tuple[Lines, Value]]) -> Value:
    slot = Slot(b, join_all([type_of(value) for _, value in arrivals]))
    for hole, value in arrivals:
        slot.store(hole, value)
    return slot.load()


def merge(b: Builder, before: Names, edges: list[Edge]) -> Names | None:
    """The names after the paths meet; None if no path gets there."""
    if not edges:
        return None
    merged: Names = {}
    for name in edges[0].names:
        if not all(name in edge.names for edge in edges):
            continue
        if all(edge.names[name] is before.get(name) for edge in edges):
            merged[name] = before[name]
        else:
            merged[name] = merge_values(b, [(edge.hole, edge.names[name]) for edge in edges])
    return merged
