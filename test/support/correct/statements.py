"""Draws the statements that an invocation can run alone: assignments, branches and loops.

Every function has a variable `acc`, into which it hashes what it computes.
"""

from collections.abc import Callable
from dataclasses import replace

from .expressions import Expressions, combine, under
from .interface import COUNTERS, Interface
from .model import SUBGROUP_OPS, Cells, Level, Scope, Value

Lines = list[str]
Form = tuple[float, Callable[[], Lines | None]]

DEEPEST = 4
MOST_LOOPS = 3
MOST_TRIPS = 5


def braced(head: str, body: Lines, tail: str = "") -> Lines:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in body), f"}} {tail}".rstrip()]


def hashed(value: Value | str) -> str:
    return f"acc = acc * 31u + {value};"


class Statements(Expressions):
    def __init__(self, interface: Interface) -> None:
        super().__init__(interface)
        self.budget = 0
        """How many more statements to write, roughly."""
        self._names = 0

    def name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def level(self, scope: Scope) -> Level:
        """A level for something in the scope, by preference the one that allows the most."""
        return Level(max(scope.control, self.random.choices(list(Level), [6, 1, 2])[0]))

    def forms(self, scope: Scope) -> list[Form]:
        nests = self.budget > 0 and scope.depth < DEEPEST
        return [
            (3, lambda: [hashed(self.number(scope))]),
            (2, lambda: self._assign(scope)),
            (3, lambda: self._store(scope)),
            (1, lambda: self._atomic(scope)),
            (2, lambda: self._call(scope)),
            (0.5, lambda: self._jump(scope)),
            (3, lambda: self._branch(scope)),
            (5 if scope.loops else 1, lambda: self._guarded_access(scope)),
            (0.5 * nests, lambda: self._switch(scope)),
            (nests * (2 if scope.loops else 10), lambda: self.loop(scope)),
        ]

    def block(self, scope: Scope, count: int = 0) -> Lines:
        """Declarations, guards that leave early, and `count` other statements or a few."""
        scope = replace(scope, depth=scope.depth + 1)
        count = count or (self.random.randint(1, 3) if self.budget > 0 else 1)
        lines: Lines = []
        ending: Lines = []
        for _ in range(count):
            self.budget -= 1
            if self.chance(0.25):
                scope = self._declare(scope, lines, ending)
            if self.chance(0.1):
                scope = self._leave_unless(scope, lines)
            lines += self.pick(self.forms(scope))
            if self.budget < 0:
                break
        return lines + ending

    def _declare(self, scope: Scope, lines: Lines, ending: Lines) -> Scope:
        name, level = self.name("v"), self.level(scope)
        kind = self.random.choice(["value", "value", "variable", "variable", "array"])
        if kind == "value":
            value = self.below(scope, Level.INVOCATION, self.random.choice([4, 16, 1000]), 2)
            lines.append(f"uint {name} = {value};")
            return replace(scope, values=(*scope.values, replace(value, text=name)))
        if kind == "variable":
            lines.append(f"uint {name} = {self.number(scope, level)};")
            ending.append(hashed(name))
            return replace(scope, variables=(*scope.variables, Value(name, level)))
        width = self.random.randint(2, 4)
        type_name = self.random.choice([f"uint[{width}]", f"uvec{width}"])
        parts = ", ".join(self.known(scope, Level.INVOCATION).text for _ in range(width))
        lines.append(f"{type_name} {name} = {type_name}({parts});")
        ending.append(hashed(" + ".join(f"{name}[{index}]" for index in range(width))))
        return replace(scope, cells=(*scope.cells, Cells(name, width)))

    def _exit(self, scope: Scope) -> tuple[str, Level] | None:
        jumps = [(jump, level) for jump, level in scope.jumps if scope.control <= level]
        return self.random.choice(jumps) if jumps else None

    def _leave_unless(self, scope: Scope, lines: Lines) -> Scope:
        if not (jump := self._exit(scope)):
            return scope
        condition, rest = self.guard(scope, jump[1])
        lines.append(f"if (!{condition}) {{ {jump[0]} }}")
        return rest

    def _jump(self, scope: Scope) -> Lines | None:
        if not (jump := self._exit(scope)):
            return None
        condition, inner = self.guard(scope, jump[1])
        return braced(f"if ({condition})", [*self.block(inner, 1), jump[0]])

    def _assign(self, scope: Scope) -> Lines | None:
        variables = [variable for variable in scope.variables if scope.control <= variable.level]
        if not variables:
            return None
        variable = self.random.choice(variables)
        operator = self.random.choice(["=", "+=", "^="])
        return [f"{variable} {operator} {self.number(scope, variable.level)};"]

    def _store(self, scope: Scope) -> Lines | None:
        if not (cells := self.cells(scope, writes=True)):
            return None
        operator = self.random.choice(["=", "=", "+="])
        value = "acc" if self.chance(0.2) else self.number(scope)
        return [f"{self.own_cell(scope, cells)} {operator} {value};"]

    def _atomic(self, scope: Scope) -> Lines | None:
        if "atomics" not in self.interface.allowed:
            return None
        self.features.add("atomics")
        counter = self.random.randrange(len(COUNTERS))
        cells = self.cells(scope, writes=True) if self.chance(0.4) else None
        if cells and cells.owner:
            return [
                hashed(f"{COUNTERS[counter]}({self.own_cell(scope, cells)}, {self.number(scope)})")
            ]
        return [f"{COUNTERS[counter]}(counters[{counter}], {self.number(scope)});"]

    def _call(self, scope: Scope) -> Lines | None:
        returns = self.chance(0.5)
        if not (call := self.call(scope, returns)):
            return None
        return [hashed(call) if returns else f"{call};"]

    def _branch(self, scope: Scope) -> Lines | None:
        if scope.depth > DEEPEST:
            return None
        level = self.level(scope) if self.chance(0.4) else Level.INVOCATION
        condition, inner = self.guard(scope, level)
        guarded = self.block(inner)
        if self.budget <= 0 or self.chance(0.75):
            return braced(f"if ({condition})", guarded)
        other = self.block(under(scope, condition), 1)
        if self.chance(0.5):
            return braced(f"if ({condition})", guarded) + braced("else", other)
        return braced(f"if (!{condition})", other) + braced("else", guarded)

    def _guarded_access(self, scope: Scope) -> Lines | None:
        """An access that would be out of bounds or unbound, but for its guard."""
        condition, inner = self.guard(scope, Level.INVOCATION, 0)
        if inner.elements != scope.elements:
            return [f"if ({condition}) {hashed(inner.elements[-1])}"]
        gated = tuple(cells for cells in scope.cells if not scope.passes(cells.gate))
        store = self._store(replace(inner, cells=gated))
        return braced(f"if ({condition})", store or [hashed(self.read(inner, Level.INVOCATION, 0))])

    def _switch(self, scope: Scope) -> Lines:
        selector = self.below(scope, self.level(scope), 4)
        inner = replace(
            under(scope, selector), jumps=tuple(j for j in scope.jumps if j[0] != "break;")
        )
        if selector.level == Level.INVOCATION:
            # Even maximal reconvergence leaves it open who runs a case together.
            inner = replace(inner, banned=inner.banned | {SUBGROUP_OPS})
        lines = []
        for label in [*(f"case {n}u:" for n in self.random.sample(range(4), 2)), "default:"]:
            lines += braced(label, self.block(inner, 1), "break;" if self.chance(0.7) else "")
        return braced(f"switch ({selector})", lines)

    def loop_body(self, scope: Scope, level: Level, *values: Value) -> Lines:
        """The body of a loop in which groups of `level` stay together."""
        returns = (jump for jump in scope.jumps if "return" in jump[0])
        jumps = (*returns, ("break;", level), ("continue;", level))
        inner = replace(
            scope,
            control=level,
            values=(*scope.values, *values),
            jumps=jumps,
            loops=scope.loops + 1,
        )
        return self.block(inner, self.random.randint(2, 4) if self.budget > 0 else 1)

    def loop(self, scope: Scope) -> Lines | None:
        if scope.loops >= MOST_LOOPS:
            return None
        level, i = self.level(scope), self.name("i")
        return self.pick(
            [
                (8, lambda: self._counted_loop(scope, level, i)),
                (1, lambda: self._strided_loop(scope, level, i)),
                (1, lambda: self._gated_loop(scope, level, i)),
            ]
        )

    def _counted_loop(self, scope: Scope, level: Level, i: str) -> Lines:
        # All but the first test of the bound run under the loop's own control.
        bound = self.below(replace(scope, control=level), level, MOST_TRIPS + 1)
        if bound.top == 0:
            bound = self.random.choice([v for v in self.interface.values if v.text[0] == "n"])
        counter = Value(i, level, bound.top - 1)
        form = self.random.choice(["up", "up", "up", "signed", "down", "while", "do"])
        if form == "signed":
            counter = replace(counter, text=f"uint({i})")
        body = self.loop_body(scope, level, counter)
        # A loop that the driver unrolls takes it that much longer to compile.
        hint = self.random.choices(["", "[[unroll]] ", "[[dont_unroll]] "], [4, 1, 5])[0]
        if form == "up":
            step = self.random.choice([f"{i}++", f"{i}++", f"{i} += 2u"])
            return braced(f"{hint}for (uint {i} = 0u; {i} < {bound}; {step})", body)
        if form == "signed":
            return braced(f"{hint}for (int {i} = int({bound}) - 1; {i} >= 0; {i}--)", body)
        if form == "down":
            return braced(f"{hint}for (uint {i} = {bound}; {i}-- > 0u;)", body)
        start, advance = f"uint {i}_next = 0u;", f"uint {i} = {i}_next++;"
        if form == "while":
            return [
                start,
                *braced("while (true)", [f"if ({i}_next >= {bound}) break;", advance, *body]),
            ]
        return [start, *braced("do", [advance, *body], f"while ({i}_next < {bound});")]

    def _strided_loop(self, scope: Scope, level: Level, i: str) -> Lines | None:
        table = self.table(scope)
        if table.least == 1:
            return None
        start = self.known(scope, level, 1000)
        element = Value(table.element.format(i), level, table.top)
        inner = replace(scope, elements=(*scope.elements, element))
        body = self.loop_body(inner, level, combine(i, element, top=2000))
        step = max(2, table.least // 3)
        return braced(f"for (uint {i} = {start}; {i} < {table.length}; {i} += {step}u)", body)

    def _gated_loop(self, scope: Scope, level: Level, i: str) -> Lines | None:
        gates = [(gate, gate.count) for gate in self.interface.gates if gate.count]
        if not gates:
            return None
        gate, count = self.random.choice(gates)
        inner = replace(scope, gates=scope.gates | {gate})
        body = self.loop_body(inner, level, Value(i, level, count.top - 1))
        return braced(f"for (uint {i} = 0u; {i} < {count}; {i}++)", body)
