"""Draws expressions that are defined for every input, and no less uniform than is asked."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from .interface import Interface
from .model import (
    MASK,
    SUBGROUP_OPS,
    SUBGROUP_SIZE,
    Cells,
    Function,
    Level,
    Scope,
    Table,
    Value,
    constant,
)

T = TypeVar("T")


def combine(text: str, *operands: Value, top: int = MASK) -> Value:
    return Value(text, max(operand.level for operand in operands), min(top, MASK))


def under(scope: Scope, condition: Value) -> Scope:
    return replace(scope, control=max(scope.control, condition.level))


class Expressions:
    """A method that may return None does so where the scope does not allow its form."""

    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.random = interface.random
        self.functions: list[Function] = []
        self.effects: set[str] = set()
        """Those of the function that is being written."""
        self.features: set[str] = set()
        self.reads_left = 0
        """Past these, expressions avoid memory: a driver's time grows faster than our checks do."""
        self.calls_left = 2
        """A driver inlines every call, so each costs its function's time to compile."""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, forms: list[tuple[float, Callable[[], T | None]]]) -> T:
        """The result of a form that is possible, drawn by weight."""
        weights = [weight for weight, _ in forms]
        while True:
            (index,) = self.random.choices(range(len(forms)), weights)
            if (result := forms[index][1]()) is not None:
                return result
            weights[index] = 0

    def known(self, scope: Scope, level: Level, top: int = MASK) -> Value:
        """One of the scope's values, by preference a recent one, or a constant."""
        values = [value for value in scope.values if value.level <= level and value.top <= top]
        if not values or self.chance(0.15):
            return constant(self.random.randint(0, min(top, 5)))
        return self.random.choice(values[-2:] if self.chance(0.4) else values)

    def affine(self, scope: Scope, level: Level, top: int = MASK) -> Value:
        """A sum of products of the scope's values: what the compiler can reason about."""
        terms: list[Value] = []
        for _ in range(self.random.choice([1, 2, 2, 3])):
            term = self.known(scope, level, top)
            if terms and term.top == 0:
                break
            factor = self.known(scope, Level.WORKGROUP, top // max(term.top, 1))
            if term.top and factor.top and self.chance(0.35):
                term = combine(f"{term} * {factor}", term, top=term.top * factor.top)
            terms.append(term)
            top -= term.top
        text = " + ".join(map(str, terms))
        return combine(f"({text})" if " " in text else text, *terms, top=sum(t.top for t in terms))

    def below(self, scope: Scope, level: Level, count: int, depth: int = 1) -> Value:
        if count == 1 or depth <= 0 or self.chance(0.65):
            return self.affine(scope, level, count - 1)
        value = (
            self.read(scope, level, depth - 1) if self.reads_left > 0 and self.chance(0.5) else None
        )
        value = value or self.number(scope, level, depth - 1)
        if value.top < count:
            return value
        mask = (1 << count.bit_length() - 1) - 1
        forms = [f"({value} % {count}u)", f"min({value}, {count - 1}u)", f"({value} & {mask}u)"]
        return combine(self.random.choice(forms), value, top=count - 1)

    def number(self, scope: Scope, level: Level = Level.INVOCATION, depth: int = 2) -> Value:
        deeper, reads = depth > 0, self.reads_left > 0
        return self.pick(
            [
                (1, lambda: self.known(scope, level)),
                (2, lambda: self._among(scope.variables, level)),
                (1 + 3 * reads, lambda: self._among(scope.elements, level)),
                (3 * reads, lambda: self.read(scope, level, depth - 1)),
                (1.5 * reads, lambda: self._read_cell(scope, level, depth - 1)),
                (8, lambda: self._read_published(scope, level, depth - 1)),
                (3 * deeper, lambda: self._arithmetic(scope, level, depth - 1)),
                (1.5 * deeper, lambda: self._select(scope, level, depth - 1)),
                (2 * deeper, lambda: self._subgroup_op(scope, level, depth - 1)),
                (2 * deeper, lambda: self._call_for_value(scope, level)),
            ]
        )

    def _among(self, values: tuple[Value, ...], level: Level) -> Value | None:
        allowed = [value for value in values if value.level <= level]
        return self.random.choice(allowed) if allowed else None

    def table(self, scope: Scope) -> Table:
        tables = [table for table in self.interface.tables if scope.passes(table.gate)]
        return self.random.choices(tables, [4 if t.gate else 1 for t in tables])[0]

    def read(self, scope: Scope, level: Level, depth: int) -> Value:
        table = self.table(scope)
        self.reads_left -= 1
        # An access to a uniform block names its index twice, so that must have no effect.
        is_named_once = table.element.count("{0}") == 1
        index = self.below(scope, level, table.least, (depth + 1) * is_named_once)
        return combine(table.element.format(index), index, top=table.top)

    def cells(self, scope: Scope, writes: bool) -> Cells | None:
        allowed = [
            cells
            for cells in scope.cells
            if scope.passes(cells.gate) and not (writes and cells.name in scope.banned)
        ]
        if not allowed:
            return None
        cells = self.random.choices(allowed, [4 if c.gate else 1 for c in allowed])[0]
        if writes:
            self.effects.add(cells.name)
        return cells

    def own_cell(self, scope: Scope, cells: Cells, depth: int = 1) -> str:
        return (
            f"{cells.name}[{cells.index(self.below(scope, Level.INVOCATION, cells.width, depth))}]"
        )

    def _read_cell(self, scope: Scope, level: Level, depth: int) -> Value | None:
        if level < Level.INVOCATION or not (cells := self.cells(scope, writes=False)):
            return None
        self.reads_left -= 1
        return Value(self.own_cell(scope, cells, depth), Level.INVOCATION)

    def _read_published(self, scope: Scope, level: Level, depth: int) -> Value | None:
        published = [(cells, group) for cells, group in scope.published if group <= level]
        if not published:
            return None
        cells, group = self.random.choice(published)
        size = self.interface.size if group == Level.WORKGROUP else SUBGROUP_SIZE
        other = self.below(scope, level, size, depth)
        cell = self.below(scope, level, cells.width, depth)
        index = cells.index(cell, f"({cells.owner} / {size}u * {size}u + {other})")
        return Value(f"{cells.name}[{index}]", max(group, other.level, cell.level))

    def _arithmetic(self, scope: Scope, level: Level, depth: int) -> Value:
        left, right = self.number(scope, level, depth), self.number(scope, level, depth)
        form, top = self.random.choice(
            [
                ("({} + {})", left.top + right.top),
                ("({} - {})", MASK),
                ("({} * {})", left.top * right.top),
                ("({} ^ {})", left.top + right.top),
                ("({} / ({} | 1u))", left.top),
                ("({} % max({}, 1u))", left.top),
                ("({} >> ({} & 31u))", left.top),
                ("min({}, {})", min(left.top, right.top)),
                ("uint(max(int({}), int({})))", MASK),
                ("uint(float({} & 255u) * 0.5 + float({} & 255u))", 383),
            ]
        )
        return combine(form.format(left, right), left, right, top=top)

    def _select(self, scope: Scope, level: Level, depth: int) -> Value:
        condition, inner = self.guard(scope, level, depth)
        yes, no = self.number(inner, level, depth), self.number(under(scope, condition), level, 0)
        return combine(
            f"({condition} ? {yes} : {no})", condition, yes, no, top=max(yes.top, no.top)
        )

    def _subgroup_op(self, scope: Scope, level: Level, depth: int) -> Value | None:
        allowed = self.interface.allowed
        is_whole = scope.control <= Level.SUBGROUP
        if (
            "subgroups" not in allowed
            or SUBGROUP_OPS in scope.banned
            or not (is_whole or "reconverges" in allowed)
            or level < max(scope.control, Level.SUBGROUP)
        ):
            return None
        self.effects.add(SUBGROUP_OPS)
        self.features.update(["subgroup ops in loops"] * (scope.loops > 0))
        shared = [
            "subgroupAdd({})",
            "subgroupMax({})",
            "subgroupXor({})",
            "subgroupBroadcastFirst({})",
        ]
        shared += ["subgroupBallot({} % 2u == 0u).x", "uint(subgroupAny({} % 4u == 0u))"]
        varied = ["subgroupInclusiveAdd({})", "subgroupExclusiveAdd({})"]
        if is_whole:
            lane = self.affine(scope, Level.INVOCATION, SUBGROUP_SIZE - 1)
            varied += [f"subgroupShuffle({{}}, {lane})", "subgroupShuffleXor({}, 3u)"]
            varied += ["subgroupClusteredAdd({}, 4u)"]
        form = self.random.choice(shared + varied * (level == Level.INVOCATION))
        text = form.format(self.number(scope, Level.INVOCATION, depth))
        return Value(text, Level.SUBGROUP if is_whole and form in shared else Level.INVOCATION)

    def call(self, scope: Scope, returns: bool) -> str | None:
        functions = [
            function
            for function in self.functions
            if function.returns == returns
            and scope.control <= function.control
            and function.gates <= scope.gates
            and not function.effects & scope.banned
        ]
        if not functions or self.calls_left == 0:
            return None
        function = self.random.choice(functions)
        self.calls_left -= 1
        self.effects |= function.effects
        self.features.add("calls")
        arguments = [self.below(scope, p.level, p.top + 1, 0).text for p in function.parameters]
        return f"{function.name}({', '.join(['acc'] * (not returns) + arguments)})"

    def _call_for_value(self, scope: Scope, level: Level) -> Value | None:
        text = self.call(scope, returns=True) if level == Level.INVOCATION else None
        return Value(text, Level.INVOCATION) if text else None

    def guard(self, scope: Scope, level: Level, depth: int = 1) -> tuple[Value, Scope]:
        """A condition, and the scope of the code that runs only if it holds."""
        condition, inner = self.pick(
            [
                (2, lambda: self._compare(scope, level, depth)),
                (2, lambda: self._narrow(scope, level)),
                (2, lambda: self._test_index(scope, level)),
                (4, lambda: self._open_gate(scope, level)),
            ]
        )
        inner = under(inner, condition)
        if depth > 0 and self.chance(0.15):
            second, inner = self.guard(inner, level, depth - 1)
            condition = combine(f"({condition} && {second})", condition, second)
        return condition, inner

    def _compare(self, scope: Scope, level: Level, depth: int) -> tuple[Value, Scope]:
        left, right = self.number(scope, level, depth), self.known(scope, level)
        form = self.random.choice(["({} % 4u < {})", "({} % 3u != {})", "({} >= {})", "({} == {})"])
        return combine(form.format(left, right), left, right), scope

    def _narrow(self, scope: Scope, level: Level) -> tuple[Value, Scope] | None:
        """Keeps a value so small that an index made from it fits a table."""
        values = [value for value in scope.values if value.level <= level and value.top > 0]
        table = self.table(scope)
        if not values or table.least == 1:
            return None
        value = self.random.choices(values, [min(value.top, 16) for value in values])[0]
        top = self.random.randrange(min(value.top, table.least))
        step = self.random.randint(1, (table.least - 1) // max(top, 1))
        offset = self.affine(scope, level, table.least - 1 - top * step)
        index = combine(f"({value} * {step}u + {offset})", value, offset)
        element = combine(table.element.format(index), index, top=table.top)
        narrowed = (*(other for other in scope.values if other != value), replace(value, top=top))
        test = self.random.choice([f"({value} < {top + 1}u)", f"({top}u >= {value})"])
        inner = replace(scope, values=narrowed, elements=(*scope.elements, element))
        return combine(test, value), inner

    def _test_index(self, scope: Scope, level: Level) -> tuple[Value, Scope] | None:
        table = self.table(scope)
        if table.least == 1:
            return None
        # glslang refuses a constant index that is out of bounds, guarded or not.
        start = self.random.choice([value for value in scope.values if value.level <= level])
        step = self.affine(scope, level)
        index = combine(f"({start} + {step})", start, step)
        test = f"({index} < {table.length})"
        if self.chance(0.3):
            offset = self.known(scope, level)
            index = combine(f"({index} - {offset})", index, offset)
            signed = f"(int({index}) >= 0 && int({index}) < int({table.length}))"
            test = self.random.choice([f"({index} < {table.length})", signed])
        element = combine(table.element.format(index), index, top=table.top)
        return combine(test, index), replace(scope, elements=(*scope.elements, element))

    def _open_gate(self, scope: Scope, level: Level) -> tuple[Value, Scope] | None:
        gates = [
            gate
            for gate in self.interface.gates
            if gate not in scope.gates and gate.condition.level <= level
        ]
        if not gates:
            return None
        gate = self.random.choice(gates)
        return gate.condition, replace(scope, gates=scope.gates | {gate})
