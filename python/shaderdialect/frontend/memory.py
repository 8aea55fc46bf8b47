"""Module-level variables, and access to them."""

import itertools
import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..datatypes import INT, U32, DataType, ScalarType, TensorType, layout, scalar_type
from . import texels
from .bits import reinterpret, unsigned
from .builder import Builder, quote, spell, spell_number
from .scalars import cast
from .values import (
    Array,
    Pointer,
    Refusal,
    Scalar,
    Value,
    Variable,
    as_number,
    assemble,
    bounds,
    describe,
    is_number,
    known_integer,
    leaf_types,
    leaves,
    number_type,
)

#: Every device has room for this many bytes of push constants.
PUSH_CONSTANT_BYTES = 128
#: A table is one instruction, whose 65,535 words include three of its own.
MAX_TABLE_ELEMENTS = 65532
#: A driver turns one store of a whole array into a store for each scalar.
MAX_UNROLLED_SCALARS = 64
#: Past these, a local array and a captured one each take lavapipe over a second to compile.
MAX_QUICK_SCALARS, MAX_QUICK_TABLE_ELEMENTS = 4096, 1024
BYTE = ScalarType(np.dtype(np.uint8))


def _held(type: ScalarType, variable: Variable) -> ScalarType:
    """The type that a scalar is declared as in this variable."""
    if type.kind == "f" and type.bits >= 32 and variable.holds_bits:
        return unsigned(type)
    # A boolean has no layout, so a buffer holds it as a byte.
    return BYTE if type.kind == "b" and variable.binding is not None else type


def _retype(b: Builder, x: Scalar, to: ScalarType) -> Scalar:
    """Between a scalar's own type and the one that it is held as."""
    return reinterpret(b, x, to) if "f" in (x.type.kind, to.kind) else cast(b, x, to)


def _spell_element(type: DataType, variable: Variable) -> str:
    has_layout = variable.binding is not None
    if isinstance(type, ScalarType):
        return spell(_held(type, variable))
    if isinstance(type, TensorType):
        text, stride = _spell_element(type.component, variable), type.component.dtype.itemsize
        for size in reversed(type.shape):
            text = f"!shader.array<{size} x {text}{f', stride {stride}' * has_layout}>"
            stride *= size
        return text
    places: Any = layout(type).fields
    members = (
        f"{name if name.isascii() else '_'}: {_spell_element(member, variable)}"
        + f" {{Offset = {places[name][1]}}}" * has_layout
        for name, member in zip(type.names, type.members, strict=True)
    )
    return f"!shader.struct<{quote(type.cls.__name__)} ({', '.join(members)})>"


def _spell_contents(variable: Variable) -> str:
    if variable.image:
        return texels.spell_descriptor(variable.image)
    element = _spell_element(variable.element, variable)
    if variable.binding is None:
        return f"!shader.array<{math.prod(size or 0 for size in variable.shape)} x {element}>"
    array = f"!shader.array<? x {element}, stride {layout(variable.element).itemsize}>"
    return f"!shader.struct<(_: {array} {{Offset = 0}}) {{Block}}>"


def _paths(type: DataType) -> Iterator[tuple[tuple[str, ...], ScalarType]]:
    if isinstance(type, ScalarType):
        yield (), type
    elif isinstance(type, TensorType):
        for index in itertools.product(*map(range, type.shape)):
            yield tuple(map(str, index)), type.component
    else:
        for number, member in enumerate(type.members):
            yield from (((str(number), *path), leaf) for path, leaf in _paths(member))


def check_index(b: Builder, index: Value, length: Scalar, subject: str) -> Scalar:
    """Returns an index of 32 bits. The compiler checks or clamps it, as `bounds` says."""
    if not is_number(index) or not number_type(as_number(index)).is_integer:
        raise Refusal(f"an index is an integer, not {describe(index)}")
    number = as_number(index)
    own = number_type(number)
    wide = cast(b, number, ScalarType(np.dtype(f"{own.kind}{max(own.bits // 8, 4)}")))
    if bounds(wide)[0] < 0 or bounds(wide)[1] >= bounds(length)[0]:
        operands = f"{wide.ref}, {cast(b, length, wide.type).ref}, {quote(subject)}"
        wide = Scalar(wide.type, b.define(f"shader.subscript {operands} : {spell(wide.type)}"))
    return cast(b, wide, U32)


class Memory:
    def __init__(self, need_bits: frozenset[str]) -> None:
        #: The symbols of the variables that must hold bits. If that is learnt too late for one,
        #: the kernel is translated again.
        self.need_bits = set(need_bits)
        self.variables: dict[Hashable, Variable] = {}
        self.inputs: dict[str, str] = {}
        #: The name, type and offset of each scalar that a launch passes.
        self.passed: list[tuple[str, ScalarType, int]] = []
        self.passed_bytes = 0

    def pass_scalar(self, name: str, type: ScalarType) -> int:
        """Narrow scalars travel as 32 bits, which takes no device feature."""
        kind, size = "u" if type.kind == "b" else type.kind, max(type.dtype.itemsize, 4)
        offset = -(-self.passed_bytes // size) * size
        self.passed.append((name, ScalarType(np.dtype(f"{kind}{size}")), offset))
        self.passed_bytes = offset + size
        return len(self.passed) - 1

    def load_passed(self, b: Builder, number: int) -> Scalar:
        type, storage = self.passed[number][1], self._passed_storage()
        base = b.shared("shader.address_of @arguments : !arguments")
        pointer = b.shared(f"shader.access {base}[{number}] : !arguments")
        return Scalar(
            type, b.shared(f"shader.load {pointer} : !shader.ptr<{spell(type)}, {storage}>")
        )

    def _passed_storage(self) -> str:
        return "PushConstant" if self.passed_bytes <= PUSH_CONSTANT_BYTES else "StorageBuffer"

    def load_input(
        self, b: Builder, name: str, decoration: str, type: ScalarType, count: int
    ) -> list[Scalar]:
        whole = spell(type) if count == 1 else f"vector<{count}x{spell(type)}>"
        pointer = f"!shader.ptr<{whole}, Input>"
        self.inputs[name] = f"shader.global @{name} : {pointer} {{{decoration}}}"
        address = b.shared(f"shader.address_of @{name} : {pointer}")
        loaded = b.shared(f"shader.load {address} : {pointer}")
        if count == 1:
            return [Scalar(type, loaded)]
        parts = (f"vector.extract {loaded}[{i}] : {spell(type)} from {whole}" for i in range(count))
        return [Scalar(type, b.shared(part)) for part in parts]

    def declare(
        self,
        key: Hashable,
        name: str,
        element: DataType,
        shape: tuple[int | None, ...],
        storage: str,
    ) -> Variable:
        made = Variable(f"v{len(self.variables)}", name, element, shape, storage)
        made.holds_bits = made.symbol in self.need_bits
        return self.variables.setdefault(key, made)

    def rename(self, key: Hashable, variable: Variable, name: str) -> Variable:
        """The same memory, for messages to call by another name."""
        return self.variables.setdefault(key, replace(variable, name=name))

    def table(self, name: str, array: np.ndarray[Any, Any]) -> Array:
        if not 0 < array.size <= MAX_TABLE_ELEMENTS or array.ndim == 0:
            raise Refusal(
                f"a captured array has 1 to {MAX_TABLE_ELEMENTS} elements; "
                f"pass '{name}' as an argument"
            )
        try:
            element = scalar_type(array.dtype)
        except TypeError as error:
            raise Refusal(str(error)) from None
        key = element, array.shape, array.tobytes()
        variable = self.declare(key, name, element, array.shape, "Private")
        if not variable.initializer:
            numbers = ", ".join(spell_number(number, element) for number in array.flat)
            variable.initializer = f"dense<[{numbers}]> : tensor<{array.size}x{spell(element)}>"
        return Array(
            variable if variable.name == name else self.rename((key, name), variable, name)
        )

    def clear(self, b: Builder, variable: Variable) -> None:
        count = math.prod(size or 0 for size in variable.shape)
        scalars = leaf_types(variable.element)
        if count * len(scalars) <= MAX_UNROLLED_SCALARS:
            zeros = b.shared(f"shader.constant(unit) : {_spell_contents(variable)}")
            b.emit(f"shader.store {zeros}, {b.address(variable)} : !{variable.symbol}")
            return
        index = b.fresh()
        first, end, step = (b.constant(number, INT).ref for number in (0, count, 1))
        zero = assemble(variable.element, (b.constant(0, leaf) for leaf in scalars))
        b.lines.append(f"scf.for {index} = {first} to {end} step {step} : i32 {{")
        self.store(b, Pointer(variable, variable.element, (f"{index} : i32",)), zero)
        b.emit("}")

    def shape(self, b: Builder, array: Array) -> list[Scalar]:
        first = len(array.indices)
        return [self._size(b, array.variable, axis) for axis in range(first, first + array.rank)]

    def _size(self, b: Builder, variable: Variable, axis: int) -> Scalar:
        if variable.image:
            return texels.size(b, variable, variable.image, axis)
        size = variable.shape[axis]
        if variable.binding is None:
            return b.constant(size, INT)
        if size is None:
            ref = b.shared(f"shader.array_length {b.address(variable)} : !{variable.symbol}")
        else:
            ref = self.load_passed(b, size).ref
        return Scalar(INT, ref, (0, 2**31 - 1))

    def index(self, b: Builder, array: Array, index: Value) -> Array | Pointer:
        variable, axis = array.variable, len(array.indices)
        subject = f"dimension {axis} of " * (len(variable.shape) > 1) + f"`{variable.name}`"
        checked = check_index(b, index, self._size(b, variable, axis), subject)
        indices = (*array.indices, checked)
        if array.rank > 1:
            return Array(variable, indices)
        if variable.image:
            return Pointer(variable, variable.element, tuple(each.ref for each in indices))
        flat = indices[0]
        for axis, each in enumerate(indices[1:], 1):
            flat = b.op("arith.addi", b.op("arith.muli", flat, self._size(b, variable, axis)), each)
        if variable.start is not None:
            flat = b.op("arith.addi", flat, self.load_passed(b, variable.start))
        block = ("0",) * (variable.binding is not None)
        return Pointer(variable, variable.element, (*block, f"{flat.ref} : i32"))

    @staticmethod
    def component(b: Builder, pointer: Pointer, type: TensorType, index: Value) -> Pointer:
        subject = "a vector" if len(type.shape) == 1 else "a matrix"
        checked = check_index(b, index, b.constant(type.shape[0], INT), subject)
        known = known_integer(checked)
        step = f"{checked.ref} : i32" if known is None else str(known)
        inner = TensorType(type.component, type.shape[1:]) if type.shape[1:] else type.component
        return Pointer(pointer.variable, inner, (*pointer.path, step))

    def access(self, b: Builder, pointer: Pointer) -> Iterator[tuple[str, str, ScalarType]]:
        """The address of each scalar, the address's type and the scalar's."""
        variable = pointer.variable
        for rest, leaf in _paths(pointer.type):
            place = f"{b.address(variable)}[{', '.join(pointer.path + rest)}]"
            address = b.define(f"shader.access {place} in_bounds : !{variable.symbol}")
            yield address, f"!shader.ptr<{spell(_held(leaf, variable))}, {variable.storage}>", leaf

    def load(self, b: Builder, pointer: Pointer) -> Value:
        if pointer.variable.image:
            return texels.load(b, pointer, pointer.variable.image)

        def read(address: str, type: str, leaf: ScalarType) -> Scalar:
            held = _held(leaf, pointer.variable)
            return _retype(b, Scalar(held, b.define(f"shader.load {address} : {type}")), leaf)

        return assemble(pointer.type, itertools.starmap(read, self.access(b, pointer)))

    @staticmethod
    def mark_written(variable: Variable) -> None:
        if variable.initializer:
            raise Refusal(
                f"'{variable.name}' is captured, so it is constant; pass it as an argument"
            )
        if variable.is_texture:
            raise Refusal(
                f"'{variable.name}' is a texture, so it is constant; "
                f"annotate it as an sd.Image{len(variable.shape)}D"
            )
        variable.is_written = True

    def store(self, b: Builder, pointer: Pointer, value: Value) -> None:
        self.mark_written(pointer.variable)
        if pointer.variable.image:
            texels.store(b, pointer, pointer.variable.image, value)
            return
        for (address, type, leaf), part in zip(self.access(b, pointer), leaves(value), strict=True):
            held = _retype(b, replace(part, type=leaf), _held(leaf, pointer.variable))
            b.emit(f"shader.store {held.ref}, {address} : {type}")

    def declarations(self, spare_binding: int, place: str) -> list[str]:
        aliases, lines = [], [f"{line} loc({place})" for line in self.inputs.values()]
        by_symbol: dict[str, list[Variable]] = {}
        for variable in self.variables.values():
            by_symbol.setdefault(variable.symbol, []).append(variable)
        for named in by_symbol.values():
            # What a launch passes for a parameter that is only read may be a read-only view.
            v = next((each for each in named if each.is_written), named[0])
            name = " = ".join(each.name for each in named)
            aliases.append(f"!{v.symbol} = !shader.ptr<{_spell_contents(v)}, {v.storage}>")
            line = f"@{v.symbol} as {quote(name)} : !{v.symbol}"
            if v.binding is not None:
                access = "" if v.is_written or v.is_texture else ", NonWritable"
                line += f" {{DescriptorSet = 0, Binding = {v.binding}{access}}}"
            if v.initializer:
                line = f"constant {line} init({v.initializer})"
            lines.append(f"shader.global {line} loc({v.place or place})")
        if self.passed:
            members = ", ".join(
                f"{name if name.isascii() else '_'}: {spell(type)} {{Offset = {offset}}}"
                for name, type, offset in self.passed
            )
            storage = self._passed_storage()
            aliases.append(
                f"!arguments = !shader.ptr<!shader.struct<({members}) {{Block}}>, {storage}>"
            )
            bound = f" {{DescriptorSet = 0, Binding = {spare_binding}, NonWritable}}"
            bound *= storage != "PushConstant"
            lines.append(f"shader.global @arguments : !arguments{bound} loc({place})")
        return aliases + lines
