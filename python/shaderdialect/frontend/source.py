"""The source of a kernel or helper, and errors that point into it."""

import ast
import inspect
import linecache
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any, TypeVar

from ..errors import CompileError, Diagnostic

F = TypeVar("F", bound=Callable[..., Any])
Located = ast.expr | ast.stmt | ast.arg


class Source:
    def __init__(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"a kernel or helper is a plain function, not {function!r}")
        self.function = function
        self.code = function.__code__
        self.name, self.file = self.code.co_name, self.code.co_filename
        # The file may be edited before the first launch.
        linecache.checkcache(self.file)
        self.lines = linecache.getlines(self.file, function.__globals__)

    @cached_property
    def tree(self) -> ast.FunctionDef:
        first = self.code.co_firstlineno
        text = "".join(inspect.getblock(self.lines[first - 1 :]))
        # Under a header, an indented function keeps its columns and its strings.
        is_nested = text[:1].isspace()
        try:
            body = ast.parse("\n" * (first - 1 - is_nested) + "if 1:\n" * is_nested + text).body
        except SyntaxError:
            body = []
        node = next(iter(body[0].body if body and isinstance(body[0], ast.If) else body), None)
        if isinstance(node, ast.FunctionDef) and node.name == self.name:
            return node
        message = (
            f"cannot read the source of '{self.name}', which must be a `def` in a file or notebook"
        )
        raise self.error_at(first, 0, message)

    def error(self, node: Located, message: str) -> CompileError:
        return self.error_at(node.lineno, node.col_offset, message)

    def error_at(self, line: int, offset: int, message: str) -> CompileError:
        text = f"{self.file}:{line}:{offset + 1}: error: {message}"
        if line <= len(self.lines):
            shown = self.lines[line - 1].rstrip()
            before = shown.encode()[:offset].decode(errors="ignore")
            text += f"\n{shown}\n" + "".join(c if c == "\t" else " " for c in before) + "^"
        return CompileError(text, [Diagnostic("error", message, self.file, line, offset + 1)])

    def annotation(self, name: str, node: Located) -> Any:
        """That of a parameter, or of "return"; `Any` if there is none."""
        found = self.function.__annotations__.get(name, Any)
        if not isinstance(found, str):
            return found
        try:
            outer = dict(inspect.getclosurevars(self.function).nonlocals)
            return eval(found, self.function.__globals__, outer)
        except Exception as error:
            raise self.error(node, f"cannot evaluate the annotation {found}: {error}") from None


def function(helper: F) -> F:
    """Lets kernels call a function. Python can still call it too."""
    helper.__dict__["__shader_source__"] = Source(helper)
    return helper


def find_helper(candidate: object) -> Source | None:
    # functools.wraps copies the mark to a wrapper, whose own code a kernel would skip.
    source = getattr(candidate, "__shader_source__", None)
    return source if isinstance(source, Source) and source.function is candidate else None
