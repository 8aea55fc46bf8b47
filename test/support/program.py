"""A small model of a compute shader in MLIR, and its text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

BUFFER_WORDS = 256
SOURCE = [(i * 2654435761 % 2**32) >> 7 & 0xFFFF for i in range(BUFFER_WORDS)]
"""The contents of `src`, at binding 0:0. `dst`, at 0:1, has as many zeros."""


class Role(Enum):
    """What may be done with a memref without a data race."""

    SOURCE = auto()  # Read anywhere.
    RESULTS = auto()  # Each invocation has a slice to itself.
    LOCAL = auto()  # Private to the invocation.
    TILE = auto()  # Workgroup memory.
    TABLE = auto()  # A parameter that is only read, bound to a LOCAL or a TILE.


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    type: str
    uniform: bool = False
    """Whether it is the same in all invocations of a workgroup that have not aborted."""
    role: Role | None = None


@dataclass(eq=False)
class Edge:
    target: Block
    arguments: list[Value]


@dataclass(eq=False)
class Op:
    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    attribute: Any = None
    """The constant, predicate, message, callee or list of cases."""
    regions: list[Block] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    line: int = 0
    """Set when the program is printed."""


@dataclass(eq=False)
class Block:
    name: str
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)


@dataclass(eq=False)
class Function:
    name: str
    blocks: list[Block]
    results: list[Value] = field(default_factory=list)
    """The type and the uniformity of each result."""
    synchronizes: bool = False


@dataclass
class Program:
    """The last function is the entry point. Its parameters are those of ENTRY_INTERFACE."""

    functions: list[Function]
    groups: int
    group_size: int


ENTRY_INTERFACE = {
    "%id": " builtin(GlobalInvocationId)",
    "%group": " builtin(WorkgroupId)",
    "%lane": " builtin(LocalInvocationIndex)",
    "%src": " storage(0, 0) readonly",
    "%dst": " storage(0, 1)",
    "%tile": " workgroup",
    "%spare": " workgroup",
}
CASTS = {f"arith.{name}" for name in ("trunci", "extui", "extsi", "index_cast", "index_castui")}


def _names(values: Iterable[Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: Iterable[Value]) -> str:
    return ", ".join(value.type for value in values)


def _typed(values: list[Value], form: str = "({})") -> str:
    return form.format(f"{_names(values)} : {_types(values)}") if values else ""


def _declared(values: Iterable[Value]) -> str:
    return ", ".join(f"{value.name}: {value.type}" for value in values)


def _edge(edge: Edge) -> str:
    return edge.target.name + _typed(edge.arguments)


def _bindings(arguments: list[Value], values: list[Value]) -> str:
    return ", ".join(f"{a.name} = {v.name}" for a, v in zip(arguments, values, strict=True))


def _syntax(op: Op) -> str:
    """What follows the op's name, with a line break where each region goes."""
    operands = op.operands
    yields = f" -> ({_types(op.results)})" if op.results else ""
    match op.name:
        case "arith.constant":
            return f"{op.attribute} : {op.results[0].type}"
        case "arith.cmpi":
            return f"{op.attribute}, {_names(operands)} : {operands[0].type}"
        case name if name in CASTS:
            return f"{_typed(operands, '{}')} to {op.results[0].type}"
        case "vector.extract":
            return f"{operands[0].name}[{op.attribute}] : i32 from {operands[0].type}"
        case "memref.alloca":
            return f"() : {op.results[0].type}"
        case "memref.load":
            return f"{operands[0].name}[{operands[1].name}] : {operands[0].type}"
        case "memref.store":
            value, memory, index = operands
            return f"{value.name}, {memory.name}[{index.name}] : {memory.type}"
        case "func.call":
            signature = f"({_types(operands)}) -> ({_types(op.results)})"
            return f"@{op.attribute.name}({_names(operands)}) : {signature}"
        case "shader.assert" | "cf.assert":
            return f'{operands[0].name}, "{op.attribute}"{_typed(operands[1:])}'
        case "shader.abort" | "shader.print":
            return f'"{op.attribute}"{_typed(operands)}'
        case "cf.br":
            return _edge(op.edges[0])
        case "cf.cond_br":
            return ", ".join([operands[0].name, *map(_edge, op.edges)])
        case "cf.switch":
            cases = zip(["default", *op.attribute], op.edges, strict=True)
            return f"{_typed(operands, '{}')}, [{', '.join(f'{k}: {_edge(e)}' for k, e in cases)}]"
        case "scf.if":
            return f"{operands[0].name}{yields} " + " else ".join(["{\n}"] * len(op.regions))
        case "scf.for":
            lower, upper, step, *initial = operands
            counter, *carried = op.regions[0].arguments
            text = f"{counter.name} = {lower.name} to {upper.name} step {step.name}"
            if initial:
                text += f" iter_args({_bindings(carried, initial)}){yields}"
            return text + (" {\n}" if counter.type == "index" else f" : {counter.type} {{\n}}")
        case "scf.while":
            before, after = op.regions
            signature = f"({_types(operands)}) -> ({_types(op.results)})"
            label = f"{after.name}({_declared(after.arguments)}):"
            return (
                f"({_bindings(before.arguments, operands)}) : {signature} {{\n}} do {{ {label}\n}}"
            )
        case "scf.condition":
            return f"({operands[0].name}){_typed(operands[1:], ' {}')}"
        case "scf.index_switch":
            arms = [f"case {key} {{\n}}" for key in op.attribute] + ["default {\n}"]
            results = f" -> {_types(op.results)}" if op.results else ""
            return f"{operands[0].name}{results} {' '.join(arms)}"
        case name if name.startswith(("arith.", "math.")):
            return f"{_names(operands)} : {op.results[0].type}"
        case _:
            return _typed(operands, "{}")


def _print_block(block: Block, indent: str, lines: list[str]) -> None:
    for op in block.ops:
        head, *closers = _syntax(op).split("\n")
        results = f"{_names(op.results)} = " if op.results else ""
        lines.append(f"{indent}{results}{op.name} {head}".rstrip())
        op.line = len(lines)
        for region, closer in zip(op.regions, closers, strict=True):
            _print_block(region, indent + "  ", lines)
            lines.append(indent + closer)


def to_mlir(program: Program) -> str:
    """Returns the program's text, and gives each op its line in it."""
    lines = [f"// GROUPS: {program.groups}"]
    for function in program.functions:
        parameters = function.blocks[0].arguments
        if function is program.functions[-1]:
            interface = ", ".join(
                f"{p.name}: {p.type}{ENTRY_INTERFACE[p.name]}" for p in parameters
            )
            size = f"workgroup_size({program.group_size}, 1, 1)"
            lines.append(f"shader.entry compute @{function.name}({interface}) {size} {{")
        else:
            signature = f"({_declared(parameters)}) -> ({_types(function.results)})"
            lines.append(f"func.func private @{function.name}{signature} {{")
        for block in function.blocks:
            if block is not function.blocks[0]:
                arguments = f"({_declared(block.arguments)})" if block.arguments else ""
                lines.append(f"{block.name}{arguments}:")
            _print_block(block, "  ", lines)
        lines.append("}")
    return "\n".join(lines) + "\n"
