"""Translates a kernel: its parameters become the interface, and its body the entry point."""

import math
import struct
from dataclasses import dataclass

from ..datatypes import (
    F32,
    U32,
    BufferType,
    DataType,
    ImageType,
    ScalarType,
    StructType,
    TensorType,
    layout,
)
from ..errors import Diagnostic
from . import texels
from .builder import find_warnings
from .captures import Captures
from .memory import Memory
from .messages import Messages
from .scalars import cast
from .source import Located, Source
from .statements import Function
from .unit import Unit
from .values import NONE, Array, Refusal, Tensor, Unusable, Value, assemble, describe, leaf_types

#: Pairs of bindings: a buffer, and an earlier one that gets the same array.
Aliases = tuple[tuple[int, int], ...]
COLOR = "!shader.ptr<vector<4xf32>, Output>"
FORMATS = {"i32": "i", "u32": "I", "f32": "f", "i64": "q", "u64": "Q", "f64": "d"}


@dataclass(frozen=True)
class Program:
    text: str
    #: The buffers and images among these have the bindings 0, 1 and so on of set 0.
    parameters: dict[str, DataType | BufferType]
    #: The bindings that the kernel may write to.
    written: frozenset[int]
    #: The bindings of textures.
    sampled: frozenset[int]
    #: The binding and axis of each size that is passed after the other arguments' scalars.
    #: Without an axis, it is the number of elements that are bound before the array.
    passed_sizes: list[tuple[int, int | None]]
    packing: struct.Struct
    messages: Messages
    captures: Captures
    warnings: list[Diagnostic]
    subgroup_use: tuple[Source, Located] | None


def _read_parameters(function: Function) -> dict[str, DataType | BufferType]:
    parameters: dict[str, DataType | BufferType] = {}
    for node in function.parameters():
        type = function.annotation(node.arg, node)
        if not isinstance(type, ScalarType | TensorType | StructType | BufferType):
            raise Refusal(f"'{node.arg}' needs an annotation, such as sd.f32 or sd.Buffer[sd.f32]")
        if node in function.source.tree.args.kwonlyargs:
            raise Refusal("a kernel has no keyword-only parameters")
        parameters[node.arg] = type
    function.b.node = function.source.tree
    return parameters


def _declare(
    function: Function,
    parameters: dict[str, DataType | BufferType],
    aliases: Aliases,
    has_starts: bool,
) -> list[tuple[int, int | None]]:
    memory, b = function.unit.memory, function.b
    values = {name: type for name, type in parameters.items() if not isinstance(type, BufferType)}
    numbers = {
        name: [
            memory.pass_scalar(name if isinstance(type, ScalarType) else f"{name}_{index}", leaf)
            for index, leaf in enumerate(leaf_types(type))
        ]
        for name, type in values.items()
    }
    sizes: list[tuple[int, int | None]] = []
    buffers = [(name, type) for name, type in parameters.items() if isinstance(type, BufferType)]
    for binding, (name, buffer) in enumerate(buffers):
        shape: tuple[int | None, ...] = (None,) * buffer.rank
        if (owner := dict(aliases).get(binding)) is not None:
            variable = memory.rename(binding, memory.variables[owner], name)
        elif isinstance(buffer, ImageType):
            variable = memory.declare(binding, name, buffer.element, shape, texels.STORAGE)
            variable.image = buffer
        else:
            # Vulkan has no empty buffer, so the length of one of bytes cannot tell that it is.
            if has_starts or buffer.rank > 1 or layout(buffer.element).itemsize == 1:
                axes = range(buffer.rank)
                shape = tuple(memory.pass_scalar(f"{name}_size{axis}", U32) for axis in axes)
                sizes += [(binding, axis) for axis in axes]
            variable = memory.declare(binding, name, buffer.element, shape, "StorageBuffer")
            if has_starts:
                variable.start = memory.pass_scalar(f"{name}_start", U32)
                sizes.append((binding, None))
        variable.binding = binding
        function.names[name] = Array(variable)
    # Only now is it known whether all of it fits in push constants.
    for name, type in values.items():
        pairs = zip(numbers[name], leaf_types(type), strict=True)
        function.names[name] = assemble(
            type, (cast(b, memory.load_passed(b, n), t) for n, t in pairs)
        )
    return sizes


def _write_color(function: Function, result: Value) -> None:
    b = function.b
    if not isinstance(result, Tensor) or result.type.shape not in ((3,), (4,)):
        raise Refusal(f"a fragment kernel returns a vec3 or vec4, not {describe(result)}")
    channels = [*(cast(b, item, F32) for item in result.items), b.constant(1, F32)][:4]
    color = b.define(f"vector.from_elements {', '.join(c.ref for c in channels)} : vector<4xf32>")
    b.emit(f"shader.store {color}, {b.define(f'shader.address_of @color : {COLOR}')} : {COLOR}")


def _packing(unit: Unit) -> struct.Struct:
    format, end = "=", 0
    for _, type, offset in unit.memory.passed:
        format += "x" * (offset - end) + FORMATS[str(type)]
        end = offset + type.dtype.itemsize
    return struct.Struct(format)


def translate(
    source: Source,
    workgroup_size: tuple[int, ...] | None,
    aliases: Aliases,
    has_starts: bool = False,
    need_bits: frozenset[str] = frozenset(),
) -> Program:
    """A kernel without a workgroup size is a fragment kernel.

    With `has_starts`, an array need not start where its binding does.
    """
    unit = Unit(math.prod(workgroup_size or [0]), Memory(need_bits))
    function = Function(unit, source)
    with function.locating():
        parameters = _read_parameters(function)
        sizes = _declare(function, parameters, aliases, has_starts)
        try:
            result = function.translate_body()
        except RecursionError:
            raise Refusal(
                "this nests deeper than Python's recursion limit lets us follow"
            ) from None
        if unit.is_fragment and not isinstance(result, Unusable):
            _write_color(function, result)
        elif result != NONE and not isinstance(result, Unusable):
            raise Refusal("a compute kernel returns nothing; write its results to a buffer")
    if unit.memory.need_bits != need_bits:
        return translate(
            source, workgroup_size, aliases, has_starts, frozenset(unit.memory.need_bits)
        )
    function.b.emit("shader.return")

    buffer_count = sum(isinstance(type, BufferType) for type in parameters.values())
    lines = unit.memory.declarations(buffer_count, function.b.place) + unit.functions
    interface = [f"@{name}" for name in unit.memory.inputs]
    if workgroup_size:
        header = f"shader.entry compute @main() workgroup_size{workgroup_size}"
    else:
        lines.append(f"shader.global @color : {COLOR} {{Location = 0}}")
        header = "shader.entry fragment @main() modes {OriginUpperLeft}"
        interface.append("@color")
    lines.append(function.text(header + f" interface [{', '.join(interface)}]" * bool(interface)))
    variables = unit.memory.variables.values()
    written = frozenset(v.binding for v in variables if v.binding is not None and v.is_written)
    sampled = frozenset(v.binding for v in variables if v.binding is not None and v.is_texture)
    text = "\n".join(lines) + "\n"
    return Program(
        text,
        parameters,
        written,
        sampled,
        sizes,
        _packing(unit),
        unit.messages,
        unit.captures,
        find_warnings(function.b.lines),
        unit.subgroup_use,
    )
