"""Decoded reports, and the exception that an abort becomes."""

import ast
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from traceback import FrameSummary, format_list
from types import TracebackType
from typing import Any, NamedTuple

import numpy as np

from . import _native
from .compiler import Compilation
from .errors import Error


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Other:
    """A finding's second place: a race's other access, or the variable that was never written."""

    #: Says what happened there.
    label: str
    #: Innermost first; there may be none.
    frames: tuple[Frame, ...]
    invocation: tuple[int, int, int] | None
    #: "invocation (3, 0, 0)"; empty without an invocation.
    where: str

    def __str__(self) -> str:
        """The label, and then the frames as a traceback shows them."""
        stack = [FrameSummary(each.file, each.line, each.function) for each in self.frames[::-1]]
        heading = self.label + f", in {self.where}" * bool(self.where)
        # A declaration lies in no function.
        shown = (text.replace(", in \n", "\n", 1) for text in format_list(stack))
        return "".join([heading, "\n", *shown]).rstrip()


@dataclass(frozen=True)
class Event:
    """One print, or the first abort at one site through one path of calls."""

    message: str
    #: NumPy scalars, and arrays for vectors.
    values: tuple[Any, ...]
    #: Innermost first.
    frames: tuple[Frame, ...]
    stage: str
    invocation: tuple[int, int, int]
    #: "invocation (3, 0, 0)", "pixel (12, 40)" and so on.
    where: str
    #: The invocations that failed here.
    count: int
    #: "assert", "bounds" and so on; empty if it is not known.
    kind: str = ""
    #: Whether the access is one that robustness defines.
    is_warning: bool = False
    #: The root's word, if the shader reports through a device address.
    command: int = 0
    #: That of the program's own SPIR-V; 0 if the shader was compiled from none.
    shader_hash: int = 0
    #: The disassembled instruction, for a site without a line.
    instruction: str = ""
    other: Other | None = None


@dataclass(frozen=True)
class Report:
    aborts: tuple[Event, ...]
    prints: tuple[Event, ...]
    #: Every invocation with a failure, whether or not it was recorded.
    abort_count: int
    unrecorded_aborts: int
    unrecorded_prints: int
    #: Whether there were failures, and all are known to be warnings.
    only_warns: bool = False

    def raise_if_aborted(self) -> None:
        if self.abort_count and not self.only_warns:
            raise make_abort(self)


class ShaderAbort(Error):
    """Some invocations failed. The attributes describe the first error that was recorded."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
        unknown = Event("the report had no room for the message", (), (), "", (0, 0, 0), "", 0)
        first = next((event for event in report.aborts if not event.is_warning), unknown)
        self.message = first.message
        self.values = first.values
        self.frames = first.frames
        self.invocation = first.invocation
        self.kind = first.kind
        self.other = first.other
        #: The line that gave the launch to a stream, if one did.
        self.queued_at: Frame | None = None
        #: The invocations that failed at this place; `report.abort_count` has them all.
        self.count = first.count
        if first.where:
            more = first.count - 1
            self.add_note(f"in {first.where}" + f"; {more} more failed here" * (more > 0))
        if first.other:
            self.add_note(str(first.other))
        if (elsewhere := report.abort_count - first.count) > 0:
            self.add_note(f"{elsewhere} failed elsewhere; the attribute `report` has them")

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.message!r})"


def make_abort(report: Report, callers: Sequence[Frame] = ()) -> ShaderAbort:
    """`callers` are the line that queued the launch, and then the one that replayed it."""
    error = ShaderAbort(report)
    for verb, caller in zip(("queued", "replayed"), callers, strict=False):
        error.queued_at = error.queued_at or caller
        error.add_note(f"the launch was {verb} at {caller.file}:{caller.line}")
    return error.with_traceback(_traceback((*error.frames, *callers)))


def _traceback(frames: tuple[Frame, ...]) -> TracebackType | None:
    """Python makes a frame only by running code, so each gets a line of code that returns it."""
    tree = ast.parse("frame()", mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.expr):
            # Without columns, no carets stand under the user's line.
            node.col_offset = node.end_col_offset = -1
    stub = compile(tree, "", "eval")
    traceback = None
    for function, file, line, _ in frames:
        code = stub.replace(
            co_filename=file, co_name=function, co_qualname=function, co_firstlineno=line
        )
        frame = eval(code, {"frame": sys._getframe}, {})
        traceback = TracebackType(traceback, frame, frame.f_lasti, line)
    return traceback


def _value(kind: int, bits: int, components: list[Any]) -> Any:
    array = np.array(components, dtype=f"{'biuf'[kind]}{max(bits // 8, 1)}")
    return array[0] if len(array) == 1 else array


def _other(raw: "_native._Other") -> Other:
    label, frames, invocation, where = raw
    return Other(label, tuple(map(Frame._make, frames)), invocation if where else None, where)


def _event(raw: "_native._Event") -> Event:
    message, values, frames, other = raw[:4]
    return Event(
        message,
        tuple(_value(*value) for value in values),
        tuple(map(Frame._make, frames)),
        *raw[4:],
        _other(other) if other else None,
    )


def from_native(raw: "_native._Report") -> Report:
    aborts, prints, failed, lost_aborts, lost_prints, has_errors = raw
    events = tuple(map(_event, aborts)), tuple(map(_event, prints))
    return Report(*events, failed, lost_aborts, lost_prints, failed != 0 and not has_errors)


def decode_report(dump: Any, *shaders: Compilation | bytes | str | os.PathLike[str]) -> Report:
    """Decodes the bytes of a report buffer, given every shader that may have written to it.

    A shader is a Compilation, or the bytes or path of a binary or a site table.
    """

    def read(shader: Compilation | bytes | str | os.PathLike[str]) -> bytes:
        if isinstance(shader, Compilation):
            return shader.binary
        if isinstance(shader, str | os.PathLike):
            return Path(shader).read_bytes()
        return bytes(memoryview(shader))

    return from_native(_native.decode(dump, [read(shader) for shader in shaders]))
