"""Which vectors, matrices and structs Python would share.

A kernel copies them, and only setting a part of one can tell the difference. So that is refused
wherever the object may have a second owner. Depth counts the structs around an object: `p` is at
depth 0, and its field `p.position` at depth 1.
"""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from .values import Record, Tensor, Tuple, Value

#: For each name, the least depth at which it may hold an object that has another owner.
Shared = dict[str, int]


class Link(NamedTuple):
    """What `name` holds from depth `theirs` on may be what a value holds from depth `ours` on."""

    name: str
    theirs: int = 0
    ours: int = 0


#: An owner that no local name stands for, such as a buffer.
OUTSIDE = Link("")


def is_mutable(value: Value) -> bool:
    if isinstance(value, Tuple):
        return any(map(is_mutable, value.items))
    return isinstance(value, Tensor | Record)


def deeper(links: Iterable[Link]) -> list[Link]:
    """The links of a struct that has the value as a field."""
    return [link._replace(ours=link.ours + 1) for link in links]


def of_field(links: Iterable[Link]) -> list[Link]:
    return [
        link._replace(ours=link.ours - 1) if link.ours else link._replace(theirs=link.theirs + 1)
        for link in links
    ]


def union(states: Iterable[Shared]) -> Shared:
    merged: Shared = {}
    for state in states:
        for name, depth in state.items():
            merged[name] = min(depth, merged.get(name, depth))
    return merged


def among(names: Container[str], states: Iterable[Shared]) -> Shared:
    """The state at the head of a loop. Other names get their values anew in its body."""
    return {name: depth for name, depth in union(states).items() if name in names}


def after_storing(shared: Shared, name: str, depth: int, links: Sequence[Link]) -> Shared:
    """The state once `name` holds a value with these links, at `depth`."""
    if not depth:
        own = [link for link in links if link.name == name]
        if len(own) == 1 and name not in shared:
            # The name only hands its object on to itself.
            links = [link for link in links if link.name != name]
        shared = {other: level for other, level in shared.items() if other != name}
    marks = [({link.name: link.theirs}, {name: link.ours + depth}) for link in links]
    return union([shared, *(mark for pair in marks for mark in pair)])


def escaping(shared: Shared, links: Sequence[Link], local: set[str]) -> list[int]:
    """The depths from which a helper's result may still have another owner once it has returned."""
    names = [link.name for link in links]
    return [
        link.ours + max(shared.get(link.name, 0) - link.theirs, 0)
        for link in links
        if link.name in shared or link.name not in local or names.count(link.name) > 1
    ]
