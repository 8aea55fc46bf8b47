"""A SPIR-V module, read through spirv-dis."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .spirv_arithmetic import arithmetic, float_bits, select

# A string may span lines.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\S+|\n', re.DOTALL)


@dataclass(eq=False)
class Instruction:
    opcode: str
    """Without its `Op`."""
    result: str
    operands: list[str]
    """Starting with the result's type, if it has one."""

    def __str__(self) -> str:
        assignment = f"{self.result} = " if self.result else ""
        return f"{assignment}Op{self.opcode} {' '.join(self.operands)}".rstrip()


@dataclass(eq=False)
class Type:
    kind: str
    bits: int = 0
    parts: list[Type] = field(default_factory=list)
    """The members of a struct, or else the one type of its elements or pointee."""
    length: int | None = None
    offsets: list[int] = field(default_factory=list)
    stride: int = 0
    size: int = 1
    """Sizes, offsets and strides count cells of memory, each of which holds a scalar.

    With an explicit layout a cell stands for four bytes.
    """

    def part(self, index: int) -> tuple[int, Type]:
        if self.kind == "Struct":
            return self.offsets[index], self.parts[index]
        return index * self.stride, self.parts[0]

    def filled(self, scalar: int | None) -> Any:
        if self.length is None:
            return scalar
        return tuple(self.part(i)[1].filled(scalar) for i in range(self.length))


@dataclass(eq=False)
class Block:
    label: str
    phis: list[Instruction] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    merge: str = ""
    is_loop: bool = False


@dataclass
class Function:
    parameters: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def _parse(text: str) -> list[Instruction]:
    instructions, tokens = [], []
    for token in _TOKEN.findall(text + "\n"):
        if token != "\n":
            tokens.append(token)
        elif tokens:
            result = tokens[0] if tokens[0].startswith("%") else ""
            opcode, *operands = tokens[2:] if result else tokens
            instructions.append(Instruction(opcode.removeprefix("Op"), result, operands))
            tokens = []
    return instructions


class Module:
    def __init__(self, path: Path) -> None:
        self.declarations: list[Instruction] = []
        """Everything before the first function."""
        self.types: dict[str, Type] = {}
        self.type_of: dict[str, Type] = {}
        self.constants: dict[str, Any] = {}
        """Unsigned integers, tuples for composites, and None for what is undefined."""
        self.decorations: dict[tuple[str, ...], list[str]] = {}
        """The operands for (id, decoration), or for (id, member, decoration)."""
        self.functions: dict[str, Function] = {}
        self.blocks: dict[str, Block] = {}

        command = ["spirv-dis", "--no-header", "--no-indent", str(path)]
        function = None
        for instruction in _parse(subprocess.check_output(command, encoding="utf-8")):
            if (
                instruction.result
                and instruction.operands
                and instruction.operands[0] in self.types
            ):
                self.type_of[instruction.result] = self.types[instruction.operands[0]]
            if instruction.opcode == "Function":
                function = self.functions[instruction.result] = Function()
            elif function:
                self._add_to_function(function, instruction)
            else:
                self._declare(instruction)

    def find(self, opcode: str) -> list[Instruction]:
        return [i for i in self.declarations if i.opcode == opcode]

    def _add_to_function(self, function: Function, instruction: Instruction) -> None:
        match instruction.opcode:
            case "FunctionParameter":
                function.parameters.append(instruction.result)
            case "Label":
                self.blocks[instruction.result] = Block(instruction.result)
                function.blocks.append(self.blocks[instruction.result])
            case "Phi":
                function.blocks[-1].phis.append(instruction)
            case "LoopMerge" | "SelectionMerge":
                function.blocks[-1].merge = instruction.operands[0]
                function.blocks[-1].is_loop = instruction.opcode == "LoopMerge"
            case "Undef":
                self._declare(instruction)
            case "Line" | "NoLine" | "FunctionEnd":
                pass
            case _:
                function.blocks[-1].instructions.append(instruction)

    def _declare(self, instruction: Instruction) -> None:
        self.declarations.append(instruction)
        name, operands = instruction.result, instruction.operands
        match instruction.opcode.removeprefix("Spec"):
            case "Decorate":
                self.decorations[tuple(operands[:2])] = operands[2:]
            case "MemberDecorate":
                self.decorations[tuple(operands[:3])] = operands[3:]
            case "String" | "ExtInstImport":
                self.constants[name] = re.sub(r"\\(.)", r"\1", operands[0][1:-1])
            case "ConstantTrue" | "ConstantFalse":
                self.constants[name] = int(instruction.opcode.endswith("True"))
            case "Constant" if self.type_of[name].kind == "Int":
                self.constants[name] = int(operands[1]) % (1 << self.type_of[name].bits)
            case "Constant" if self.type_of[name].bits == 32 and "x" not in operands[1]:
                self.constants[name] = float_bits(float(operands[1]))
            case "ConstantComposite":
                self.constants[name] = tuple(self.constants[part] for part in operands[1:])
            case "ConstantOp":
                self.constants[name] = self._evaluate(name, operands[1], operands[2:])
            case "ConstantNull":
                self.constants[name] = self.type_of[name].filled(0)
            case "Undef":
                self.constants[name] = self.type_of[name].filled(None)
            case opcode if opcode.startswith("Type"):
                self.types[name] = self._make_type(opcode.removeprefix("Type"), name, operands)

    def _evaluate(self, name: str, opcode: str, operands: list[str]) -> Any:
        """An OpSpecConstantOp, with the defaults of the constants."""
        if opcode == "CompositeExtract":
            return self.constants[operands[0]][int(operands[1])]
        values = [self.constants[operand] for operand in operands]
        if opcode == "Select":
            return select(*values)
        bits = self.type_of[operands[0]].bits, self.type_of[name].bits
        try:
            return arithmetic(opcode, *bits)(*values)
        except ZeroDivisionError:
            return None

    def _cells(self, *decoration: str) -> int | None:
        if decoration not in self.decorations:
            return None
        cells, rest = divmod(int(self.decorations[decoration][0]), 4)
        if rest:
            raise NotImplementedError("a layout that is finer than a word")
        return cells

    def _make_type(self, kind: str, name: str, operands: list[str]) -> Type:
        parts = [self.types[operand] for operand in operands if operand in self.types]
        if kind in ("Int", "Bool", "Float"):
            return Type(kind, int(operands[0]) if operands else 1)
        if kind == "Struct":
            offsets, size = [], 0
            for index, part in enumerate(parts):
                offset = self._cells(name, str(index), "Offset")
                offsets.append(size if offset is None else offset)
                size = max(size, offsets[-1] + part.size)
            return Type(kind, 0, parts, len(parts), offsets, size=size)
        if kind not in ("Vector", "Array", "RuntimeArray"):
            return Type(kind, 0, parts)
        length = None
        if kind != "RuntimeArray":
            length = int(operands[1]) if kind == "Vector" else self.constants[operands[1]]
        stride = self._cells(name, "ArrayStride") or parts[0].size
        return Type(kind, parts[0].bits, parts, length, stride=stride, size=stride * (length or 0))
