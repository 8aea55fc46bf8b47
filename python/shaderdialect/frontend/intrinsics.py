"""language.py but for atomics, `len`, and constructors. Each takes the unit and the builder."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

from .. import language
from ..datatypes import F32, U32, DataType, ScalarType, StructType, TensorType, stored_type
from . import operators, parts
from .builder import Builder
from .memory import MAX_QUICK_SCALARS
from .scalars import cast
from .unit import Unit
from .values import (
    NONE,
    Array,
    Const,
    Number,
    Record,
    Refusal,
    Tensor,
    Tuple,
    Value,
    as_number,
    describe,
    known_integer,
    leaf_types,
    rows,
)

Intrinsic = Callable[..., Value]
MAX_ARRAY_SCALARS = 2**20


def require_stage(unit: Unit, is_fragment: bool) -> None:
    if unit.is_fragment != is_fragment:
        raise Refusal(f"only a {'fragment' if is_fragment else 'compute'} kernel can use this")


def _compute_builtin(name: str, count: int) -> Intrinsic:
    def translate(unit: Unit, b: Builder) -> Value:
        require_stage(unit, is_fragment=False)
        items = unit.memory.load_input(b, name, f'BuiltIn = "{name}"', U32, count)
        return operators.tensor((count,), items) if count > 1 else items[0]

    return translate


def _fragment_input(name: str, decoration: str, count: int) -> Intrinsic:
    def translate(unit: Unit, b: Builder) -> Value:
        require_stage(unit, is_fragment=True)
        return operators.tensor((2,), unit.memory.load_input(b, name, decoration, F32, count)[:2])

    return translate


def _barrier(unit: Unit, b: Builder) -> Value:
    require_stage(unit, is_fragment=False)
    has_images = any(v.image and not v.is_texture for v in unit.memory.variables.values())
    # By default it orders buffers and workgroup memory, and 0x800 adds images.
    b.emit("shader.barrier" + " {semantics = 0x948 : i32}" * has_images)
    return NONE


def _discard(unit: Unit, b: Builder) -> Value:
    require_stage(unit, is_fragment=True)
    b.emit('shader.terminate "OpKill"')
    return NONE


def _new_array(storage: str) -> Intrinsic:
    def translate(unit: Unit, b: Builder, element: Value, shape: Value) -> Value:
        if storage == "Workgroup":
            require_stage(unit, is_fragment=False)
        try:
            type = stored_type(element.value if isinstance(element, Const) else describe(element))
        except TypeError as error:
            raise Refusal(str(error)) from None
        sizes = tuple(
            known_integer(s) or 0 for s in (shape.items if isinstance(shape, Tuple) else [shape])
        )
        if min(sizes, default=0) < 1:
            raise Refusal("the shape of this array must be positive integers that are constant")
        count = math.prod(sizes) * len(leaf_types(type))
        if count > MAX_ARRAY_SCALARS:
            raise Refusal(f"this array has more than the limit of {MAX_ARRAY_SCALARS} numbers")
        # There is no recursion, so each call in the source needs just one variable.
        variable = unit.memory.declare((b, b.node, type, sizes), "", type, sizes, storage)
        variable.place = b.place
        if storage == "Private":
            if count > MAX_QUICK_SCALARS:
                b.warn(
                    f"each invocation has its own {count} numbers here, which a driver may be very "
                    "slow to compile; pass a buffer with a row for each invocation instead"
                )
            unit.memory.clear(b, variable)
        return Array(variable)

    return translate


def _len(unit: Unit, b: Builder, value: Value, /) -> Value:
    if isinstance(value, Array):
        return rows(parts.get(b, unit.memory, value, "shape"))[0]
    return Const(len(rows(value)))


def _replace(unit: Unit, b: Builder, record: Value, /, **changes: Value) -> Value:
    if not isinstance(record, Record):
        raise Refusal(f"expected a dataclass, not {describe(record)}")
    _require_plain(record.type)
    for name, value in changes.items():
        record = parts.put(b, record, name, value)
    return record


INTRINSICS: dict[Any, Intrinsic] = {
    language.global_id: _compute_builtin("GlobalInvocationId", 3),
    language.local_id: _compute_builtin("LocalInvocationId", 3),
    language.local_index: _compute_builtin("LocalInvocationIndex", 1),
    language.workgroup_id: _compute_builtin("WorkgroupId", 3),
    language.num_workgroups: _compute_builtin("NumWorkgroups", 3),
    language.frag_coord: _fragment_input("FragCoord", 'BuiltIn = "FragCoord"', 4),
    language.uv: _fragment_input("uv", "Location = 0", 2),
    language.barrier: _barrier,
    language.discard: _discard,
    language.workgroup_array: _new_array("Workgroup"),
    language.local_array: _new_array("Private"),
    len: _len,
    dataclasses.replace: _replace,
}


def _require_plain(type: StructType) -> None:
    init = getattr(type.cls.__init__, "__code__", None)  # type: ignore[misc]
    is_generated = init and init.co_filename.startswith("<string>")
    fields = dataclasses.fields(type.cls)
    if hasattr(type.cls, "__post_init__") or not is_generated or not all(f.init for f in fields):
        raise Refusal(f"a kernel cannot construct {type}, whose initialization has code of its own")


def _numbers(value: Value) -> list[Number]:
    if isinstance(value, Tensor | Tuple):
        return [number for item in value.items for number in _numbers(item)]
    return [as_number(value)]


def construct_struct(b: Builder, type: StructType, fields: dict[str, Value]) -> Value:
    _require_plain(type)
    pairs = zip(type.names, type.members, strict=True)
    return Record(type, tuple(operators.convert(b, fields[name], member) for name, member in pairs))


def construct(b: Builder, type: DataType, arguments: list[Value]) -> Value:
    """A scalar, vector or matrix. It converts as NumPy's constructors do."""
    if isinstance(type, ScalarType):
        if len(arguments) != 1:
            raise Refusal(f"{type} takes one argument")
        return operators.elementwise(lambda x: cast(b, x, type), arguments[0])
    assert isinstance(type, TensorType)
    count = math.prod(type.shape)
    numbers = _numbers(Tuple(tuple(arguments))) if arguments else [Const(0)] * count
    if len(numbers) == 1 and len(type.shape) == 1:
        numbers *= count
    if len(numbers) != count:
        raise Refusal(f"{type} needs {count} numbers, not {len(numbers)}")
    return Tensor(type, tuple(cast(b, number, type.component) for number in numbers))
