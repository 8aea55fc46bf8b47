"""Translates expressions."""

import ast
import builtins
import dataclasses
import functools
import inspect
import math
import random
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from .. import language, library, randomness, vectors
from ..datatypes import WEAK_BOOL, DataType, StructType, TensorType, data_type, scalar_type
from ..images import DeviceImage
from . import atomics, intrinsics, lanes, methods, operators, parts, seeds
from .builder import Builder, Lines
from .functions import FUNCTIONS
from .memory import MAX_QUICK_TABLE_ELEMENTS
from .merges import Names, merge_values
from .messages import Message
from .scalars import cast
from .source import Located, Source, find_helper
from .unit import Unit
from .values import (
    NONE,
    Const,
    Number,
    Pointer,
    Record,
    Refusal,
    Scalar,
    Tensor,
    Tuple,
    Unusable,
    Value,
    as_number,
    describe,
    rows,
)

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.MatMult: "@",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
NOUNS: dict[type, str] = {
    ast.JoinedStr: "an f-string outside print, assert and raise",
    ast.Slice: "a slice",
    ast.NamedExpr: "`:=`",
    ast.Starred: "unpacking with `*`",
    ast.FunctionDef: "a nested function",
    ast.ClassDef: "a class",
    ast.Delete: "`del`",
    ast.ImportFrom: "`import`",
    ast.GeneratorExp: "a generator",
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp), "a comprehension"),
}
#: NumPy's names for functions of the library.
SYNONYMS: dict[Any, Any] = {
    np.clip: library.clamp,
    np.cross: library.cross,
    np.linalg.norm: library.length,
}
INTRINSICS = intrinsics.INTRINSICS | atomics.INTRINSICS | lanes.INTRINSICS
GENERATORS = random.Random, np.random.RandomState, np.random.Generator
Thunk = Callable[[], Value]


def unsupported(node: ast.AST) -> Refusal:
    noun = NOUNS.get(type(node), f"`{type(node).__name__.lower()}`")
    return Refusal(f"the kernel language does not have {noun}")


def bind(
    function: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> inspect.BoundArguments:
    try:
        return _signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise Refusal(f"wrong arguments for a call in a kernel: {error}") from None


def _signature(function: Callable[..., Any], /) -> inspect.Signature:
    return inspect.signature(function, follow_wrapped=False)


class Expressions(ABC):
    def __init__(self, unit: Unit, source: Source) -> None:
        self.unit, self.source = unit, source
        self.b = Builder(source)
        self.names: Names = {}
        self.locals = {*source.code.co_varnames, *source.code.co_cellvars}
        #: False after a jump, until paths meet again.
        self.is_reachable = True
        #: What each expression was when it was last translated.
        self.translated: dict[ast.expr, Value] = {}
        #: For each call of a helper, the depth from which its result may be shared.
        self.result_depths: dict[Located, int | None] = {}

    @abstractmethod
    def call_helper(self, helper: Source, arguments: dict[str, Value]) -> Value: ...

    def value(self, node: ast.expr) -> Value:
        outer, self.b.node = self.b.node, node
        result = self.loaded(self.reference(node))
        self.b.node = outer
        return result

    def loaded(self, value: Value) -> Value:
        return self.unit.memory.load(self.b, value) if isinstance(value, Pointer) else value

    def reference(self, node: ast.expr) -> Value:
        """Like `value`, but leaves what is in memory there."""
        outer, self.b.node = self.b.node, node
        result = self.translated[node] = self._translate(node)
        self.b.node = outer
        return result

    def condition(self, node: ast.expr) -> Number:
        """The truth of an expression, whose `and` and `or` may then mix types."""
        outer, self.b.node = self.b.node, node
        if isinstance(node, ast.BoolOp):
            thunks = [functools.partial(self.condition, each) for each in node.values]
            result = self._short_circuit(isinstance(node.op, ast.And), thunks)
        else:
            result = self.value(node)
        truth = operators.truth(self.b, result)
        self.b.node = outer
        return truth

    def _translate(self, node: ast.expr) -> Value:
        b = self.b
        match node:
            case ast.Constant(value):
                return self.lift(value, "")
            case ast.Name(name):
                return self._name(name)
            case ast.Tuple(items) | ast.List(items):
                return Tuple(tuple(map(self.value, items)), isinstance(node, ast.List))
            case ast.Attribute(base, name):
                return self.part(self.reference(base), name)
            case ast.Subscript(base, index):
                result = self.reference(base)
                for key in self.keys(index):
                    result = self.part(result, key)
                return result
            case ast.BinOp(left, op, right):
                return operators.binary(b, SYMBOLS[type(op)], self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return self.negate(self.condition(operand))
            case ast.UnaryOp(op, operand):
                return operators.unary(b, SYMBOLS[type(op)], self.value(operand))
            case ast.BoolOp(op, operands):
                thunks = [functools.partial(self.value, each) for each in operands]
                return self._short_circuit(isinstance(op, ast.And), thunks)
            case ast.IfExp(test, body, orelse):
                return self._choose(
                    self.condition(test), lambda: self.value(body), lambda: self.value(orelse)
                )
            case ast.Compare(left, ops, comparators):
                return self._chain(self.value(left), list(zip(ops, comparators, strict=True)))
            case ast.Call():
                return self._call(node)
        raise unsupported(node)

    def negate(self, truth: Number) -> Number:
        if isinstance(truth, Const):
            return Const(not truth.value)
        return cast(self.b, self.b.negate(truth), WEAK_BOOL)

    def _name(self, name: str) -> Value:
        if name in self.locals:
            found = self.names.get(name, Unusable("is not assigned on every path to here"))
            if isinstance(found, Unusable):
                raise Refusal(f"'{name}' {found.reason}")
            return found
        function, captures = self.source.function, self.unit.captures
        if name in self.source.code.co_freevars and function.__closure__:
            cell = function.__closure__[self.source.code.co_freevars.index(name)]
            key, getter = id(cell), functools.partial(getattr, cell, "cell_contents")
        elif name not in function.__globals__ and hasattr(builtins, name):
            return Const(getattr(builtins, name))
        else:
            key, getter = (
                id(function.__globals__),
                functools.partial(function.__globals__.__getitem__, name),
            )
        try:
            return self.lift(captures.read((key, name), getter), name)
        except (KeyError, ValueError):
            raise Refusal(f"name '{name}' is not defined") from None

    def lift(self, thing: Any, name: str) -> Value:
        """The value of an object from outside the kernel."""
        if isinstance(thing, complex | np.complexfloating | np.longdouble):
            raise Refusal(f"a kernel has no type for {type(thing).__name__}")
        if isinstance(thing, vectors.Tensor) and len(thing.shape) in (1, 2):
            try:
                return self._constant(thing, TensorType(scalar_type(thing.dtype), thing.shape))
            except TypeError as error:
                raise Refusal(str(error)) from None
        if isinstance(thing, np.ndarray):
            return self._table(name, thing) if thing.ndim else self.lift(thing[()], name)
        if type(thing) in (tuple, list):
            return Tuple(tuple(self.lift(item, name) for item in thing), isinstance(thing, list))
        if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
            try:
                return self._constant(thing, data_type(type(thing)))
            except (TypeError, AttributeError, Refusal):
                # It is no struct, but its fields may still be constants.
                return Const(thing)
        return Const(thing)

    def _table(self, name: str, array: np.ndarray[Any, Any]) -> Value:
        if array.size > MAX_QUICK_TABLE_ELEMENTS:
            self.b.warn(
                f"'{name}' is captured, so its {array.size} numbers become part of the kernel, "
                "which a driver may be very slow to compile; pass it as an argument"
            )
        return self.unit.memory.table(name, array)

    def _constant(self, thing: Any, type: DataType) -> Value:
        if isinstance(type, StructType):
            pairs = zip(type.names, type.members, strict=True)
            return Record(
                type, tuple(self._constant(getattr(thing, n), m) for n, m in pairs), thing
            )
        if isinstance(type, TensorType):
            return intrinsics.construct(self.b, type, [*map(Const, np.array(thing, object).flat)])
        return operators.convert(self.b, Const(thing), type)

    def keys(self, index: ast.expr) -> Sequence[Value]:
        return parts.indices(self.value(index))

    def part(self, base: Value, key: parts.Key) -> Value:
        if isinstance(base, Record) and base.origin is not None and isinstance(key, str):
            # Python's own numbers keep their meaning, and a property is a constant too.
            hint = typing.get_type_hints(base.type.cls).get(key)
            if key not in base.type.names or hint in (bool, int, float):
                base = Const(base.origin)
        if not isinstance(base, Const) or not isinstance(key, str | Const):
            return parts.get(self.b, self.unit.memory, base, key)
        owner = base.value
        if isinstance(key, str):
            name, getter = key, functools.partial(getattr, owner, key)
        else:
            name, getter = repr(key.value), lambda: owner[key.value]  # type: ignore[assignment]
        is_library = inspect.ismodule(owner) and owner.__name__ in (
            "math",
            "numpy",
            "shaderdialect",
        )
        try:
            found = getter() if is_library else self.unit.captures.read((id(owner), key), getter)
        except (AttributeError, LookupError, TypeError) as error:
            cause = "pass it as an argument" if isinstance(owner, DeviceImage) else error
            raise Refusal(f"cannot read {name} of {describe(base)}: {cause}") from None
        return self.lift(found, name)

    def _choose(self, truth: Number, then: Thunk, otherwise: Thunk) -> Value:
        if isinstance(truth, Const):
            return then() if truth.value else otherwise()
        arrivals: list[tuple[Lines, Value]] = []
        arms: list[Lines] = [[], []]
        was_reachable = self.is_reachable
        for lines, thunk in zip(arms, (then, otherwise), strict=True):
            self.is_reachable = True
            with self.b.into(lines):
                result = thunk()
            if self.is_reachable:
                arrivals.append((lines, result))
        self.is_reachable = was_reachable and bool(arrivals)
        self.b.branch(truth, *arms)
        merged = merge_values(self.b, arrivals) if arrivals else NONE
        if isinstance(merged, Unusable):
            raise Refusal(f"this expression {merged.reason}")
        return merged

    def _short_circuit(self, is_and: bool, operands: Sequence[Thunk]) -> Value:
        result = operands[0]()
        # Left to right, so that a long chain does not nest.
        for operand in operands[1:]:
            arms = operand, functools.partial(lambda value: value, result)
            result = self._choose(
                operators.truth(self.b, result), *(arms if is_and else arms[::-1])
            )
        return result

    def _chain(self, left: Value, links: list[tuple[ast.cmpop, ast.expr]]) -> Value:
        right = self.value(links[0][1])
        result = self._compare(links[0][0], left, right)
        if len(links) == 1:
            return result
        return self._short_circuit(True, [lambda: result, lambda: self._chain(right, links[1:])])

    def _compare(self, op: ast.cmpop, left: Value, right: Value) -> Value:
        if isinstance(op, ast.Is | ast.IsNot):
            if NONE not in (left, right):
                raise Refusal("in a kernel, `is` compares only with None; use `==`")
            return Const((left == right) == isinstance(op, ast.Is))
        if not isinstance(op, ast.In | ast.NotIn):
            return operators.binary(self.b, SYMBOLS[type(op)], left, right)
        found: Value = Const(False)
        for item in rows(right):
            same = operators.truth(self.b, operators.binary(self.b, "==", left, item))
            found = operators.binary(self.b, "|", found, same)
        return found if isinstance(op, ast.In) else self.negate(as_number(found))

    def add_to_message(self, message: Message, node: ast.expr) -> None:
        if not isinstance(node, ast.JoinedStr):
            return message.add(self.value(node))
        for piece in node.values:
            if not isinstance(piece, ast.FormattedValue):
                self.add_to_message(message, piece)
                continue
            value, specification = self.value(piece.value), Message()
            if piece.format_spec:
                self.add_to_message(specification, piece.format_spec)
            if specification.values:
                raise Refusal("a format specification must be constant")
            if isinstance(value, Const) and piece.conversion >= 0:
                value = Const(f"{{!{chr(piece.conversion)}}}".format(value.value))
            elif piece.conversion >= 0 and specification.texts[0]:
                raise Refusal("a format specification cannot follow !r or !s in a kernel")
            message.add(value, specification.texts[0])
        return None

    def _print(self, node: ast.Call) -> Value:
        separator = " "
        for keyword in node.keywords:
            given = self.value(keyword.value)
            if (
                keyword.arg != "sep"
                or not isinstance(given, Const)
                or not isinstance(given.value, str)
            ):
                raise Refusal("in a kernel, the only keyword of print is a constant `sep`")
            separator = given.value
        message = Message()
        for number, argument in enumerate(node.args):
            message.add_text(separator * (number > 0))
            self.add_to_message(message, argument)
        self.unit.messages.emit(self.b, "shader.print", message)
        return NONE

    def _call(self, node: ast.Call) -> Value:
        if isinstance(node.func, ast.Attribute):
            owner = self.reference(node.func.value)
            if node.func.attr == "copy" and not node.args and not node.keywords:
                if isinstance(owner := self.loaded(owner), Tensor | Record | Scalar):
                    return owner
                raise Refusal(f"a kernel cannot copy {describe(owner)}")
            if method := methods.find(owner, node.func.attr):
                owner = self.loaded(owner)
                arguments, keywords = self._arguments(node)
                bind(method, self.unit, self.b, owner, *arguments, **keywords)
                return method(self.unit, self.b, owner, *arguments, **keywords)
            callee = self.translated[node.func] = self.part(owner, node.func.attr)
        else:
            callee = self.value(node.func)
        if not isinstance(callee, Const) or not callable(callee.value):
            raise Refusal(f"cannot call {describe(callee)}")
        if callee.value is print:
            return self._print(node)
        arguments, keywords = self._arguments(node)
        if isinstance(callee.value, Hashable):
            return self._apply(callee.value, arguments, keywords)
        raise Refusal(f"a kernel cannot call {describe(callee)}")

    def _arguments(self, node: ast.Call) -> tuple[list[Value], dict[str, Value]]:
        arguments = [self.value(argument) for argument in node.args]
        if any(keyword.arg is None for keyword in node.keywords):
            raise Refusal("the kernel language does not have unpacking with `**`")
        return arguments, {str(each.arg): self.value(each.value) for each in node.keywords}

    def _apply(self, function: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if function in SYNONYMS:
            if function is not np.clip and not all(
                isinstance(each, Tensor) and len(each.type.shape) == 1 for each in arguments
            ):
                raise Refusal(f"in a kernel, {function.__name__} takes only vectors")
            if function is np.cross and any(len(rows(each)) != 3 for each in arguments):
                raise Refusal("in a kernel, cross takes only vectors of three components")
            if function is np.linalg.norm:
                # NumPy squares integers as floats, so they do not wrap.
                arguments = [operators.binary(self.b, "*", each, Const(1.0)) for each in arguments]
            function = SYNONYMS[function]
        if helper := find_helper(randomness.HELPERS.get(function)):
            given = self._by_name(function, arguments, keywords)
            return self.call_helper(helper, seeds.prepare(self.b, given))
        if helper := find_helper(function):
            return self.call_helper(helper, self._by_name(function, arguments, keywords))
        if intrinsic := INTRINSICS.get(function):
            bind(intrinsic, self.unit, self.b, *arguments, **keywords)
            self.is_reachable &= function is not language.discard
            if function in lanes.INTRINSICS and not self.unit.subgroup_use:
                self.unit.subgroup_use = self.b.source, self.b.node
            return intrinsic(self.unit, self.b, *arguments, **keywords)
        constants = None if keywords else operators.plain_constants(arguments)
        is_math = getattr(math, getattr(function, "__name__", ""), None) is function
        is_builtin = (
            function in FUNCTIONS and getattr(builtins, function.__name__, None) is function
        )
        if constants is not None and (
            is_math or is_builtin or function in (vectors.vector, vectors.matrix)
        ):
            return self.lift(operators.fold(function, constants).value, "")
        if translation := FUNCTIONS.get(function):
            bind(translation, self.b, *arguments, **keywords)
            if constants is not None and isinstance(function, np.ufunc):
                return self._fold_numpy(function, constants)
            return translation(self.b, *arguments)
        if function is range:
            raise Refusal("in a kernel, range(...) stands only in a `for`")
        if not isinstance(function, type):
            hint = "; decorate it with @sd.function" * inspect.isfunction(function)
            if isinstance(getattr(function, "__self__", None), GENERATORS):
                hint = "; its random numbers come from sd.random_uniform(seed, index) and the like"
            raise Refusal(f"a kernel cannot call {describe(Const(function))}{hint}")
        try:
            made = data_type(function)
        except TypeError as error:
            raise Refusal(f"a kernel cannot call '{function.__name__}': {error}") from None
        if isinstance(made, StructType):
            return intrinsics.construct_struct(
                self.b, made, self._by_name(function, arguments, keywords)
            )
        if keywords:
            raise Refusal(f"{made} takes no keywords")
        return intrinsics.construct(self.b, made, arguments)

    def _fold_numpy(self, function: np.ufunc, constants: list[Any]) -> Value:
        """The result stays a Python number, which does not make f64 of all that it meets."""
        with np.errstate(all="ignore"):
            return operators.fold(lambda *numbers: function(*numbers).item(), constants)

    def _by_name(
        self, function: Any, arguments: list[Value], keywords: dict[str, Value]
    ) -> dict[str, Value]:
        bound = bind(function, *arguments, **keywords)
        factories = {
            field.name: field.default_factory
            for field in (
                dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
            )
            if field.default_factory is not dataclasses.MISSING
        }

        def default(name: str, given: Any) -> Any:
            if name in factories:
                return factories[name]()
            # A default that is an array can change, as any capture can.
            return self.unit.captures.read((id(function), "default", name), lambda: given)

        return {
            name: bound.arguments[name]
            if name in bound.arguments
            else self.lift(default(name, parameter.default), name)
            for name, parameter in bound.signature.parameters.items()
        }
