"""What a program means, worked out from its model alone.

An invocation runs until it aborts, finishes or reaches a barrier. A workgroup passes a barrier
only while none of its invocations has aborted.
"""

import operator
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from .program import BUFFER_WORDS, SOURCE, Block, Op, Program

MAXIMUM_STEPS = 3000
BITS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 32}


@dataclass(frozen=True)
class Event:
    """An abort or a print."""

    invocation: int
    message: str | None
    """None where the compiler chooses the words."""
    lines: tuple[int, ...]
    """The line of the op, then those of the calls that led to it."""


@dataclass
class Outcome:
    dst: list[int] = field(default_factory=list)
    aborts: list[Event] = field(default_factory=list)
    prints: list[Event] = field(default_factory=list)
    barriers: int = 0
    """How many barriers the workgroups passed."""
    stopped: int = 0
    """How many invocations stopped at a barrier because another had aborted."""


class UndefinedError(Exception):
    """The program has no single right result."""


class TooLongError(UndefinedError):
    """An invocation takes more than MAXIMUM_STEPS."""


class UnsafeAccessError(UndefinedError):
    """`op` races with another access, or reads what nobody wrote."""

    def __init__(self, op: Op) -> None:
        super().__init__(f"unsafe access on line {op.line}")
        self.op = op


class _AbortError(Exception):
    pass


def _signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def _truncating_divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_UNSIGNED: dict[str, Callable[..., int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.shli": operator.lshift,
    "arith.shrui": operator.rshift,
    "arith.minui": min,
    "arith.maxui": max,
    "arith.divui": operator.floordiv,
    "arith.remui": operator.mod,
    "arith.ceildivui": lambda a, b: -(-a // b),
    "arith.select": lambda condition, a, b: a if condition else b,
    "arith.trunci": int,
    "arith.extui": int,
    "arith.index_castui": int,
    "math.ctpop": int.bit_count,
    "math.ctlz": lambda a: 32 - a.bit_length(),
}
_SIGNED: dict[str, Callable[..., int]] = {
    "arith.shrsi": operator.rshift,
    "arith.minsi": min,
    "arith.maxsi": max,
    "arith.divsi": _truncating_divide,
    "arith.remsi": lambda a, b: a - _truncating_divide(a, b) * b,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": lambda a, b: -(-a // b),
    "arith.extsi": int,
    "arith.index_cast": int,
    "math.absi": abs,
}


class _Memory:
    def __init__(self, words: list[int | None]) -> None:
        self.words = words
        self.accesses: dict[int, set[tuple[int, bool]]] = {}
        """For each word, who touched it since the last barrier, and whether to write."""


class _Invocation:
    def __init__(self, number: int, outcome: Outcome) -> None:
        self.number = number
        self.outcome = outcome
        self.values: dict[str, int] = {}
        self.memories: dict[str, _Memory] = {}
        self.calls: list[int] = []
        self.steps = 0

    def event(self, op: Op, first_value: int | None) -> Event:
        message = None
        if first_value is not None:
            values = (self.values[value.name] for value in op.operands[first_value:])
            message = re.sub(r"{:?(\w?)}", lambda m: _format(next(values), m[1]), op.attribute)
        return Event(self.number, message, (op.line, *reversed(self.calls)))

    def abort(self, op: Op, first_value: int | None = None) -> _AbortError:
        self.outcome.aborts.append(self.event(op, first_value))
        return _AbortError()

    def access(self, op: Op) -> None:
        writes = op.name == "memref.store"
        memory = self.memories[op.operands[-2].name]
        index = self.values[op.operands[-1].name]
        if index >= len(memory.words):
            raise self.abort(op)
        earlier = memory.accesses.setdefault(index, set())
        if any(other != self.number and (writes or wrote) for other, wrote in earlier):
            raise UnsafeAccessError(op)
        earlier.add((self.number, writes))
        if writes:
            memory.words[index] = self.values[op.operands[0].name]
        elif (word := memory.words[index]) is None:
            raise UnsafeAccessError(op)
        else:
            self.values[op.results[0].name] = word

    def compute(self, op: Op, operands: list[int]) -> int:
        if op.name == "arith.constant":
            return int(op.attribute)
        bits = BITS[op.operands[0].type]
        if op.name.startswith("arith.sh") and operands[1] >= bits:
            raise UndefinedError(f"shift past the width on line {op.line}")
        if op.name in _SIGNED or (op.name == "arith.cmpi" and op.attribute[0] == "s"):
            operands = [_signed(operand, bits) for operand in operands]
        if ("div" in op.name or "rem" in op.name) and (
            operands[1] == 0 or operands == [-(1 << bits - 1), -1]
        ):
            raise UndefinedError(f"division without a result on line {op.line}")
        if op.name == "arith.cmpi":
            return int(getattr(operator, op.attribute[-2:])(*operands))
        return (_SIGNED.get(op.name) or _UNSIGNED[op.name])(*operands)

    def run_call(self, op: Op) -> Generator[Op, None, list[int]]:
        entry = op.attribute.blocks[0]
        for parameter, argument in zip(entry.arguments, op.operands, strict=True):
            if argument.role:
                self.memories[parameter.name] = self.memories[argument.name]
        self.calls.append(op.line)
        results = yield from self.run(entry, [self.values[value.name] for value in op.operands])
        self.calls.pop()
        return results

    def run_regions(self, op: Op, operands: list[int]) -> Generator[Op, None, list[int]]:
        if op.name == "scf.for":
            carried = operands[3:]
            for counter in range(*(_signed(bound, 32) for bound in operands[:3])):
                carried = yield from self.run(op.regions[0], [counter % 2**32, *carried])
            return carried
        if op.name == "scf.while":
            while True:
                again, *carried = yield from self.run(op.regions[0], operands)
                if not again:
                    return carried
                operands = yield from self.run(op.regions[1], carried)
        if op.name == "scf.if":
            arm = 1 - operands[0]
        else:
            arm = op.attribute.index(operands[0]) if operands[0] in op.attribute else -1
        return (yield from self.run(op.regions[arm], [])) if arm < len(op.regions) else []

    def run(self, block: Block, arguments: list[int]) -> Generator[Op, None, list[int]]:
        """Runs from `block` to the end of its region, and yields at each barrier."""
        values = self.values
        while True:
            values.update(zip((a.name for a in block.arguments), arguments, strict=True))
            self.steps += len(block.ops)
            if self.steps > MAXIMUM_STEPS:
                raise TooLongError
            for op in block.ops[:-1]:
                operands = [values[value.name] for value in op.operands]
                results: list[int] = []
                if op.name.startswith(("arith.", "math.")):
                    results = [self.compute(op, operands) % (1 << BITS[op.results[0].type])]
                elif op.regions:
                    results = yield from self.run_regions(op, operands)
                elif op.name == "func.call":
                    results = yield from self.run_call(op)
                elif op.name == "shader.barrier":
                    yield op
                elif op.name == "vector.extract":
                    results = operands
                else:
                    self.run_effect(op)
                    continue
                values.update(zip((r.name for r in op.results), results, strict=True))

            op = block.ops[-1]
            operands = [values[value.name] for value in op.operands]
            if not op.edges:
                return operands
            if op.name == "cf.br":
                edge = op.edges[0]
                if edge.target is block and len(block.ops) == 1:
                    raise self.abort(op)
            elif op.name == "cf.cond_br":
                edge = op.edges[1 - operands[0]]
            else:
                key = _signed(operands[0], 32)
                edge = op.edges[op.attribute.index(key) + 1 if key in op.attribute else 0]
            block, arguments = edge.target, [values[value.name] for value in edge.arguments]

    def run_effect(self, op: Op) -> None:
        match op.name:
            case "memref.load" | "memref.store":
                self.access(op)
            case "memref.alloca":
                self.bind(op.results[0].name, _Memory([None] * _length(op.results[0].type)))
            case "shader.print":
                self.outcome.prints.append(self.event(op, 0))
            case "shader.abort":
                raise self.abort(op, 0)
            case "shader.assert" | "cf.assert":
                if not self.values[op.operands[0].name]:
                    raise self.abort(op, 1)
            case _:
                raise NotImplementedError(op.name)

    def bind(self, name: str, memory: _Memory) -> None:
        self.memories[name] = memory
        self.values[name] = 0


def _format(value: int, kind: str) -> str:
    return f"{value:x}" if kind == "x" else str(value if kind == "u" else _signed(value, 32))


def _length(memref_type: str) -> int:
    return int(memref_type.removeprefix("memref<").partition("x")[0])


def _run_group(program: Program, group: int, buffers: dict[str, _Memory], outcome: Outcome) -> None:
    entry = program.functions[-1].blocks[0]
    tiles = {
        parameter.name: _Memory([None] * _length(parameter.type))
        for parameter in entry.arguments
        if parameter.role and parameter.name not in buffers
    }
    running = []
    for lane in range(program.group_size):
        invocation = _Invocation(group * program.group_size + lane, outcome)
        # Only the first component of the two vectors is ever read.
        invocation.values = {"%id": invocation.number, "%group": group, "%lane": lane}
        for name, memory in (buffers | tiles).items():
            invocation.bind(name, memory)
        arguments = [invocation.values[parameter.name] for parameter in entry.arguments]
        running.append((invocation, invocation.run(entry, arguments)))

    while True:
        places = []
        for invocation, steps in running:
            try:
                barrier = next(steps, None)
            except _AbortError:
                continue
            places.append((barrier, *invocation.calls))
        if len(set(places)) > 1:
            raise UndefinedError("a divergent barrier")
        if not places or places[0][0] is None:
            return
        if len(places) < len(running):
            outcome.stopped += len(places)
            return
        outcome.barriers += 1
        for tile in tiles.values():
            tile.accesses.clear()


def evaluate(program: Program) -> Outcome:
    outcome = Outcome()
    buffers = {"%src": _Memory([*SOURCE]), "%dst": _Memory([0] * BUFFER_WORDS)}
    for group in range(program.groups):
        _run_group(program, group, buffers, outcome)
    outcome.dst = [word or 0 for word in buffers["%dst"].words]
    return outcome
