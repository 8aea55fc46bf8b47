"""The exceptions of the package, but for ShaderAbort, which is in report.py."""

from collections.abc import Sequence
from typing import NamedTuple


class Error(Exception):
    """The base of every exception that is particular to this package."""


class Diagnostic(NamedTuple):
    """A place that is not known has an empty file, and line 0. Columns count from 1."""

    severity: str
    message: str
    file: str
    line: int
    column: int


class CompileError(Error):
    """The input was refused. `message`, `file`, `line` and `column` are the first error's."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = tuple(diagnostics)
        errors = (each for each in diagnostics if each.severity == "error")
        first = next(errors, Diagnostic("error", text, "", 0, 0))
        _, self.message, self.file, self.line, self.column = first


class DeviceError(Error):
    """There is no Vulkan device, or it cannot do what was asked."""


class ReportError(Error):
    """A report buffer is corrupt, or other shaders wrote it."""


class ShaderWarning(UserWarning):
    """The compiler doubts a kernel, or some of a launch's prints were lost."""
