"""Runs a compute shader's binary under a seeded schedule, and rejects undefined behaviour.

Drivers and spirv-val notice none of these: a barrier that only part of a workgroup reaches, or
that invocations reach in different calls or iterations; a data race; an access out of bounds; an
undefined value that decides a branch, an address or what others can see.

Atomics are taken as relaxed, so only barriers order the accesses of different invocations. A memory
barrier counts with the next control barrier, if no access to that memory lies between them.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import reduce
from random import Random
from typing import Any, NamedTuple

from . import spirv_arithmetic as alu
from .spirv import Block, Instruction, Module, Type

Binding = tuple[int, int]
_GARBAGE = 0xDEADBEEF
_WORKGROUP_SCOPE = 2
_NARROW_SCOPES = (3, 4)  # Subgroup and Invocation
_ORDERED = 0x8 | 0x10  # AcquireRelease or SequentiallyConsistent
_SEMANTICS_BIT = {"StorageBuffer": 0x40, "Uniform": 0x40, "Workgroup": 0x100}
_ATOMIC_UPDATES = {
    **{name: name for name in ("IAdd", "ISub", "UMin", "UMax", "SMin", "SMax")},
    **{name: f"Bitwise{name}" for name in ("And", "Or", "Xor")},
}


class ViolationError(Exception):
    """The shader did something undefined, or did not end."""


class Print(NamedTuple):
    invocation: int
    format: str
    values: tuple[Any, ...]


@dataclass
class Result:
    buffers: dict[Binding, list[int]]
    prints: list[Print] = field(default_factory=list)


@dataclass(eq=False)
class _Variable:
    name: str
    storage: str
    cells: list[Any]
    epoch: int = 0
    """How many barriers have ordered the accesses to it."""
    accesses: dict[int, dict[tuple[_Invocation, bool, bool], int]] = field(default_factory=dict)
    """For each cell, the last epoch of each (invocation, writes, atomic)."""


class _Pointer(NamedTuple):
    variable: _Variable
    offset: int
    type: Type
    fault: str = ""
    """Why it must not be used. A check may stand between an access chain and its use."""

    def length(self) -> int:
        if self.type.length is not None:
            return self.type.length
        return max(0, len(self.variable.cells) - self.offset) // self.type.stride

    def part(self, index: int) -> _Pointer:
        offset, type_ = self.type.part(index)
        return _Pointer(self.variable, self.offset + offset, type_, self.fault)


@dataclass
class _Frame:
    call: Instruction | None
    loops: list[tuple[Block, int]] = field(default_factory=list)
    """The header and the iteration of each loop that control is in."""


def _fill(type_: Type, bits: int) -> list[Any]:
    """The cells of a variable without an explicit layout."""
    if type_.length is None:
        return [bits % (1 << type_.bits)]
    return [cell for k in range(type_.length) for cell in _fill(type_.part(k)[1], bits)]


def _require_defined(value: Any, use: str) -> Any:
    if not alu.is_defined(value):
        raise ViolationError(f"an undefined value decides {use}")
    return value


def _compile_pure(module: Module, i: Instruction) -> tuple[Callable[..., Any], list[str]] | None:
    """The function that gives the result of `i`, and its arguments."""
    if i.result not in module.type_of:
        return None
    name, operands, type_ = i.opcode, i.operands[1:], module.type_of[i.result]
    if name == "ExtInst" and module.constants[operands[0]] == "GLSL.std.450":
        name, operands = operands[1], operands[2:]
    if alu.is_arithmetic(name):
        return alu.arithmetic(name, module.type_of[operands[0]].bits, type_.bits), operands
    indices = [int(operand) for operand in operands if operand.isdigit()]
    functions: dict[str, Callable[..., Any]] = {
        "Select": alu.select,
        "CopyObject": lambda value: value,
        "CopyLogical": lambda value: value,
        "Bitcast": lambda value: alu.bitcast(
            value, module.type_of[operands[0]].bits, type_.bits, type_.length
        ),
        "Any": lambda vector: reduce(alu.arithmetic("LogicalOr", 1, 1), vector),
        "All": lambda vector: reduce(alu.arithmetic("LogicalAnd", 1, 1), vector),
        "CompositeExtract": lambda composite: reduce(operator.getitem, indices, composite),
        "CompositeInsert": lambda part, composite: alu.insert(part, composite, indices),
        "CompositeConstruct": lambda *parts: (
            sum((part if type(part) is tuple else (part,) for part in parts), ())
            if type_.kind == "Vector"
            else parts
        ),
        "VectorShuffle": lambda a, b: tuple(dict(enumerate(a + b)).get(k) for k in indices),
    }
    if name not in functions:
        return None
    return functions[name], [operand for operand in operands if not operand.isdigit()]


class _Invocation:
    def __init__(self, interpreter: Interpreter, number: int, group: int, result: Result) -> None:
        self.interpreter = interpreter
        self.number = number
        self.group = group
        self.result = result
        # Without recursion, one table serves all frames.
        self.values = dict(interpreter.module.constants)
        self.frames: list[_Frame] = []
        self.fuel = interpreter.fuel
        self.instruction: Instruction | None = None
        # The bits of the memory that a memory barrier has ordered since the last access.
        self.fenced = 0

    def place(self) -> tuple[Any, ...]:
        """Equal for two invocations at the same dynamic instance of an instruction."""
        return (self.instruction, *((frame.call, *frame.loops) for frame in self.frames))

    def describe(self) -> str:
        if not self.frames:
            return f"invocation {self.number} has returned"
        steps = []
        for frame in self.frames:
            steps += [f"call {frame.call.result}"] if frame.call else []
            steps += [f"iteration {count} of {header.label}" for header, count in frame.loops]
        return ", ".join([f"invocation {self.number} is at `{self.instruction}`", *steps])

    def touch(self, pointer: _Pointer, writes: bool, atomic: bool = False) -> None:
        variable, offset, _, fault = pointer
        if fault:
            raise ViolationError(fault)
        if offset >= len(variable.cells):
            raise ViolationError(f"out of bounds: word {offset} of {variable.name}")
        if variable.storage not in _SEMANTICS_BIT or self.interpreter.is_device:
            return
        self.fenced &= ~_SEMANTICS_BIT[variable.storage]
        if variable.storage != "Workgroup" and pointer.type.bits != 32:
            raise NotImplementedError("a buffer of other than 32-bit integers")
        accesses = variable.accesses.setdefault(offset, {})
        for (other, wrote, was_atomic), epoch in accesses.items():
            conflicts = (writes or wrote) and not (atomic and was_atomic) and other is not self
            if conflicts and (epoch == variable.epoch or other.group != self.group):
                raise ViolationError(
                    f"data race on word {offset} of {variable.name}, which invocation"
                    f" {other.number} {'wrote' if wrote else 'read'} with no barrier since"
                )
        accesses[self, writes, atomic] = variable.epoch

    def load(self, pointer: _Pointer) -> Any:
        if pointer.type.parts:
            return tuple(self.load(pointer.part(index)) for index in range(pointer.length()))
        self.touch(pointer, writes=False)
        return pointer.variable.cells[pointer.offset]

    def store(self, pointer: _Pointer, value: Any, atomic: bool = False) -> None:
        if pointer.type.parts:
            for index, part in enumerate(value):
                self.store(pointer.part(index), part)
            return
        storage = pointer.variable.storage
        is_copy = storage == "Workgroup" and self.interpreter.copies_undefined
        if storage in _SEMANTICS_BIT and not is_copy:
            _require_defined(value, "a visible store")
        self.touch(pointer, True, atomic)
        pointer.variable.cells[pointer.offset] = value

    def allocate(self, i: Instruction) -> _Pointer:
        type_ = self.interpreter.module.type_of[i.result].parts[0]
        cells = _fill(type_, _GARBAGE) if self.interpreter.is_device else [None] * type_.size
        pointer = _Pointer(_Variable(i.result, i.operands[1], cells), 0, type_)
        if len(i.operands) > 2:
            self.store(pointer, self.values[i.operands[2]])
            pointer.variable.accesses.clear()
        return pointer

    def atomic(self, name: str, pointer: _Pointer, operands: list[Any]) -> Any:
        """`operands` are those after the scope and the first semantics."""
        self.touch(pointer, name != "Load", atomic=True)
        old, bits = pointer.variable.cells[pointer.offset], pointer.type.bits
        match name:
            case "Load":
                return old
            case "Store" | "Exchange":
                new = operands[0]
            case "CompareExchange":
                new = alu.select(
                    alu.arithmetic("IEqual", bits, 1)(old, operands[2]), operands[1], old
                )
            case "IIncrement" | "IDecrement":
                new = alu.arithmetic("IAdd" if name == "IIncrement" else "ISub", bits, bits)(old, 1)
            case _:
                new = alu.arithmetic(_ATOMIC_UPDATES[name], bits, bits)(old, operands[0])
        self.store(pointer, new, atomic=True)
        return old

    def checked_index(self, index: Any, length: int, name: str) -> int:
        if _require_defined(index, "an address") >= length:
            raise ViolationError(f"out of bounds: index {index} into {name} of length {length}")
        return int(index)

    def execute(self, i: Instruction, operands: list[Any]) -> Any:
        """Runs an instruction that is neither pure nor control flow. `operands` omit the type."""
        match i.opcode:
            case "Load":
                return self.load(operands[0])
            case "Store":
                self.store(operands[0], operands[1])
            case "CopyMemory":
                self.store(operands[0], self.load(operands[1]))
            case "Variable":
                return self.allocate(i)
            case "AccessChain" | "InBoundsAccessChain":
                pointer = operands[0]
                for index in operands[1:]:
                    try:
                        self.checked_index(index, pointer.length(), pointer.variable.name)
                    except ViolationError as error:
                        pointer, index = pointer._replace(fault=str(error)), 0
                    pointer = pointer.part(index)
                return pointer
            case "ArrayLength":
                if operands[0].fault:
                    raise ViolationError(operands[0].fault)
                return operands[0].part(int(operands[1])).length()
            case "VectorExtractDynamic":
                return operands[0][self.checked_index(operands[1], len(operands[0]), "a vector")]
            case "VectorInsertDynamic":
                index = self.checked_index(operands[2], len(operands[0]), "a vector")
                return alu.insert(operands[1], operands[0], [index])
            case "ExtInst" if operands[0] == "NonSemantic.DebugPrintf":
                values = _require_defined(tuple(operands[3:]), "a print")
                self.result.prints.append(Print(self.number, operands[2], values))
            case "MemoryBarrier":
                if operands[0] not in _NARROW_SCOPES and operands[1] & _ORDERED:
                    self.fenced |= operands[1]
            case opcode if opcode.startswith("Atomic"):
                return self.atomic(opcode.removeprefix("Atomic"), operands[0], operands[3:])
            case "Unreachable":
                raise ViolationError("reached OpUnreachable")
            case _:
                raise NotImplementedError(str(i))
        return None

    def enter(self, block: Block, previous: Block | None) -> None:
        self.fuel -= len(block.instructions)
        if self.fuel < 0:
            raise ViolationError("out of fuel")
        loops = self.frames[-1].loops
        if loops and loops[-1][0].merge == block.label:
            loops.pop()
        if block.is_loop:
            loops.append((block, loops.pop()[1] + 1 if loops and loops[-1][0] is block else 0))
        if previous and block.phis:
            sources = [phi.operands[phi.operands.index(previous.label) - 1] for phi in block.phis]
            incoming = [self.values[source] for source in sources]
            self.values.update(zip((phi.result for phi in block.phis), incoming, strict=True))

    def successor(self, i: Instruction) -> str:
        if i.opcode == "Branch":
            return i.operands[0]
        selector = _require_defined(self.values[i.operands[0]], "a branch")
        if i.opcode == "BranchConditional":
            return i.operands[1 if selector else 2]
        modulus = 1 << self.interpreter.module.type_of[i.operands[0]].bits
        cases = zip(i.operands[2::2], i.operands[3::2], strict=True)
        return next((to for key, to in cases if int(key) % modulus == selector), i.operands[1])

    def call(self, name: str, call: Instruction | None) -> Generator[bool, None, Any]:
        """Yields True at a barrier, and False before an access that others can observe."""
        module, pure, values = self.interpreter.module, self.interpreter.pure, self.values
        function = module.functions[name]
        if call:
            values.update(zip(function.parameters, map(values.get, call.operands[2:]), strict=True))
        self.frames.append(_Frame(call))
        block, previous = function.blocks[0], None
        while True:
            self.enter(block, previous)
            for i in block.instructions:
                self.instruction = i
                if compiled := pure.get(i):
                    values[i.result] = compiled[0](*[values[name] for name in compiled[1]])
                elif i.opcode in ("Branch", "BranchConditional", "Switch"):
                    block, previous = module.blocks[self.successor(i)], block
                elif i.opcode in ("Return", "ReturnValue"):
                    self.frames.pop()
                    return values[i.operands[0]] if i.operands else None
                elif i.opcode == "FunctionCall":
                    values[i.result] = yield from self.call(i.operands[1], i)
                elif i.opcode == "ControlBarrier" and values[i.operands[0]] == _WORKGROUP_SCOPE:
                    yield True
                else:
                    names = i.operands[1:] if i.result else i.operands
                    operands: list[Any] = [
                        values[name] if name[0] == "%" else name for name in names
                    ]
                    if i.opcode.startswith(("Load", "Store", "Atomic")) and (
                        operands[0].variable.storage in _SEMANTICS_BIT
                    ):
                        yield False
                    values[i.result] = self.execute(i, operands)


class Interpreter:
    """Runs the module's one entry point. `fuel` bounds the instructions of an invocation.

    With `copies_undefined`, workgroup memory may hold an undefined value, as `uninit` allows. With
    `is_device` it lets races happen and fills variables with garbage, so that checks can find both.
    """

    def __init__(
        self,
        module: Module,
        fuel: int = 200_000,
        copies_undefined: bool = False,
        is_device: bool = False,
    ) -> None:
        self.copies_undefined = copies_undefined
        self.is_device = is_device
        self.module = module
        self.fuel = fuel
        self.pure = {
            i: _compile_pure(module, i) for b in module.blocks.values() for i in b.instructions
        }
        [entry] = module.find("EntryPoint")
        self.entry = entry.operands[1]
        [self.size] = (
            tuple(int(module.constants.get(extent, extent)) for extent in mode.operands[2:])
            for mode in module.find("ExecutionMode") + module.find("ExecutionModeId")
            if mode.operands[1].startswith("LocalSize")
        )
        for name, constant in module.constants.items():
            if module.decorations.get((name, "BuiltIn")) == ["WorkgroupSize"]:
                self.size = constant

    def run(self, buffers: dict[Binding, list[int]], groups: int, seed: int) -> Result:
        """Runs a row of workgroups, in a random order, on a copy of the buffers."""
        random = Random(seed)
        result = Result({binding: [*words] for binding, words in buffers.items()})
        bound = {}
        for i in self.module.find("Variable"):
            if (i.result, "Binding") in self.module.decorations:
                [set_] = self.module.decorations[i.result, "DescriptorSet"]
                [binding] = self.module.decorations[i.result, "Binding"]
                words = result.buffers.get((int(set_), int(binding)))
                fault = f"the descriptor of {i.result} is not bound" if words is None else ""
                variable = _Variable(i.result, i.operands[1], words or [])
                type_ = self.module.type_of[i.result].parts[0]
                bound[i.result] = _Pointer(variable, 0, type_, fault)
        for group in random.sample(range(groups), groups):
            shared = dict(bound)
            invocations = list(self._launch(group, groups, shared, result))
            self._run_group(invocations, [pointer.variable for pointer in shared.values()], random)
        return result

    def _launch(
        self, group: int, groups: int, shared: dict[str, _Pointer], result: Result
    ) -> Iterator[_Invocation]:
        for lane, (z, y, x) in enumerate(itertools.product(*map(range, reversed(self.size)))):
            invocation = _Invocation(self, group * math.prod(self.size) + lane, group, result)
            builtins = {
                "LocalInvocationIndex": lane,
                "LocalInvocationId": (x, y, z),
                "GlobalInvocationId": (group * self.size[0] + x, y, z),
                "WorkgroupId": (group, 0, 0),
                "NumWorkgroups": (groups, 1, 1),
            }
            for i in self.module.find("Variable"):
                pointer = invocation.values[i.result] = shared.get(i.result) or invocation.allocate(
                    i
                )
                if i.operands[1] == "Workgroup":
                    shared[i.result] = pointer
                for builtin in self.module.decorations.get((i.result, "BuiltIn"), []):
                    invocation.store(pointer, builtins[builtin])
            yield invocation

    def _run_group(
        self, invocations: list[_Invocation], shared: list[_Variable], random: Random
    ) -> None:
        steps = {invocation: invocation.call(self.entry, None) for invocation in invocations}
        # From switching at every access to letting one invocation run far ahead of the others.
        patience = random.choice([0.0, 0.7, 0.99])
        while True:
            ready = [*invocations]
            while ready:
                invocation = random.choice(ready)
                try:
                    while next(steps[invocation], None) is False:
                        if random.random() >= patience:
                            break
                    else:
                        ready.remove(invocation)
                except (ViolationError, ZeroDivisionError) as error:
                    raise ViolationError(f"{error}; {invocation.describe()}") from None

            first = invocations[0]
            if not any(invocation.frames for invocation in invocations):
                return
            for other in invocations:
                if other.place() != first.place():
                    raise ViolationError(
                        f"divergent barrier: {first.describe()}; {other.describe()}"
                    )
            assert first.instruction
            semantics = first.values[first.instruction.operands[2]]
            ordered = reduce(operator.and_, (invocation.fenced for invocation in invocations))
            ordered |= semantics if semantics & _ORDERED else 0
            for variable in shared:
                if ordered & _SEMANTICS_BIT[variable.storage]:
                    variable.epoch += 1
