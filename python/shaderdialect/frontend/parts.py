"""Attributes and subscripts: reading a part of a value, and replacing one."""

from collections.abc import Sequence

from ..datatypes import INT, StructType, TensorType
from ..vectors import find_swizzle
from . import operators
from .builder import Builder
from .memory import Memory, check_index
from .merges import join_all
from .values import (
    Array,
    Const,
    Pointer,
    Record,
    Refusal,
    Scalar,
    Tensor,
    Tuple,
    Unusable,
    Value,
    assemble,
    describe,
    known_integer,
    leaves,
    rows,
    type_of,
)

#: An attribute's name, or one index.
Key = str | Value


def indices(index: Value) -> Sequence[Value]:
    """What stands between one pair of brackets, as an index for each dimension."""
    return (
        index.items if isinstance(index, Tuple) and index.items and not index.is_list else [index]
    )


def is_swizzle(base: Value, key: Key) -> bool:
    """Whether the part is a new vector of some components."""
    if not isinstance(base, Tensor | Pointer) or not isinstance(base.type, TensorType):
        return False
    return isinstance(key, str) and len(find_swizzle(key, base.type.shape) or ()) > 1


def _choose(b: Builder, condition: Scalar, a: Value, other: Value) -> Value:
    pairs = zip(leaves(a), leaves(other), strict=True)
    return assemble(type_of(a), (b.select(condition, x, y) for x, y in pairs))


def _position(b: Builder, base: Value, index: Value) -> Scalar:
    noun = "a tuple" if isinstance(base, Tuple) else "a vector"
    return check_index(b, index, b.constant(len(rows(base)), INT), noun)


def _pick(b: Builder, base: Value, index: Value) -> Value:
    items: Sequence[Value] = rows(base)
    known = known_integer(index)
    if known is not None and 0 <= known < len(items):
        return items[known]
    if isinstance(base, Tuple) and (isinstance(index, Const) or not items):
        if known is None or not -len(items) <= known < 0:
            raise Refusal(f"this is no index of a tuple of {len(items)}")
        return items[known]
    type = join_all([type_of(item) for item in items])
    if isinstance(type, Unusable):
        raise Refusal("only a constant can index a tuple whose items have different types")
    position = _position(b, base, index)
    result, *others = (operators.convert(b, item, type) for item in items)
    for number, item in enumerate(others, 1):
        result = _choose(b, b.test("eq", position, number), item, result)
    return result


def _array_attribute(b: Builder, memory: Memory, array: Array, name: str) -> Value:
    sizes: list[Value] = [
        size if (known := known_integer(size)) is None else Const(known)
        for size in memory.shape(b, array)
    ]
    if name == "shape":
        return Tuple(tuple(sizes))
    if name == "ndim":
        return Const(array.rank)
    if name != "size":
        raise Refusal(f"in a kernel, an array has shape, size and ndim, but no '{name}'")
    total = sizes[0]
    for size in sizes[1:]:
        total = operators.binary(b, "*", total, size)
    return total


def get(b: Builder, memory: Memory, base: Value, key: Key) -> Value:
    """A part of something in memory is a Pointer, where it can be."""
    if isinstance(base, Array):
        if isinstance(key, str):
            return _array_attribute(b, memory, base, key)
        return memory.index(b, base, key)
    if isinstance(base, Pointer) and base.variable.image:
        base = memory.load(b, base)
    if isinstance(base, Pointer):
        type = base.type
        if isinstance(type, StructType) and key in type.names:
            number = type.names.index(key)
            return Pointer(base.variable, type.members[number], (*base.path, str(number)))
        if isinstance(type, TensorType):
            if not isinstance(key, str):
                return memory.component(b, base, type, key)
            if (picked := find_swizzle(key, type.shape)) and len(picked) == 1:
                return memory.component(b, base, type, Const(picked[0]))
        base = memory.load(b, base)
    if not isinstance(key, str):
        if not isinstance(base, Tensor | Tuple):
            raise Refusal(f"cannot index {describe(base)}")
        return _pick(b, base, key)
    if isinstance(base, Record) and key in base.type.names:
        return base.items[base.type.names.index(key)]
    if isinstance(base, Tensor):
        if picked := find_swizzle(key, base.type.shape):
            items = [base.items[i] for i in picked]
            return operators.tensor((len(items),), items) if len(items) > 1 else items[0]
        if key == "T":
            return operators.transpose(base)
        if key == "shape":
            return Tuple(tuple(map(Const, base.type.shape)))
    raise Refusal(f"{describe(base)} has no attribute '{key}' in a kernel")


def _spread(b: Builder, type: TensorType, key: str, value: Value) -> list[tuple[Const, Value]]:
    """The components that an assignment to a swizzle sets."""
    if not (picked := find_swizzle(key, type.shape)):
        raise Refusal(f"cannot assign to the attribute '{key}' of {type}")
    if len(picked) == 1:
        return [(Const(picked[0]), value)]
    part = operators.convert(b, value, TensorType(type.component, (len(picked),)), stored=True)
    return list(zip(map(Const, picked), rows(part), strict=True))


def store(b: Builder, memory: Memory, base: Array | Pointer, key: Key, value: Value) -> None:
    if isinstance(base, Pointer) and base.variable.image:
        raise Refusal("a texel is written as a whole; change a .copy() of it, and store that")
    if isinstance(base, Pointer) and isinstance(base.type, TensorType) and isinstance(key, str):
        for index, part in _spread(b, base.type, key, value):
            store(b, memory, base, index, part)
        return
    target = get(b, memory, base, key)
    if not isinstance(target, Pointer):
        raise Refusal("only one element of an array can be assigned to at a time")
    memory.store(b, target, operators.convert(b, value, target.type, stored=True))


def put(b: Builder, base: Value, key: Key, value: Value) -> Value:
    """A copy of `base` with one part replaced."""
    if isinstance(base, Record) and key in base.type.names:
        number = base.type.names.index(key)
        part = operators.convert(b, value, base.type.members[number])
        return Record(base.type, (*base.items[:number], part, *base.items[number + 1 :]))
    if not isinstance(base, Tensor):
        what = f"the attribute '{key}'" if isinstance(key, str) else "an item"
        raise Refusal(f"cannot assign to {what} of {describe(base)}")
    if isinstance(key, str):
        result: Value = base
        for index, part in _spread(b, base.type, key, value):
            result = put(b, result, index, part)
        return result
    items = list(rows(base))
    part = operators.convert(b, value, type_of(items[0]), stored=True)
    position = _position(b, base, key)
    if (known := known_integer(position)) is not None:
        items[known] = part
    else:
        items = [_choose(b, b.test("eq", position, i), part, old) for i, old in enumerate(items)]
    return Tensor(base.type, tuple(leaves(Tuple(tuple(items)))))
