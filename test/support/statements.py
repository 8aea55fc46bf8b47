"""Random statements without control flow: arithmetic, memory, checks and barriers."""

import dataclasses
import itertools
from dataclasses import dataclass, field
from random import Random

from .builder import Builder
from .program import BUFFER_WORDS, Function, Op, Role, Value

MESSAGE_PATTERN = r"(?:abort|assert|print)\d+\[[^\]]*\]"
LOCAL_WORDS = 4
BUFFER_TYPE = "memref<?xi32>"
LOCAL_TYPE = f"memref<{LOCAL_WORDS}xi32>"
_BINARY = "addi addi subi muli xori xori andi ori minui maxui minsi maxsi".split()  # noqa: SIM905
_DIVISIONS = ["divui", "remui", "ceildivui", "divsi", "remsi", "floordivsi", "ceildivsi"]


@dataclass
class Plan:
    """What the functions of one program share."""

    random: Random
    groups: int
    group_size: int
    failure_rate: float
    """How often a check fails, roughly."""
    functions: list[Function] = field(default_factory=list)
    numbers: "itertools.count[int]" = field(default_factory=itertools.count)


class Statements(Builder):
    invocation: Value
    lane: Value

    def __init__(self, plan: Plan, uniform: bool) -> None:
        super().__init__(plan.random, plan.numbers, uniform)
        self.plan = plan

    def memories(self, *roles: Role) -> list[Value]:
        return [value for value in self.scope if value.role in roles]

    def rarely(self) -> Value:
        """A condition that seldom holds: in one invocation, in some, or in all at once."""
        rate, style = self.plan.failure_rate, self.random.random()
        if style < 0.2:
            count = self.plan.groups * self.plan.group_size
            chosen = self.random.randrange(max(count, int(1 / rate)))
            return self.emit(
                "arith.andi", self.compare("eq", self.invocation, chosen), self.pick("i1")
            )
        if style < 0.4 and self.uniform:
            value, rate = self.pick(uniform=True), rate * self.plan.group_size / 2
        else:
            value = self.emit("arith.addi", self.pick(), self.invocation)
        salted = self.apply("addi", value, self.random.getrandbits(16))
        hashed = self.apply("muli", salted, self.random.getrandbits(31) | 1)
        return self.compare("ult", hashed, int(min(rate, 0.4) * 2**32))

    def message(self, word: str) -> tuple[str, list[Value]]:
        forms = self.random.choices(["{}", "{:d}", "{:u}", "{:x}"], k=self.random.randint(0, 2))
        return f"{word}{next(self.numbers)}[{' '.join(forms)}]", [self.pick() for _ in forms]

    def arithmetic(self) -> None:
        uniform = self.uniform and self.chance(0.4)
        a, b = self.pick(uniform=uniform), self.pick(uniform=uniform)
        style = self.random.random()
        if style < 0.1:
            self.keep(self.emit("arith.select", self.pick("i1", uniform), a, b))
        elif style < 0.2:
            name = self.random.choice(["arith.andi", "arith.ori", "arith.xori"])
            both = self.keep(self.emit(name, self.pick("i1", uniform), self.pick("i1", uniform)))
            self.keep(self.resize(both, "i32"))
        elif style < 0.25:
            self.keep(self.emit(self.random.choice(["math.absi", "math.ctpop", "math.ctlz"]), a))
        else:
            type_ = self.random.choice(["i8", "i16", "i64"]) if style < 0.35 else "i32"
            result = self.binary(self.resize(a, type_), self.resize(b, type_))
            if type_ == "i64":
                result = self.apply("shrui", result, self.random.choice([0, 16, 32]))
            self.keep(self.resize(result, "i32"))

    def resize(self, value: Value, type_: str) -> Value:
        growth = int(type_[1:]) - int(value.type[1:])
        if not growth:
            return value
        name = self.random.choice(["extsi", "extui"]) if growth > 0 else "trunci"
        return self.emit(f"arith.{name}", value, type_=type_)

    def binary(self, a: Value, b: Value) -> Value:
        style, bits = self.random.random(), int(a.type[1:])
        name = self.random.choice(_BINARY)
        if style < 0.15:
            name, b = (
                self.random.choice(["shli", "shrui", "shrsi"]),
                self.apply("andi", b, bits - 1),
            )
        elif style < 0.35:
            name = self.random.choice(_DIVISIONS)
            # An odd dividend is not the lowest number, so dividing it by -1 cannot overflow.
            a = self.apply("ori", a, 1) if name.endswith("si") else a
            b = self.apply("ori", b, 1 << self.random.randrange(3))
        return self.emit(f"arith.{name}", a, b)

    def checked_division(self) -> None:
        """A division that is defined only because of the assert before it."""
        divisor = self.apply("ori", self.pick(), 2)
        divisor = self.emit("arith.select", self.rarely(), self.constant(0), divisor)
        self.require(self.compare("ne", divisor, 0))
        self.keep(self.emit("arith.divui", self.pick(), divisor))

    def length(self, memory: Value) -> int:
        if memory.type == BUFFER_TYPE:
            return BUFFER_WORDS
        return self.plan.group_size if memory.role is Role.TILE else LOCAL_WORDS

    def spoil(self, index: Value, length: int) -> Value:
        """Now and then, puts an index at, just past or far past the edge."""
        if self.chance(0.25):
            bad = self.random.choice([length, length, length + 1, -1, 2**31 - 1, -(2**31), 2**30])
            index = self.emit("arith.select", self.rarely(), self.constant(bad), index)
        return self.to_index(index)

    def any_index(self, memory: Value, uniform: bool = False) -> Value:
        length, value = self.length(memory), self.pick(uniform=uniform)
        counters = [v for v in self.scope if v.type == "index" and (v.uniform or not uniform)]
        if counters and self.chance(0.6):
            # Affine in a loop's counter, and at times too near the end for the later trips.
            stride = self.random.randint(1, 3) if length == BUFFER_WORDS else 1
            near = self.chance(self.plan.failure_rate * 8)
            offset = max(0, length - (self.random.randint(1, 4) if near else 8) * stride)
            if near or offset:
                return self.apply("addi", self.apply("muli", counters[-1], stride), offset)
        if self.chance(0.2):
            return self.spoil(self.apply("minui", value, length - 1), length)
        return self.spoil(self.apply("remui", value, length), length)

    def own_index(self, memory: Value) -> Value:
        if memory.role is Role.TILE:
            return self.spoil(self.lane, self.length(memory))
        share = BUFFER_WORDS // (self.plan.groups * self.plan.group_size)
        start = self.apply("muli", self.invocation, share)
        return self.spoil(self.apply("addi", start, self.random.randrange(share)), BUFFER_WORDS)

    def read(self, memory: Value, index: Value, uniform: bool = False) -> Value:
        result = self.fresh("i32", uniform)
        self.add(Op("memref.load", [memory, index], [result]))
        return result

    def load(self, memory: Value | None = None) -> None:
        memory = memory or self.random.choice(
            self.memories(Role.SOURCE, Role.LOCAL, Role.TILE, Role.TABLE)
        )
        # An index that is spoiled in some invocations is still uniform among the others.
        uniform = self.uniform and memory.role in (Role.SOURCE, Role.TILE) and self.chance(0.6)
        self.read(memory, self.any_index(memory, uniform), uniform)

    def store(self) -> None:
        found = self.memories(Role.LOCAL, Role.TILE)
        if not found:
            return self.allocate()
        memory = self.random.choice(found)
        index = self.own_index(memory) if memory.role is Role.TILE else self.any_index(memory)
        self.add(Op("memref.store", [self.pick(), memory, index]))

    def allocate(self) -> None:
        memory = self.fresh(LOCAL_TYPE, False, Role.LOCAL)
        self.add(Op("memref.alloca", results=[memory]))
        for index in range(LOCAL_WORDS):
            self.add(Op("memref.store", [self.pick(), memory, self.constant(index, "index")]))

    def observe(self) -> None:
        """Mixes recent values into a result, so that a store made twice or too late shows."""
        [results] = self.memories(Role.RESULTS)
        value = self.constant(self.random.getrandbits(16))
        for recent in [v for v in self.scope if v.type == "i32"][-3:]:
            value = self.emit("arith.addi", self.apply("muli", value, 33), recent)
        index = self.own_index(results)
        if self.chance(0.7):
            old = self.emit("memref.load", results, index, type_="i32")
            value = self.emit("arith.addi", self.apply("muli", old, 31), value)
        self.add(Op("memref.store", [value, results, index]))

    def require(self, condition: Value) -> None:
        if self.chance(0.15):
            self.add(Op("cf.assert", [condition], attribute=f"assert{next(self.numbers)}[]"))
        else:
            text, values = self.message("assert")
            self.add(Op("shader.assert", [condition, *values], attribute=text))

    def assertion(self) -> None:
        self.require(self.apply("xori", self.rarely(), 1))

    def abort(self) -> None:
        text, values = self.message("abort")
        self.add(Op("shader.abort", values, attribute=text))

    def print(self) -> None:
        text, values = self.message("print")
        self.add(Op("shader.print", values, attribute=text))

    def call(self, callee: Function | None = None) -> None:
        callees = [f for f in self.plan.functions if self.uniform or not f.synchronizes]
        if not callees:
            return self.arithmetic()
        callee = callee or self.random.choice(callees)
        arguments = [self.invocation, self.lane]
        for parameter in callee.blocks[0].arguments[2:]:
            if not parameter.role:
                arguments.append(self.pick(parameter.type, parameter.uniform))
                continue
            roles = [parameter.role]
            if parameter.role is Role.TABLE:
                roles += [Role.LOCAL, Role.TILE]
            while not (found := [m for m in self.memories(*roles) if m.type == parameter.type]):
                self.allocate()
            arguments.append(self.random.choice(found))
        results = [self.fresh(result.type, result.uniform) for result in callee.results]
        self.add(Op("func.call", arguments, results, callee))

    def barrier(self) -> None:
        self.add(Op("shader.barrier"))

    def exchange(self) -> None:
        tile = self.random.choice(self.memories(Role.TILE))
        if self.chance(0.3):
            self.barrier()
        self.add(Op("memref.store", [self.pick(), tile, self.own_index(tile)]))
        self.barrier()
        self.load(tile)

    def narrow_to_uniform(self) -> None:
        """A value that is uniform only among the invocations that passed an assert."""
        expected = self.pick(uniform=True)
        value = self.emit("arith.select", self.rarely(), self.apply("xori", expected, -1), expected)
        self.require(self.compare("eq", value, expected))
        self.keep(dataclasses.replace(value, uniform=True))
