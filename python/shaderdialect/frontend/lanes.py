"""The functions of subgroups.py. Each takes the unit and the builder."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import subgroups
from ..datatypes import BOOL, F32, INT, U32, WEAK_BOOL, TensorType
from . import operators, scalars
from .builder import Builder, spell
from .intrinsics import Intrinsic, require_stage
from .memory import check_index
from .merges import runtime_type
from .scalars import cast
from .unit import Unit
from .values import (
    NONE,
    Const,
    Number,
    Record,
    Refusal,
    Scalar,
    Tensor,
    Tuple,
    Value,
    assemble,
    bounds,
    describe,
    fits,
    is_number,
    known_integer,
    leaves,
    number_type,
    type_of,
)

#: Vulkan's limit on the size of a subgroup.
MOST_LANES = 128
#: For each operation, the dialect's combiner for each kind of number that it takes.
COMBINERS = {
    "sum": dict.fromkeys("iuf", "add"),
    "prod": dict.fromkeys("iuf", "mul"),
    "min": {"b": "and", "i": "minsi", "u": "minui", "f": "minimumf"},
    "max": {"b": "or", "i": "maxsi", "u": "maxui", "f": "maximumf"},
    **{name: dict.fromkeys("biu", name) for name in ("and", "or", "xor")},
}


def _builtin(unit: Unit, b: Builder, name: str, known: tuple[int, int]) -> Scalar:
    decoration = f'BuiltIn = "{name}"' + ", Flat" * unit.is_fragment
    return replace(unit.memory.load_input(b, name, decoration, U32, 1)[0], known=known)


def _lane(unit: Unit, b: Builder) -> Scalar:
    return _builtin(unit, b, "SubgroupLocalInvocationId", (0, MOST_LANES - 1))


def _size(unit: Unit, b: Builder) -> Scalar:
    return _builtin(unit, b, "SubgroupSize", (1, MOST_LANES))


def _id(unit: Unit, b: Builder) -> Scalar:
    require_stage(unit, is_fragment=False)
    return _builtin(unit, b, "SubgroupId", (0, unit.workgroup_invocations - 1))


def _count(unit: Unit, b: Builder) -> Scalar:
    require_stage(unit, is_fragment=False)
    return _builtin(unit, b, "NumSubgroups", (1, unit.workgroup_invocations))


def _barrier(unit: Unit, b: Builder) -> Value:
    require_stage(unit, is_fragment=False)
    # The scope is Subgroup. It acquires and releases buffers, workgroup memory and images.
    b.emit('shader.instr "OpControlBarrier" [3 : i32, 3 : i32, 0x948 : i32]')
    return NONE


def _condition(b: Builder, condition: Value) -> str:
    return cast(b, operators.truth(b, condition), BOOL).ref


def _vote(name: str) -> Intrinsic:
    return lambda unit, b, condition: Scalar(
        WEAK_BOOL, b.define(f"shader.subgroup_{name} {_condition(b, condition)}")
    )


def _ballot(unit: Unit, b: Builder, condition: Value) -> Value:
    bits = b.define(f"shader.subgroup_ballot {_condition(b, condition)} : vector<4xi32>")
    return Tensor(TensorType(U32, (4,)), tuple(b.split(bits, U32, 4)))


def _combine(b: Builder, op: str, name: str, number: Number) -> Scalar:
    type = number_type(number)
    is_count = type.kind == "b" and name in ("sum", "prod")
    x = cast(b, number, INT if is_count else type)
    if x.type.kind not in COMBINERS[name]:
        raise Refusal(f"a bitwise {name} needs integers or booleans, not {type}")

    def apply(each: Scalar) -> Scalar:
        combiner = COMBINERS[name][each.type.kind]
        text = f"shader.subgroup_{op} {combiner} {each.ref} : {spell(each.type)}"
        return Scalar(each.type, b.define(text))

    result = apply(x)
    if not x.type.is_integer or name not in ("sum", "prod"):
        return result
    low, high = bounds(x)
    known = min(low, 0) * MOST_LANES, max(high, 0) * MOST_LANES
    if name == "sum" and fits(known, x.type):
        return replace(result, known=known)
    if x.type.weak and not is_count:
        estimate = apply(cast(b, x, F32))
        # Only zero times a product that overflowed is a NaN, and the result is then zero.
        is_zero = b.test("uno", estimate, estimate)
        b.require(
            b.op("arith.ori", scalars.is_near(b, result, estimate), is_zero),
            f"the subgroup's result overflows an int of {type.bits} bits; "
            "give the value a type such as sd.i64",
        )
    return result


def _combining(op: str, name: str) -> Intrinsic:
    return lambda unit, b, value: operators.elementwise(
        functools.partial(_combine, b, op, name), value
    )


def _at_run_time(b: Builder, value: Value) -> Value:
    """The value, without constants among its parts."""

    def is_data(part: Value) -> bool:
        if isinstance(part, Tuple):
            return all(map(is_data, part.items))
        return isinstance(part, Tensor | Record) or is_number(part)

    if not is_data(value):
        raise Refusal(f"lanes exchange numbers, vectors and structs, not {describe(value)}")
    return operators.convert(b, value, runtime_type(type_of(value)))


def _exchange(b: Builder, value: Value, op: Callable[[str], str]) -> Value:
    value = _at_run_time(b, value)
    parts = (Scalar(x.type, b.define(f"{op(x.ref)} : {spell(x.type)}")) for x in leaves(value))
    return assemble(type_of(value), parts)


def _broadcast_first(unit: Unit, b: Builder, value: Value) -> Value:
    return _exchange(b, value, lambda ref: f"shader.subgroup_broadcast_first {ref}")


def _all_equal(unit: Unit, b: Builder, value: Value) -> Value:
    value = _at_run_time(b, value)
    same = b.constant(True, BOOL)
    for own, first in zip(leaves(value), leaves(_broadcast_first(unit, b, value)), strict=True):
        same = b.op("arith.andi", same, scalars.compare(b, "==", own, first))
    return _vote("all")(unit, b, same)


def _from_lane(b: Builder, value: Value, lane: Scalar) -> Value:
    # A broadcast is undefined unless all lanes agree, which is certain only of a constant.
    op = "shuffle" if known_integer(lane) is None else "broadcast"
    return _exchange(b, value, lambda ref: f"shader.subgroup_{op} {ref}, {lane.ref}")


def _shuffle(unit: Unit, b: Builder, value: Value, lane: Value) -> Value:
    _require_integer(lane, "a lane")
    return _from_lane(b, value, check_index(b, lane, _size(unit, b), "the subgroup"))


def _require_integer(value: Value, noun: str) -> Number:
    if isinstance(value, Const | Scalar) and is_number(value) and number_type(value).is_integer:
        return value
    raise Refusal(f"{noun} is an integer, not {describe(value)}")


def _unsigned(b: Builder, value: Value, noun: str) -> Scalar:
    return cast(b, _require_integer(value, noun), U32, checked=True)


def _shuffle_xor(unit: Unit, b: Builder, value: Value, mask: Value) -> Value:
    lane = b.op("arith.xori", _lane(unit, b), _unsigned(b, mask, "a mask"))
    return _shuffle(unit, b, value, lane)


def _shift(is_up: bool) -> Intrinsic:
    def translate(unit: Unit, b: Builder, value: Value, distance: Value) -> Value:
        own, steps = _lane(unit, b), _unsigned(b, distance, "a distance")
        room = own if is_up else b.op("arith.subi", b.op("arith.subi", _size(unit, b), 1), own)
        other = b.op("arith.subi" if is_up else "arith.addi", own, steps)
        return _from_lane(b, value, b.select(b.test("ule", steps, room), other, own))

    return translate


INTRINSICS: dict[Any, Intrinsic] = {
    subgroups.subgroup_lane: _lane,
    subgroups.subgroup_size: _size,
    subgroups.subgroup_id: _id,
    subgroups.num_subgroups: _count,
    subgroups.subgroup_barrier: _barrier,
    subgroups.subgroup_elect: lambda unit, b: Scalar(WEAK_BOOL, b.define("shader.subgroup_elect")),
    subgroups.subgroup_all: _vote("all"),
    subgroups.subgroup_any: _vote("any"),
    subgroups.subgroup_all_equal: _all_equal,
    subgroups.subgroup_ballot: _ballot,
    subgroups.subgroup_broadcast_first: _broadcast_first,
    subgroups.subgroup_broadcast: _shuffle,
    subgroups.subgroup_shuffle: _shuffle,
    subgroups.subgroup_shuffle_xor: _shuffle_xor,
    subgroups.subgroup_shuffle_up: _shift(is_up=True),
    subgroups.subgroup_shuffle_down: _shift(is_up=False),
    **{
        getattr(subgroups, f"subgroup_{prefix}{name}"): _combining(op, name)
        for name in COMBINERS
        for prefix, op in (
            ("", "reduce"),
            ("inclusive_", "inclusive_scan"),
            ("exclusive_", "exclusive_scan"),
        )
    },
}
