"""What a loop nest must do, worked out without the compiler; and inputs that probe its edges."""

import operator
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from . import model as m
from .model import MASK, signed

ITERATIONS = 200
LONGEST_BUFFER = 600
LONGEST_ARRAY = 64


class UndefinedError(Exception):
    """These inputs give a race, a divergent barrier, a division by zero or too long a run."""


class Abort(NamedTuple):
    invocation: int
    lines: tuple[int, ...]
    """Of the site, then of the calls that lead to it."""
    values: tuple[int, ...]


@dataclass
class Inputs:
    groups: int
    buffers: dict[str, list[int]]


@dataclass
class Outcome:
    buffers: dict[str, list[int]]
    policy: m.Policy
    aborts: list[Abort] = field(default_factory=list)
    """The first failure of each invocation at each chain of calls."""
    iterations: int = 0
    clamps: int = 0
    highest: dict[str, int] = field(default_factory=dict)
    """The highest index in bounds that each array saw."""
    is_exact: bool = True
    """Not if a subgroup op ran after a neighbour's abort, when its result is the device's own."""


class _Aborted(Exception):
    pass


def _signed_quotient(a: int, b: int) -> int:
    return abs(signed(a)) // b * (-1 if signed(a) < 0 else 1)


def _compare_signed(compare: Callable[[int, int], bool]) -> Callable[[int, int], bool]:
    return lambda a, b: compare(signed(a), signed(b))


# Signed division is only ever by a positive constant.
_OPERATORS: dict[str, Callable[..., int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shrui": operator.rshift,
    "shrsi": lambda a, b: signed(a) >> b,
    "divui": operator.floordiv,
    "remui": operator.mod,
    "divsi": _signed_quotient,
    "remsi": lambda a, b: a - _signed_quotient(a, b) * b,
    "minui": min,
    "maxui": max,
    "minsi": lambda a, b: min(a, b, key=signed),
    "maxsi": lambda a, b: max(a, b, key=signed),
    "wideu": lambda a, b, c: a * b + c,
    "wides": lambda a, b, c: a * b + c,
    "select": lambda condition, a, b: a if condition else b,
    "both": operator.and_,
    "either": operator.or_,
    "not": operator.not_,
    "eq": operator.eq,
    "ne": operator.ne,
    **{f"u{name}": getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
    **{f"s{name}": _compare_signed(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")},
}

Variables = dict[str, int]
Arrays = dict[str, list[int]]


@lru_cache(maxsize=4096)
def _prepare(e: m.Expr) -> Callable[[Variables, Arrays], int]:
    """An expression as a function, which runs several times faster than a walk over it."""
    if type(e) is int:
        return lambda _variables, _arrays: e & MASK
    if type(e) is str:
        return lambda variables, _arrays: variables[e]
    if e[0] == "length":
        return lambda _variables, arrays: len(arrays[e[1]])
    apply, operands = _OPERATORS[e[0]], [*map(_prepare, e[1:])]
    if len(operands) == 2:
        a, b = operands
        return lambda variables, arrays: apply(a(variables, arrays), b(variables, arrays)) & MASK
    return lambda variables, arrays: apply(*[each(variables, arrays) for each in operands]) & MASK


# Yields where invocations meet, with the place and a value; ends with how a block was left.
Steps = Generator[tuple[tuple[Any, ...], int], int, str | None]


@dataclass
class _Group:
    number: int
    tile: list[int]
    outcome: Outcome
    accesses: dict[tuple[Any, ...], dict[tuple[int, bool], int]]
    """For each word, the last epoch of each (invocation, writes)."""
    epoch: int = 0


class _Invocation:
    def __init__(self, program: m.Program, group: _Group, lane: int) -> None:
        self.group, self.outcome = group, group.outcome
        self.id = group.number * program.group_size + lane
        self.arrays = {**self.outcome.buffers, "tile": group.tile}
        self.local_length = program.lengths["local"]
        self.fixed = dict(zip(m.PARAMETERS, self.arrays["parameters"], strict=True))
        self.fixed.update(lane=lane, group=group.number, id=self.id, lanes=program.group_size)
        self.calls: list[int] = []
        self.trips: list[int] = []
        # Where it stands: the numbers of statements and iterations, outermost first.
        self.path: list[int] = []
        self.fuel = ITERATIONS
        self.failed: set[tuple[int, ...]] = set()

    def value(self, e: m.Expr, variables: Variables) -> int:
        try:
            return _prepare(e)(variables, self.arrays)
        except ZeroDivisionError:
            raise UndefinedError from None

    def fail(self, statement: m.Statement, *values: int) -> None:
        lines = (statement.line, *self.calls[::-1])
        if lines not in self.failed:
            self.failed.add(lines)
            self.outcome.aborts.append(Abort(self.id, lines, values))
        if isinstance(statement, m.Assert) or self.outcome.policy == m.Policy.ABORT:
            raise _Aborted

    def access(self, s: m.Load | m.Store, variables: Variables) -> int | None:
        index, length = self.value(s.index, variables), len(self.arrays[s.array])
        if index >= length and self.outcome.policy != m.Policy.CLAMP:
            self.fail(s, index, length)
            return None
        if index >= length:
            self.outcome.clamps += 1
            if not length:
                return None
            index = length - 1
        elif isinstance(s, m.Load) or not s.is_setup:
            self.outcome.highest[s.array] = max(index, self.outcome.highest.get(s.array, 0))
        if s.array in ("own", "tile"):
            group, writes = self.group, isinstance(s, m.Store)
            # A barrier orders only workgroup memory.
            word, epoch = (
                ((group.number, index), group.epoch) if s.array == "tile" else ((index,), 0)
            )
            seen = group.accesses.setdefault(word, {})
            for (other, wrote), when in seen.items():
                if other != self.id and (writes or wrote) and when == epoch:
                    raise UndefinedError
            seen[self.id, writes] = epoch
        return index

    def call(self, function: m.Function, arguments: list[int]) -> Generator[Any, int, int]:
        variables = dict.fromkeys(function.variables, 0) | self.fixed
        variables.update(zip("xy", arguments, strict=False))
        callers = self.arrays.get("local", [])
        self.arrays["local"] = [0] * self.local_length
        yield from self.block(function.body, variables)
        self.arrays["local"] = callers
        return variables["total"]

    def iterate(self, body: list[m.Statement], variables: Variables) -> Steps:
        self.fuel -= 1
        if self.fuel < 0:
            raise UndefinedError
        self.outcome.iterations += 1
        self.trips[-1] += 1
        self.path.append(self.trips[-1])
        left = yield from self.block(body, variables)
        self.path.pop()
        return None if left == "continue" else left

    def loop(self, s: m.Loop | m.Range, variables: Variables) -> Steps:
        self.trips.append(0)
        left = None
        if isinstance(s, m.Range):
            bounds = [self.value(e, variables) for e in (s.first, s.end, s.step)]
            for counter in range(*(map(signed, bounds) if s.is_signed else bounds)):
                variables[s.variable] = counter & MASK
                yield from self.iterate(s.body, variables)
        else:
            goes_on = s.tests_last or self.value(s.condition, variables)
            while goes_on and not (left := (yield from self.iterate(s.body, variables))):
                for step in s.steps:
                    variables[step.variable] = self.value(step.value, variables)
                goes_on = self.value(s.condition, variables)
        self.trips.pop()
        return left if left == "return" else None

    def block(self, body: list[m.Statement], variables: Variables) -> Steps:
        left = None
        self.path.append(0)
        for s in body:
            self.path[-1] += 1
            match s:
                case m.Assign():
                    variables[s.variable] = self.value(s.value, variables)
                case m.Load():
                    index = self.access(s, variables)
                    variables[s.variable] = 0 if index is None else self.arrays[s.array][index]
                case m.Store():
                    value, array = self.value(s.value, variables), self.arrays[s.array]
                    if (index := self.access(s, variables)) is not None:
                        array[index] = (array[index] + value) & MASK if s.array == "sums" else value
                case m.Assert() if not self.value(s.condition, variables):
                    self.fail(s, self.value(s.value, variables))
                case m.Exit() if self.value(s.condition, variables):
                    left = s.kind
                case m.Call():
                    arguments = [self.value(e, variables) for e in s.arguments]
                    self.calls.append(s.line)
                    variables[s.variable] = yield from self.call(s.callee, arguments)
                    self.calls.pop()
                case m.Barrier():
                    yield (s, *self.calls, *self.trips), 0
                case m.SubgroupAdd():
                    place = (s, *self.calls, *self.trips)
                    variables[s.variable] = yield place, self.value(s.value, variables)
                case m.If():
                    taken = s.body if self.value(s.condition, variables) else s.otherwise
                    left = yield from self.block(taken, variables)
                case m.Loop() | m.Range():
                    left = yield from self.loop(s, variables)
            if left:
                break
        self.path.pop()
        return left


def _run_group(program: m.Program, group: _Group) -> None:
    """A workgroup is no larger than a subgroup, so its invocations all meet at either kind of op."""
    entry = program.functions[-1]
    lanes = [_Invocation(program, group, lane) for lane in range(program.group_size)]
    owners = {lane.call(entry, []): lane for lane in lanes}
    live = [*owners]
    answer: Any = None
    has_aborted = False
    while live:
        waiting, has_returned = {}, False
        for steps in live:
            try:
                waiting[steps] = steps.send(answer)
            except StopIteration:
                has_returned = True
            except _Aborted:
                has_aborted = True
        places = {place for place, _ in waiting.values()}
        if len(places) + has_returned > 1:
            raise UndefinedError
        if any(isinstance(place[0], m.Barrier) for place in places):
            # An invocation that aborted further on had gone around the barrier.
            if max(lane.path for lane in lanes) > owners[next(iter(waiting))].path:
                raise UndefinedError
            if has_aborted:
                return
            group.epoch += 1
        elif places and has_aborted:
            group.outcome.is_exact = False
        live, answer = [*waiting], sum(value for _, value in waiting.values()) & MASK


def evaluate(program: m.Program, inputs: Inputs, policy: m.Policy) -> Outcome:
    outcome = Outcome({name: [*words] for name, words in inputs.buffers.items()}, policy)
    accesses: dict[tuple[Any, ...], dict[tuple[int, bool], int]] = {}
    for number in range(inputs.groups):
        _run_group(program, _Group(number, [0] * program.lengths["tile"], outcome, accesses))
    return outcome


_WILD = [-1, -2, -5, 2**31, 2**31 - 1, 2**31 + 1, 2**30, 2**30 + 1, 2**16, 0x55555556, 0x33333334]
_WILD += [2**16 - 1, 2**16 - 2]


def _draw_long_inputs(program: m.Program, random: Random) -> Inputs:
    wildness = random.choice([0, 0, 0.15, 0.4])

    def draw(usual: list[int]) -> int:
        return random.choice(_WILD if random.random() < wildness else usual) & MASK

    counts = [0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9]
    origin = random.choice([0, 2**31, 2**32]) - random.randrange(8) & MASK
    parameters = [draw(counts), draw(counts), draw([0, 1, 1, 2, 3, 7]), draw([0, 1, 2, 9]), origin]
    for name, value in program.constants.items():
        parameters[m.PARAMETERS.index(name)] = value
    inputs = Inputs(random.choice([1, 1, 2]), {"parameters": parameters})
    inputs.buffers["result"] = [0] * inputs.groups * program.group_size
    for name in m.SIZED_BY_HOST:
        limit = random.choice([4, 12, 40])
        words = [byte % limit for byte in random.randbytes(LONGEST_BUFFER)]
        if random.random() < 2 * wildness:
            words[random.randrange(12)] = random.choice(_WILD) & MASK
        inputs.buffers[name] = words
    return inputs


def choose_constants(program: m.Program, random: Random) -> None:
    """Fixes most parameters, then ends each array at or just before its last used word."""
    names = random.sample(m.PARAMETERS, random.choice([3, 4, 5, 5]))
    program.lengths = dict.fromkeys(program.lengths, LONGEST_ARRAY)
    highest: dict[str, int] = {}
    for _ in range(4):
        program.constants = {}
        inputs = _draw_long_inputs(program, random)
        drawn = dict(zip(m.PARAMETERS, inputs.buffers["parameters"], strict=True))
        program.constants = {name: drawn[name] for name in names}
        with suppress(UndefinedError):
            highest = evaluate(program, inputs, m.Policy.CONTINUE).highest
            break
    for name in program.lengths:
        program.lengths[name] = max(1, highest.get(name, 0) + random.choice([0, 1, 1]))


def draw_inputs(program: m.Program, random: Random, policy: m.Policy) -> tuple[Inputs, Outcome]:
    """Runs with long buffers, then cuts each at, just before or far before its last used word."""
    inputs = _draw_long_inputs(program, random)
    try:
        highest = evaluate(program, inputs, policy).highest
    except UndefinedError:
        # With short buffers, an abort may come before whatever is wrong.
        highest = {name: random.randrange(20) for name in m.SIZED_BY_HOST}
    victim = random.choice([*sorted(highest.keys() & set(m.SIZED_BY_HOST)), None])
    for name in m.SIZED_BY_HOST:
        fit = highest.get(name, -1) + 1
        short = [fit - 1, fit - 1, fit - 1, fit // 2, 0, 1]
        del inputs.buffers[name][
            random.choice(short if name == victim else [fit, fit, fit + 1, fit + 50]) :
        ]
    return inputs, evaluate(program, inputs, policy)
