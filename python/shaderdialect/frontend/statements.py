"""Translates the body of a function, and the helpers that it calls."""

import ast
import itertools
import typing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from .. import library, randomness
from ..datatypes import BOOL, INT, BufferType, ScalarType, data_type
from ..errors import CompileError
from . import operators, parts, scalars, sharing
from .builder import Lines, find_warnings, quote, render, spell
from .expressions import SYMBOLS, Expressions, unsupported
from .merges import Edge, Names, Slot, join, join_all, merge, merge_values, runtime_type
from .messages import Message
from .parts import is_swizzle
from .sharing import Link, Shared
from .source import Located, Source
from .unit import Instance, Unit
from .values import (
    NONE,
    Array,
    Const,
    Number,
    Pointer,
    Record,
    Refusal,
    Scalar,
    Tuple,
    TupleType,
    Type,
    Unusable,
    Value,
    as_number,
    assemble,
    bounds,
    describe,
    fits,
    leaf_types,
    leaves,
    number_type,
    rows,
    type_of,
)


def declared_type(annotation: Any) -> Type | BufferType | None:
    """None if the annotation leaves the type open."""
    if annotation is Any:
        return None
    if annotation is None or annotation is NoReturn:
        return NONE
    if isinstance(annotation, BufferType):
        return annotation
    try:
        if typing.get_origin(annotation) is tuple:
            return TupleType(tuple(map(data_type, typing.get_args(annotation))))
        return data_type(annotation)
    except TypeError as error:
        raise Refusal(str(error)) from None


@dataclass
class Target:
    """Where `break`, `continue` or `return` goes."""

    label: str
    edges: list[Edge] = field(default_factory=list)
    is_jumped_to: bool = False


class Function(Expressions):
    def __init__(self, unit: Unit, source: Source) -> None:
        super().__init__(unit, source)
        self._loops: list[tuple[Target, Target]] = []
        self._exit = Target(self.b.fresh())
        self._results: list[tuple[Lines, Value]] = []
        self._result_type: Type | BufferType | None = None
        #: What each loop was found to carry, so that nested loops are not solved over and over.
        self._carried: dict[ast.stmt, dict[str, Type]] = {}
        self._shared: Shared = {}
        #: Likewise, what was found to be shared at the head of each loop.
        self._shared_in: dict[ast.stmt, Shared] = {}
        self._result_depths: list[int] = []

    @contextmanager
    def locating(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise self.source.error(self.b.node, str(refusal)) from None

    def parameters(self) -> list[ast.arg]:
        given = self.source.tree.args
        if extra := given.vararg or given.kwarg:
            raise self.source.error(extra, "a kernel or helper has a fixed list of parameters")
        return [*given.posonlyargs, *given.args, *given.kwonlyargs]

    def annotation(self, name: str, node: Located) -> Type | BufferType | None:
        self.b.node = node
        return declared_type(self.source.annotation(name, node))

    def translate_body(self) -> Value:
        """Returns the function's result, which is Unusable if it never returns."""
        tree = self.source.tree
        self._result_type = self.annotation("return", tree)
        self._shared = dict.fromkeys(self.names, 0)
        with self._block(self._exit):
            self._statements(tree.body)
            if self.is_reachable:
                if self._result_type not in (None, NONE):
                    raise Refusal(f"'{tree.name}' can reach its end without returning a value")
                self._results.append((self.b.hole(), NONE))
        if not self._results:
            return Unusable("never returns")
        result = merge_values(self.b, self._results)
        if isinstance(result, Unusable):
            raise Refusal(f"the result of '{tree.name}' {result.reason}")
        return result

    def text(self, header: str) -> str:
        self.b.node = self.source.tree
        end = f"}} loc({quote(self.source.name)}({self.b.place}))"
        return "\n".join(render([header + " {", self.b.prologue, self.b.lines, end]))

    def _coerce(self, value: Value, to: Type | BufferType | None) -> Value:
        if isinstance(to, BufferType):
            if isinstance(value, Array) and value.rank == to.rank:
                variable = value.variable
                if to == (variable.image or BufferType(variable.element, value.rank)):
                    return value
            raise Refusal(f"expected {to}, not {describe(value)}")
        return value if to is None else operators.convert(self.b, value, to)

    def call_helper(self, helper: Source, arguments: dict[str, Value]) -> Value:
        unit, b = self.unit, self.b
        if helper in unit.active:
            cycle = [each.name for each in (*unit.active[unit.active.index(helper) :], helper)]
            raise Refusal(f"a kernel cannot recurse: {' calls '.join(cycle)}")
        # A mistake or a warning in one of the package's own helpers belongs to the user's call.
        is_ours = helper.function.__module__ in (library.__name__, randomness.__name__)
        try:
            callee = Function(unit, helper)
            with callee.locating():
                declared = {p.arg: callee.annotation(p.arg, p) for p in callee.parameters()}
            passed = {name: self._coerce(arguments[name], to) for name, to in declared.items()}
            types = TupleType(tuple(map(type_of, passed.values())))
            if isinstance(problem := join(types, types), Unusable):
                raise Refusal(f"an argument {problem.reason}")
            if (helper, types) not in unit.instances:
                unit.active.append(helper)
                unit.instances[helper, types] = callee._instantiate(list(passed), types)
                unit.active.pop()
        except CompileError as error:
            if is_ours:
                given_types = ", ".join(map(describe, arguments.values()))
                raise Refusal(
                    f"cannot take {helper.name}({given_types}): {error.message}"
                ) from None
            error.add_note(f"called from {self.source.name} at {self.source.file}:{b.node.lineno}")
            raise
        symbol, result, shared_depth, warnings = unit.instances[helper, types]
        for warning in warnings:
            if is_ours:
                b.warn(warning.message)
            else:
                b.pass_on(warning)
        self.result_depths[b.node] = shared_depth
        given, returned = leaves(Tuple(tuple(passed.values()))), leaf_types(result)
        refs = [b.fresh() for _ in returned]
        inputs, outputs = ", ".join(spell(e.type) for e in given), ", ".join(map(spell, returned))
        call = f"func.call @{symbol}({', '.join(e.ref for e in given)}) : ({inputs}) -> ({outputs})"
        b.emit(f"{', '.join(refs)} = {call}" if refs else call)
        if isinstance(result, Unusable):
            self.is_reachable = False
            # The expression around the call still needs an operand.
            to = callee.annotation("return", helper.tree) or NONE
            if isinstance(to, BufferType):
                return NONE
            return assemble(to, (b.constant(0, leaf) for leaf in leaf_types(to)))
        return assemble(result, map(Scalar, returned, refs))

    def _instantiate(self, names: list[str], types: TupleType) -> Instance:
        incoming = [Scalar(leaf, self.b.fresh()) for leaf in leaf_types(types)]
        self.names = dict(zip(names, rows(assemble(types, iter(incoming))), strict=True))
        with self.locating():
            result = self.translate_body()
            if self._holds(result, Array):
                raise Refusal("a helper cannot return an array")
        outgoing = leaves(result)
        spelled = ", ".join(spell(each.type) for each in outgoing)
        self.b.emit(
            "return" + f" {', '.join(e.ref for e in outgoing)} : {spelled}" * bool(outgoing)
        )
        symbol = f"f{len(self.unit.functions)}"
        inputs = ", ".join(f"{each.ref}: {spell(each.type)}" for each in incoming)
        self.unit.functions.append(
            self.text(f"func.func private @{symbol}({inputs}) -> ({spelled})")
        )
        depth = min(self._result_depths, default=None)
        return Instance(symbol, type_of(result), depth, find_warnings(self.b.lines))

    @staticmethod
    def _holds(value: Value, *classes: type) -> bool:
        if isinstance(value, Tuple):
            return any(Function._holds(item, *classes) for item in value.items)
        return isinstance(value, classes)

    def _statements(self, nodes: list[ast.stmt]) -> None:
        outer = self.b.node
        for node in itertools.takewhile(lambda _: self.is_reachable, nodes):
            self.b.node = node
            self._statement(node)
        self.b.node = outer

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass():
                pass
            case ast.Expr(expression):
                self.value(expression)
            case ast.Assign(targets, source):
                value = self.value(source)
                links = self._links(source) + [sharing.OUTSIDE] * (len(targets) > 1)
                for target in targets:
                    self._assign(target, value, links)
            case ast.AnnAssign(target, annotation, source) if source:
                if not isinstance(named := self.value(annotation), Const):
                    raise Refusal(f"{describe(named)} is not a type")
                value = self._coerce(self.value(source), declared_type(named.value))
                self._assign(target, value, self._links(source))
            case ast.AnnAssign():
                raise Refusal("a declaration needs a value in a kernel")
            case ast.AugAssign(target, op, source):
                read, write = self._place(target)
                write(operators.binary(self.b, SYMBOLS[type(op)], read(), self.value(source)), ())
            case ast.If():
                self._if(node)
            case ast.While(test):
                self._loop(node, lambda: self.condition(test), lambda: None)
            case ast.For():
                self._for(node)
            case ast.Break() | ast.Continue():
                self._jump(self._loops[-1][isinstance(node, ast.Continue)])
            case ast.Return(source):
                value = self.value(source) if source else NONE
                if self.is_reachable:
                    links = self._links(source) if source else []
                    self._result_depths += sharing.escaping(self._shared, links, self.locals)
                    value = self._coerce(value, self._result_type)
                    self._results.append((self.b.hole(), value))
                    if node is self.source.tree.body[-1]:
                        self.is_reachable = False
                    else:
                        self._jump(self._exit)
            case ast.Assert():
                self._assert(node)
            case ast.Raise():
                self._raise(node)
            case _:
                raise unsupported(node)

    def _links(self, node: ast.expr) -> list[Link]:
        """What an expression that was just translated may share its objects with."""
        value = self.translated.get(node, NONE)
        if isinstance(value, Pointer):
            return [] if isinstance(value.type, ScalarType) else [sharing.OUTSIDE]
        if not sharing.is_mutable(value):
            return []

        def of(nodes: Sequence[ast.expr]) -> list[Link]:
            return [link for each in nodes for link in self._links(each)]

        match node:
            case ast.Name(name):
                return [Link(name)]
            case ast.Tuple(items) | ast.List(items) | ast.BoolOp(_, items):
                return of(items)
            case ast.IfExp(_, body, orelse):
                return of([body, orelse])
            case ast.Attribute(base) | ast.Subscript(base):
                owner = self.translated[base]
                if isinstance(node, ast.Attribute) and is_swizzle(owner, node.attr):
                    return []
                if isinstance(owner, Const):
                    return [sharing.OUTSIDE]
                return sharing.of_field(of([base])) if isinstance(owner, Record) else of([base])
            case ast.Call(function, arguments, keywords):
                named = [keyword.value for keyword in keywords]
                if node in self.result_depths:
                    if (depth := self.result_depths[node]) is None:
                        return []
                    given = [sharing.OUTSIDE, *of(arguments + named)]
                    return [Link(link.name, link.theirs, depth) for link in given]
                if self.translated.get(function) == Const(replace):
                    return sharing.deeper(sharing.of_field(of(arguments)) + of(named))
                if isinstance(value, Record):
                    return sharing.deeper(of(arguments + named))
        return []

    def _assign(self, target: ast.expr, value: Value, links: Sequence[Link] = ()) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            return self._place(target)[1](value, links if sharing.is_mutable(value) else ())
        if starred := [each for each in target.elts if isinstance(each, ast.Starred)]:
            raise unsupported(starred[0])
        items = rows(value)
        if len(items) != len(target.elts):
            raise Refusal(f"cannot unpack {len(items)} values into {len(target.elts)} names")
        for each, item in zip(target.elts, items, strict=True):
            self._assign(each, item, links)
        return None

    def _place(
        self, target: ast.expr
    ) -> tuple[Callable[[], Value], Callable[[Value, Sequence[Link]], None]]:
        """Evaluates a target's indices once, and returns how to read and to write it."""
        b, memory = self.b, self.unit.memory
        steps, root = [], target
        while isinstance(root, ast.Attribute | ast.Subscript):
            steps.append(root)
            root = root.value
        if not isinstance(root, ast.Name):
            raise unsupported(root) if not steps else Refusal("cannot assign to a temporary value")
        name = root.id
        keys: list[parts.Key] = []
        for step in reversed(steps):
            keys += [step.attr] if isinstance(step, ast.Attribute) else self.keys(step.slice)
        trail = [self.reference(root)] if keys else []
        for key in keys[:-1]:
            if is_swizzle(trail[-1], key):
                raise Refusal(f"in Python .{key} is a copy, so this would change nothing")
            trail.append(self.part(trail[-1], key))

        def read() -> Value:
            return self.loaded(self.part(trail[-1], keys[-1])) if keys else self.value(root)

        def write(value: Value, links: Sequence[Link]) -> None:
            if keys and isinstance(trail[-1], Array | Pointer):
                return parts.store(b, memory, trail[-1], keys[-1], value)
            if keys and name not in self.locals:
                raise Refusal(f"'{name}' is captured, so it is constant")
            for base, key in reversed(list(zip(trail, keys, strict=True))):
                if isinstance(base, Record) and base.type.cls.__dataclass_params__.frozen:  # type: ignore[attr-defined]
                    raise Refusal(f"{base.type} is frozen; use dataclasses.replace")
                value = parts.put(b, base, key, value)
            depth = sum(isinstance(base, Record) for base in trail[:-1])
            if keys and self._shared.get(name, depth + 1) <= depth:
                raise Refusal(
                    f"in Python this would also change what '{name}' shares its value with, "
                    "but a kernel's vectors and structs are copies; assign from .copy() first"
                )
            # A vector or matrix takes the numbers, and a struct the object itself.
            if not keys or isinstance(trail[-1], Record):
                self._shared = sharing.after_storing(self._shared, name, len(keys), links)
            if isinstance(value, Array):
                value.variable.name = value.variable.name or name
            self.names[name] = value
            return None

        return read, write

    def _edge(self, edges: list[Edge]) -> None:
        if self.is_reachable:
            edges.append(Edge(self.b.hole(), dict(self.names), self._shared))

    def _meet(self, before: Names, edges: list[Edge]) -> None:
        merged = merge(self.b, before, edges)
        self.names, self.is_reachable = merged or {}, merged is not None
        self._shared = sharing.union(edge.shared for edge in edges)

    def _jump(self, target: Target) -> None:
        self._edge(target.edges)
        self.b.emit(f"shader.break {target.label}")
        target.is_jumped_to, self.is_reachable = True, False

    @contextmanager
    def _block(self, target: Target) -> Iterator[None]:
        opening = self.b.hole()
        yield
        if target.is_jumped_to:
            opening.append(f"shader.block {target.label} {{")
            self.b.emit("shader.yield")
            self.b.emit("}")

    def _if(self, node: ast.If) -> None:
        truth = self.condition(node.test)
        if isinstance(truth, Const):
            return self._statements(node.body if truth.value else node.orelse)
        before, shared = self.names, self._shared
        edges: list[Edge] = []
        arms: list[Lines] = [[], []]
        for lines, body in zip(arms, (node.body, node.orelse), strict=True):
            self.names, self._shared, self.is_reachable = dict(before), shared, True
            with self.b.into(lines):
                self._statements(body)
                self._edge(edges)
        self.b.branch(truth, *arms)
        return self._meet(before, edges)

    def _loop(
        self, node: ast.While | ast.For, test: Callable[[], Number], enter: Callable[[], None]
    ) -> None:
        """Translates the loop again until the types that it carries stay the same."""
        b, before = self.b, self.names
        assigned = _assigned_names(
            [*node.body, *([node.target] if isinstance(node, ast.For) else [])]
        )
        types = {
            name: runtime_type(type_of(value))
            for name, value in before.items()
            # Storing an element leaves the name of its array as it is.
            if name in assigned and (assigned[name] or not isinstance(value, Array))
        }
        for name, known in self._carried.get(node, {}).items():
            if name in types and not isinstance(
                wider := join(type_of(before[name]), known), Unusable
            ):
                types[name] = runtime_type(wider)
        shared = sharing.among(before, [self._shared, self._shared_in.get(node, {})])
        while True:
            self._shared = shared
            lines: Lines = []
            leave, repeat = Target(b.fresh()), Target(b.fresh())
            slots = {name: Slot(b, type) for name, type in types.items()}
            with b.into(lines):
                truth = self._iterate(node, before, slots, (leave, repeat), test, enter)
            found = {
                name: join_all(
                    [type, type_of(before[name]), *(type_of(e.names[name]) for e in repeat.edges)]
                )
                for name, type in types.items()
            }
            again = sharing.among(before, [shared, *(edge.shared for edge in repeat.edges)])
            if (found, again) == (types, shared):
                break
            types, shared = found, again
        self._carried[node], self._shared_in[node], self._shared = types, shared, shared

        with self._block(leave):
            for edge in [Edge(b.hole(), before, shared), *repeat.edges]:
                for name, slot in slots.items():
                    slot.store(edge.hole, edge.names[name])
            b.lines.append(lines)
            self._resume(before, slots)
            self.is_reachable = truth != Const(True)
            self._statements(node.orelse)
            self._edge(leave.edges)
        self._meet(before, leave.edges)

    def _resume(self, before: Names, slots: dict[str, Slot]) -> None:
        self.names = before | {name: slot.load() for name, slot in slots.items()}
        self.is_reachable = True

    def _iterate(
        self,
        node: ast.While | ast.For,
        before: Names,
        slots: dict[str, Slot],
        targets: tuple[Target, Target],
        test: Callable[[], Number],
        enter: Callable[[], None],
    ) -> Number:
        b = self.b
        b.lines.append("scf.while : () -> () {")
        self._resume(before, slots)
        truth = test()
        b.emit(f"scf.condition({scalars.cast(b, truth, BOOL).ref})")
        b.lines.append("} do {")
        self._resume(before, slots)
        self.is_reachable = truth != Const(False)
        enter()
        self._loops.append(targets)
        with self._block(targets[1]):
            self._statements(node.body)
            self._edge(targets[1].edges)
        self._loops.pop()
        b.emit("scf.yield")
        b.emit("}")
        return truth

    def _range(self, call: ast.expr) -> tuple[Scalar, Scalar, Scalar]:
        self.b.node = call
        if not isinstance(call, ast.Call) or self.value(call.func) != Const(range):
            raise Refusal("in a kernel, `for` goes over range(...)")
        if call.keywords or not 1 <= len(call.args) <= 3:
            raise Refusal("range takes one to three arguments")
        given = [as_number(self.value(argument)) for argument in call.args]
        type = INT
        for number in given:
            if not number_type(number).is_integer:
                raise Refusal(f"range takes integers, not {describe(number)}")
            type = scalars.promote(type, scalars.python_int(number_type(number)))
        full = [Const(0), *given, Const(1)] if len(given) == 1 else [*given, Const(1)]
        start, stop, step = (scalars.cast(self.b, number, type) for number in full[:3])
        if bounds(step)[0] <= 0 <= bounds(step)[1]:
            self.b.require(self.b.test("ne", step, 0), "the step of range() is zero")
        return start, stop, step

    def _for(self, node: ast.For) -> None:
        b = self.b
        start, stop, step = self._range(node.iter)
        b.node = node
        (first, last), (least, most), (slow, fast) = bounds(start), bounds(stop), bounds(step)
        known = (
            first if slow >= 0 else min(first, least + 1),
            last if fast <= 0 else max(last, most - 1),
        )
        counter = b.variable(start.type)
        b.store(start, counter)

        def is_before_stop(index: Scalar) -> Scalar:
            if slow >= 0 or fast <= 0:
                return b.test("slt" if slow >= 0 else "sgt", index, stop)
            return b.select(
                b.test("sgt", step, 0), b.test("slt", index, stop), b.test("sgt", index, stop)
            )

        def enter() -> None:
            index = b.load(counter)
            following = b.op("arith.addi", index, step)
            if max(-slow, fast) > 1 and not fits((known[0] + slow, known[1] + fast), index.type):
                # A step that wraps has passed the stop.
                is_sound = b.test("eq", b.test("slt", following, index), b.test("slt", step, 0))
                following = b.select(is_sound, following, stop)
            b.store(following, counter)
            self._assign(node.target, replace(index, known=known))

        self._loop(node, lambda: is_before_stop(b.load(counter)), enter)

    def _assert(self, node: ast.Assert) -> None:
        truth = self.condition(node.test)
        if truth == Const(True):
            return
        message = Message()
        failing: Lines = []
        # Python evaluates the message only on failure.
        with self.b.into(failing):
            if node.msg:
                self.add_to_message(message, node.msg)
            else:
                message.add_text(f"assertion failed: {ast.unparse(node.test)}")
        if isinstance(truth, Scalar) and not failing:
            return self.unit.messages.emit(self.b, f"shader.assert {truth.ref},", message)
        with self.b.into(failing):
            self.unit.messages.emit(self.b, "shader.abort", message)
        self.is_reachable = isinstance(truth, Scalar)
        if isinstance(truth, Scalar):
            return self.b.branch(truth, [], failing)
        return self.b.lines.append(failing)

    def _raise(self, node: ast.Raise) -> None:
        call = node.exc if isinstance(node.exc, ast.Call) else None
        named = self.value(call.func if call else node.exc) if node.exc and not node.cause else NONE
        error = named.value if isinstance(named, Const) else None
        is_exception = isinstance(error, type) and issubclass(error, BaseException)
        if not is_exception or (call and (call.keywords or len(call.args) > 1)):
            raise Refusal(
                'in a kernel, raise takes an exception class and a message: ValueError("...")'
            )
        message = Message()
        message.add_text(getattr(error, "__name__", ""))
        if call and call.args:
            message.add_text(": ")
            self.add_to_message(message, call.args[0])
        self.unit.messages.emit(self.b, "shader.abort", message)
        self.is_reachable = False


def _assigned_names(nodes: list[ast.AST]) -> dict[str, bool]:
    """The names that are assigned to, and whether that is ever as a whole."""
    names: dict[str, bool] = {}
    for target in itertools.chain.from_iterable(map(ast.walk, nodes)):
        if isinstance(getattr(target, "ctx", None), ast.Store):
            root = target
            while isinstance(root, ast.Attribute | ast.Subscript):
                root = root.value
            if isinstance(root, ast.Name):
                names[root.id] = names.get(root.id, False) or root is target
    return names
