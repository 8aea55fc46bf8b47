"""The source of a kernel or helper, and errors that point into it."""

import ast
import inspect
import linecache
import re
import time
import tokenize
from collections.abc import Callable
from functools import cached_property, lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeVar

from ..errors import CompileError, Diagnostic

F = TypeVar("F", bound=Callable[..., Any])
Located = ast.expr | ast.stmt | ast.arg
#: A file that is older than this is what Python has been running.
STARTED = time.time()


@lru_cache(maxsize=8)
def _code_in(text: str) -> list[CodeType]:
    try:
        found = [compile(text, "", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return []
    for code in found:
        found += [each for each in code.co_consts if isinstance(each, CodeType)]
    return found


def _was_edited(code: CodeType, lines: list[str]) -> bool:
    """Whether the file no longer holds the function that Python loaded from it."""
    # A notebook's cell is cached without a time, and never changes.
    entry: tuple[Any, ...] = linecache.cache.get(code.co_filename, ())
    is_recent = len(entry) > 1 and entry[1] is not None and entry[1] > STARTED
    # A tool that rewrites code, as pytest does, adds names that no source can spell.
    is_rewritten = any(name.startswith("@") for name in code.co_names + code.co_varnames)
    return is_recent and not is_rewritten and code not in _code_in("".join(lines))


def _annotation_scope(function: FunctionType) -> dict[str, Any]:
    """What the names in annotations that are strings meant where the function was defined."""
    texts = [each for each in function.__annotations__.values() if isinstance(each, str)]
    frame = inspect.currentframe() if texts else None
    while frame and not any(each is function.__code__ for each in frame.f_code.co_consts):
        frame = frame.f_back
    if frame is None:
        return {}
    known = frame.f_locals
    return {name: known[name] for name in re.findall(r"\w+", " ".join(texts)) if name in known}


def _mangle(tree: ast.FunctionDef, qualified_name: str) -> None:
    """Within a class, Python puts the class's name before one that starts with two underscores."""
    classes = re.sub(r"[^.]+\.<locals>\.", "", qualified_name).split(".")[:-1]
    if not classes or not (owner := classes[-1].lstrip("_")):
        return
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg"}
    for node in ast.walk(tree):
        if field := fields.get(type(node)):
            name = getattr(node, field)
            if name.startswith("__") and not name.endswith("__"):
                setattr(node, field, f"_{owner}{name}")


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
        self._is_stale = _was_edited(self.code, self.lines)
        self._scope = _annotation_scope(function)

    @cached_property
    def tree(self) -> ast.FunctionDef:
        first = self.code.co_firstlineno
        if self._is_stale and self.lines:
            message = f"this file has changed since Python loaded '{self.name}'; reload it"
            raise self.error_at(first, 0, message)
        if self.code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
            raise self.error_at(first, 0, "the kernel language does not have `yield` or `async`")
        try:
            text = "".join(inspect.getblock(self.lines[first - 1 :]))
            # Under a header, an indented function keeps its columns and its strings.
            is_nested = text[:1].isspace()
            body = ast.parse("\n" * (first - 1 - is_nested) + "if 1:\n" * is_nested + text).body
        except (SyntaxError, tokenize.TokenError):
            body = []
        node = next(iter(body[0].body if body and isinstance(body[0], ast.If) else body), None)
        if isinstance(node, ast.FunctionDef) and node.name == self.name:
            _mangle(node, self.code.co_qualname)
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
            outer = dict(inspect.getclosurevars(self.function).nonlocals) | self._scope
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
