"""Draws loop nests. Most guards, masks and bounds are right; some are wrong by a little."""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from . import model as m
from .evaluate import choose_constants
from .model import Expr, Statement

T = TypeVar("T")
GROUP_SIZES = (1, 4, 4, 8)
"""None is larger than lavapipe's subgroup."""


@dataclass(frozen=True)
class _Scope:
    counters: tuple[Expr, ...] = ()
    """Of the enclosing loops, innermost last, each moved to be near zero."""
    data: tuple[str, ...] = ()
    depth: int = 0
    may_exit: bool = True
    is_uniform: bool = False
    """Whether to keep control flow uniform, so that invocations can meet here."""


def _add(a: Expr, b: Expr) -> Expr:
    return a if b == 0 else ("addi", a, b)


class _Generator:
    def __init__(self, random: Random, language: str, size: int) -> None:
        self.random, self.budget = random, size
        group_size = random.choice(GROUP_SIZES)
        lengths = {
            "local": random.choice([4, 8, 9, 16]),
            "tile": group_size * random.choice([1, 2, 8]),
        }
        self.program = m.Program(language, [], group_size, lengths)
        self.meeting = random.choice(["", "", "", "barrier", "barrier", "subgroup"])
        self.stores = self.chance(0.55)
        self.function = m.Function("")
        self.has_constants = self.chance(0.5)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def fresh(self, prefix: str, is_signed: bool | None = None) -> str:
        name = f"{prefix}{len(self.function.variables)}"
        self.function.variables[name] = self.chance(0.3) if is_signed is None else is_signed
        return name

    def affine(self, scope: _Scope) -> Expr:
        index: Expr = None
        for counter in reversed(scope.counters):
            if index is None or self.chance(0.6):
                factor = self.pick(*[1] * 14, 2, 3, 4, "stride", "stride", "n", "m", 2**31, 2**30)
                term = counter if factor == 1 else ("muli", counter, factor)
                term = ("shli", counter, self.pick(1, 2, 31)) if self.chance(0.05) else term
                term = ("muli", counter, scope.counters[0]) if self.chance(0.05) else term
                term = ("subi", self.pick("n", "m", 8, 64), term) if self.chance(0.12) else term
                if self.chance(0.05):
                    term = (self.pick("wideu", "wides"), counter, factor, self.pick(0, "offset"))
                index = term if index is None else _add(index, term)
        if index is None or self.chance(0.5):
            own = self.pick("lane", "id", "id", "group", "offset", ("muli", "id", "n"))
            if self.has_constants and self.chance(0.7):
                part: Expr = (self.pick("divui", "remui"), "lane", self.pick("stride", "n", 2))
                own = self.pick(
                    "lane", "lane", part, ("muli", part, "m"), ("subi", "lanes", "lane")
                )
            index = own if index is None else _add(own, index)
        return _add(index, self.pick(*[0] * 14, 1, 1, 2, 5, -1, "offset"))

    def confine(self, index: Expr, array: str) -> Expr:
        length = ("length", array)
        limit = self.pick(length, length, length, "n", 8)
        last = _add(limit, self.pick(-1, -1, -1, 0))
        return self.pick(
            ("minui", index, last),
            ("minsi", index, last),
            ("minsi", ("maxsi", index, 0), last),
            ("maxsi", ("minsi", index, last), 0),
            ("andi", index, last),
            ("andi", index, self.pick(3, 7, 8, 15, -2, -4, 2**17 - 1)),
            (self.pick("shli", "shrui"), self.pick(index, 1), ("andi", self.pick(index, "m"), 3)),
            ("remui", index, _add(limit, self.pick(0, 0, 0, 1))),
            ("remsi" if self.program.language == "mlir" else "remui", index, self.pick(4, 8, 9)),
            ("select", (self.pick("ult", "ult", "ule", "slt"), index, limit), index, 0),
            (self.pick("shrui", "shrsi"), index, self.pick(1, 2, 28, 29)),
            (self.pick("divui", "divsi"), index, self.pick(2, 3)),
            ("divui", index, "stride"),
            (self.pick("xori", "ori"), index, self.pick(1, 4, "offset")),
        )

    def index(self, scope: _Scope, array: str) -> Expr:
        index = self.affine(scope)
        if scope.data and self.chance(0.35):
            loaded = self.pick(*scope.data)
            index = self.pick(loaded, loaded, _add(loaded, index), ("muli", loaded, "stride"))
        if self.chance(0.7 if array in self.program.lengths and not self.has_constants else 0.25):
            index = _add(self.confine(index, array), self.pick(*[0] * 7, 1, "lane"))
        # Each invocation gets its own words, even where the product wraps.
        if array == "own" and self.program.group_size > 1:
            return _add(("muli", index, 2 * self.program.group_size), "id")
        return index

    def condition(self, scope: _Scope, is_uniform: bool) -> Expr:
        if self.chance(0.15):
            first = self.condition(scope, is_uniform)
            if self.chance(0.3):
                return ("not", first)
            return (self.pick("both", "either"), first, self.condition(scope, is_uniform))
        varying = [] if is_uniform else ["lane", "id", *scope.data, self.affine(scope)]
        left = self.pick("n", *scope.counters, *scope.counters, *varying)
        if self.chance(0.25):
            return (self.pick("eq", "ne"), ("andi", left, self.pick(1, 3)), 0)
        predicate = self.pick("eq", "ne", *(s + p for s in "us" for p in ("lt", "le", "gt", "ge")))
        return (predicate, left, self.pick(0, 1, 3, 6, "m", "offset", ("length", "one")))

    def mix(self, value: Expr) -> Statement:
        return m.Assign("total", _add(("muli", "total", 31), value))

    def access(self, scope: _Scope) -> tuple[list[Statement], _Scope]:
        is_store = self.stores and self.chance(0.4)
        shared = ["tile"] if self.meeting == "barrier" and not is_store else []
        arrays = ["sums", "own", "own"] if is_store else ["one"] * 4 + ["two"] * 3 + ["own"]
        # Only an array of fixed length can be proven from constants.
        array = self.pick(*arrays, *["local", *shared] * (6 if self.has_constants else 1))
        is_store |= array == "local" and self.chance(0.4)
        index = self.index(scope, array)
        body: list[Statement] = []
        for offset in self.pick(*[[0]] * 9, [0, 1], [1, 0], [2, 0, 1], [0, 0], [0, -1], [0, 2, 3]):
            if is_store:
                body.append(m.Store(array, _add(index, offset), _add("total", 1)))
            else:
                loaded = self.fresh("v")
                body += [m.Load(loaded, array, _add(index, offset)), self.mix(loaded)]
                scope = replace(scope, data=(*scope.data, loaded))
        if self.chance(0.7):
            return body, scope
        tested = _add(index, self.pick(0, 0, 0, 0, 1, 2, -1))
        limit = self.pick(*[("length", array)] * 5, ("length", "two"), "n")
        limit = _add(limit, self.pick(0, 0, 0, 0, -1, -2))
        guard: Expr = self.pick(
            ("ult", tested, limit),
            ("ugt", limit, tested),
            ("ule", tested, limit),
            ("slt", tested, limit),
            ("both", ("sge", tested, 0), ("slt", tested, limit)),
            ("either", ("ult", tested, limit), ("eq", "m", 3)),
        )
        if scope.may_exit and not scope.is_uniform and self.chance(0.4):
            return [m.Exit(self.exit_kind(scope), ("not", guard)), *body], scope
        return [m.If(body, guard)], scope

    def exit_kind(self, scope: _Scope) -> str:
        return self.pick("break", "break", "continue", "return") if scope.depth else "return"

    def counted_loop(self, scope: _Scope) -> list[Statement]:
        is_signed = self.chance(0.45)
        counter, sign = self.fresh("i", is_signed), "s" if is_signed else "u"
        varying = [] if scope.is_uniform else ["lane", "id", *scope.data[-1:]]
        low: Expr = self.pick(0, 0, 0, 0, 1, "offset", -2 * is_signed, *scope.counters, *varying)
        low = scope.counters[-1] if scope.counters and self.chance(0.2) else low
        high: Expr = self.pick("n", "n", "m", 3, 4, 8, _add("n", -1), *scope.counters, *varying)
        high = _add(low, high) if self.chance(0.2) else high
        high = ("length", self.pick("one", "two", "local")) if self.chance(0.1) else high
        near_zero: Expr = counter
        if self.chance(0.2):
            origin = self.pick("origin", "origin", 2**31 - 4, 2**32 - 4, 2**31 - 5, 2**32 - 5)
            low, high, near_zero = _add(origin, low), _add(origin, high), ("subi", counter, origin)
        step: Expr = self.pick(*[1] * 7, 2, 3, 4, "stride", "stride", "lanes")
        inner = replace(scope, counters=(*scope.counters, near_zero), depth=scope.depth + 1)
        if self.program.language == "mlir" and self.chance(0.35):
            step = (f"max{sign}i", step, 1) if step == "stride" else step
            body = self.block(replace(inner, may_exit=False))
            return [m.Range(body, counter, low, high, step, is_signed)]

        shape = self.pick(*["up"] * 6, "down", "down", "down", "double", "halve")
        first, bound = (low, high) if shape in ("up", "double") else (high, low)
        predicate = self.pick(
            *(("lt", "lt", "lt", "le") if shape in ("up", "double") else ("gt", "gt", "ge"))
        )
        predicate = "ne" if self.chance(0.15) else sign + predicate
        following = {
            "up": ("addi", counter, step),
            "down": self.pick(("subi", counter, step), ("addi", counter, ("subi", 0, step))),
            "double": ("shli", counter, 1),
            "halve": (f"shr{sign}i", counter, 1),
        }[shape]
        before = [m.Assign(counter, _add(first, int(shape == "double")))]
        steps = [m.Assign(counter, following)]
        if self.chance(0.25):
            follower = self.fresh("p")
            before.append(m.Assign(follower, self.pick(0, "offset", "n", *varying)))
            moved = (
                self.pick("addi", "addi", "subi"),
                follower,
                self.pick(1, 2, "stride", counter),
            )
            steps.insert(self.pick(0, 1), m.Assign(follower, moved))
            inner = replace(inner, counters=(*inner.counters, follower))
        body = self.block(inner)
        if self.chance(0.1):
            extra = m.If([replace(self.pick(*steps))], self.condition(inner, scope.is_uniform))
            body.insert(self.pick(0, len(body)), extra)
        test: Expr = (predicate, _add(counter, self.pick(*[0] * 9, 1)), bound)
        if self.chance(0.1):
            test = (
                self.pick("both", "both", "either"),
                test,
                self.condition(inner, scope.is_uniform),
            )
        loop = m.Loop(body, test, steps, tests_last=self.chance(0.3))
        # What the loop leaves in its counter is used afterwards too.
        after = [m.Load(self.fresh("v"), "two", near_zero)] if self.chance(0.1) else []
        return [*before, loop, self.mix(counter), *after]

    def search(self, scope: _Scope) -> list[Statement]:
        is_signed = self.chance(0.4)
        sign = "s" if is_signed else "u"
        low, high, middle = (self.fresh(name, is_signed) for name in ("low", "high", "middle"))
        probe, is_closed = self.fresh("v"), self.chance(0.3)
        halfway = self.pick(
            _add(low, (f"div{sign}i", ("subi", high, low), 2)),
            _add(low, (f"shr{sign}i", ("subi", high, low), 1)),
            (f"shr{sign}i", _add(low, high), 1),
            (f"div{sign}i", _add(_add(low, high), 1), 2),
        )
        lower = m.Assign(high, _add(middle, -1 if is_closed else self.pick(0, 0, 0, 0, -1, 1)))
        body = [
            m.Assign(middle, halfway),
            m.Load(probe, "one", _add(middle, self.pick(0, 0, 0, 1, -1, "offset"))),
            m.If([m.Assign(low, _add(middle, 1))], ("ult", probe, _add("id", "m")), [lower]),
        ]
        return [
            m.Assign(low, self.pick(0, 0, 0, "offset", "lane")),
            m.Assign(high, self.pick("n", "n", ("length", "one"), ("muli", "n", "m"))),
            m.Loop(body, (sign + ("le" if is_closed else "lt"), low, high), []),
            self.mix(low),
        ]

    def chase(self, scope: _Scope) -> list[Statement]:
        """A loop that only its data ends, so that a wrong load could keep it going."""
        node = self.fresh("v")
        inner = replace(scope, data=(node,), depth=scope.depth + 1, is_uniform=False)
        body = [*self.block(inner), m.Load(node, self.pick("one", "two"), node), self.mix(node)]
        return [m.Assign(node, self.affine(scope)), m.Loop(body, ("ugt", node, 1), [])]

    def scatter(self, scope: _Scope) -> list[Statement]:
        """A short loop that stores where its loads say, some from the memory that it writes."""
        counter, place, value = self.fresh("i"), self.fresh("v"), self.fresh("v")
        inner = replace(scope, counters=(*scope.counters, counter), depth=3, is_uniform=False)
        source = self.pick("one", "two", "two", "local")
        body: list[Statement] = [m.Load(place, source, self.index(inner, source))]
        inner = replace(inner, data=(place,))
        target = self.pick("own", "local")
        source = self.pick("one", "two", target)
        body.append(m.Load(value, source, self.index(inner, source)))
        body.append(m.Store(target, self.index(inner, target), _add(value, place)))
        if self.chance(0.4) and scope.may_exit:
            body.insert(self.pick(1, 3), m.Exit("break", self.condition(inner, False)))
        if self.chance(0.3):
            body.append(self.mix(self.pick(place, value)))
        step = m.Assign(counter, _add(counter, 1))
        return [m.Assign(counter, 0), m.Loop(body, ("ult", counter, self.pick(2, 4, 5)), [step])]

    def unrolled(self, scope: _Scope) -> list[Statement]:
        """A loop over the local array, whose count a specialization constant may give."""
        counter, value = self.fresh("i"), self.fresh("v")
        inner = replace(scope, counters=(*scope.counters, counter), depth=scope.depth + 1)
        body = [m.Load(value, "local", counter), self.mix(value), *self.block(inner)]
        body.append(m.Store("local", counter, "total"))
        test = (self.pick("ult", "ult", "slt", "ule"), counter, self.pick(("length", "local"), "n"))
        step = m.Assign(counter, _add(counter, self.pick(1, 1, 2)))
        loop = m.Loop(body, test, [step], is_unrolled=True)
        return [m.Assign(counter, self.pick(0, 0, 1)), loop, self.mix(counter)]

    def call(self, scope: _Scope) -> tuple[list[Statement], _Scope]:
        callee = self.pick(*self.program.functions, None)
        if callee is None:
            caller = self.function
            inner = _Scope(("y", "x"), is_uniform=scope.is_uniform and self.chance(0.5))
            callee = self.define(f"helper{self.budget}", inner, self.chance(0.4))
            self.function = caller
        result = self.fresh("v")
        arguments = [
            self.pick(self.affine(scope), *scope.counters),
            self.pick("m", *scope.counters),
        ]
        body = [m.Call(result, callee, arguments), self.mix(result)]
        return body, replace(scope, data=(*scope.data, result))

    def meet(self, scope: _Scope) -> list[Statement]:
        if self.meeting == "subgroup":
            result = self.fresh("v", False)
            return [m.SubgroupAdd(result, _add("lane", 1)), self.mix(result)]
        if self.chance(0.5):
            return [m.Barrier()]
        row = self.pick(0, *scope.counters)
        index = _add(("muli", self.pick(row, ("andi", row, 1)), "lanes"), "lane")
        return [m.Barrier(), m.Store("tile", index, "total"), m.Barrier()]

    def fill_tile(self) -> list[Statement]:
        if not self.has_constants:
            rows = range(0, self.program.lengths["tile"], self.program.group_size)
            return [m.Store("tile", _add("lane", row), "id") for row in rows]
        at = self.fresh("i", False)
        fill = m.Store("tile", at, "id", is_setup=True)
        steps = [m.Assign(at, _add(at, "lanes"))]
        return [m.Assign(at, "lane"), m.Loop([fill], ("ult", at, ("length", "tile")), steps)]

    def loop(self, scope: _Scope) -> list[Statement]:
        if self.chance(0.15):
            scope = replace(scope, is_uniform=False)
        others = [self.search, self.chase, self.scatter, *[self.unrolled] * 2 * self.has_constants]
        return self.pick(*[self.counted_loop] * 8, *others)(scope)

    def block(self, scope: _Scope) -> list[Statement]:
        body: list[Statement] = []
        for _ in range(self.pick(1, 2, 2, 3, 4) if self.budget > 0 else 1):
            self.budget -= 1
            kinds = ["loop"] * 3 * (scope.depth < 3) + ["if", "exit", "call", "assert"]
            kind = self.pick(*["access"] * 7, *(kinds if self.budget > 0 else []))
            if kind == "loop":
                body += self.loop(scope)
            elif kind == "if":
                inner = replace(scope, is_uniform=scope.is_uniform and self.chance(0.5))
                otherwise = self.block(inner) if self.chance(0.3) else []
                body.append(
                    m.If(self.block(inner), self.condition(scope, inner.is_uniform), otherwise)
                )
            elif kind == "exit" and scope.may_exit:
                body.append(m.Exit(self.exit_kind(scope), self.condition(scope, scope.is_uniform)))
            elif kind == "assert":
                value = self.index(scope, "one")
                predicate = self.pick("ult", "ule", "slt", "sle", "ne")
                body.append(
                    m.Assert((predicate, value, self.pick(("length", "one"), 20, 40)), value)
                )
            else:
                added, scope = self.call(scope) if kind == "call" else self.access(scope)
                body += added
        if scope.is_uniform and self.chance(0.7):
            body = self.pick(body + self.meet(scope), self.meet(scope) + body)
        return body

    def define(self, name: str, scope: _Scope, has_loop: bool) -> m.Function:
        function = self.function = m.Function(name, [], {"total": False}, self.chance(0.3))
        if self.chance(0.25) and not scope.is_uniform:
            function.body.append(m.Exit("return", ("uge", self.pick("id", "m"), "n")))
        if self.chance(0.3) or not has_loop:
            added, scope = self.access(scope)
            function.body += added
        if has_loop:
            function.body += self.loop(scope)
        if self.chance(0.3):
            function.body += self.block(scope)
        self.program.functions.append(function)
        return function


def generate(seed: int, language: str, size: int) -> m.Program:
    generator = _Generator(Random(f"{language}{seed}"), language, size)
    program = generator.program
    entry = generator.define("main", _Scope(is_uniform=bool(generator.meeting)), has_loop=True)
    entry.body.append(m.Store("result", "id", _add("total", 1)))
    if generator.meeting == "barrier":
        entry.body[:0] = [*generator.fill_tile(), m.Barrier()]
    if generator.has_constants:
        choose_constants(program, generator.random)
    return program
