"""The compiler as a library."""

import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from . import _native
from .errors import CompileError, Diagnostic

Settings = list[tuple[str, str]]
SEVERITIES = ("error", "warning", "remark", "note")

# The compiler refuses a file of source in another language, but says what to run on it.
SUFFIXES: tuple[str, ...] = (
    ".mlir",
    ".mlirbc",
    ".spv",
    ".spvasm",
    ".glsl",
    ".hlsl",
    ".slang",
    ".wgsl",
    ".metal",
)
SUFFIXES += (".comp", ".vert", ".frag", ".geom", ".tesc", ".tese", ".task", ".mesh")


class Options(TypedDict, total=False):
    """The flags of shader-compile, with the same defaults."""

    abort: Literal["exit", "report", "printf", "native", "assume"]
    bounds: Literal["abort", "clamp", "off"]
    check: str | Iterable[str]
    on_failure: Literal["abort", "continue"]
    robust: str | Iterable[str]
    report_address: str | None
    table_binding: tuple[int, int] | None
    shader_hash: str | None
    report_binding: tuple[int, int] | None
    loop_limit: int | None
    descriptor_counts: Mapping[tuple[int, int], int]
    binding_slots: Mapping[tuple[int, int], int]
    specialize: Mapping[int | str, bool | int | float] | Literal["defaults"]
    workgroup_memory_limit: int | None
    target_env: str | None
    optimize: bool
    debug_info: bool
    remarks: bool
    mark_aborts: bool
    validate: bool
    warnings_are_errors: bool


def _spell(name: str, value: Any) -> Settings:
    if name not in Options.__annotations__:
        raise TypeError(f"unknown option {name!r}; there are {', '.join(Options.__annotations__)}")
    if value is None:
        return []
    match name:
        case "report_binding" | "table_binding":
            return [(name.replace("_", "-"), ":".join(map(str, value)))]
        case "descriptor_counts" | "binding_slots":
            flag = name.replace("_", "-").removesuffix("s")
            return [(flag, f"{s}:{b}={count}") for (s, b), count in value.items()]
        case "specialize" if isinstance(value, Mapping):
            return [(name, f"{key}={str(each).lower()}") for key, each in value.items()]
        case "optimize" | "validate":
            return [("O0" if name == "optimize" else "no-validate", json.dumps(not value))]
        case "debug_info" | "warnings_are_errors":
            return [("g" if name == "debug_info" else "Werror", json.dumps(bool(value)))]
    # Any other option is its flag: a switch, one value or several.
    flag = name.replace("_", "-")
    if Options.__annotations__[name] is bool:
        return [(flag, json.dumps(bool(value)))]
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return [(flag, str(each)) for each in (value if is_list else [value])]


def list_checks(check: str | Iterable[str] | None) -> tuple[str, ...]:
    """The values of the option `check`, which may be read only once."""
    return tuple(value for _, value in _spell("check", check))


class Compilation:
    """A validated binary, and what the compiler knows of it."""

    def __init__(self, source: bytes, name: str, settings: Settings) -> None:
        self._input = source, name, settings
        diagnostics, binary, _, self._reflection, sites = self._run("spv")
        #: Warnings and remarks.
        self.diagnostics: tuple[Diagnostic, ...] = diagnostics
        #: The SPIR-V.
        self.binary: bytes = binary
        #: The site table, which decodes reports of a binary that was stripped.
        self.sites: bytes = sites

    @cached_property
    def reflection(self) -> dict[str, Any]:
        """What `shader-compile --reflect` writes."""
        reflection: dict[str, Any] = json.loads(self._reflection)
        return reflection

    def ir(self, stage: Literal["shader", "scf", "spirv", "spvasm"] = "shader") -> str:
        """Compiles again, as far as `stage`, and returns its text."""
        return self._run(stage)[2]

    def _run(self, stage: str) -> tuple[tuple[Diagnostic, ...], bytes, str, str, bytes]:
        source, name, settings = self._input
        succeeded, found, log, binary, text, reflection, sites = _native.compile(
            source, os.fsencode(name), [*settings, ("emit", stage)]
        )
        diagnostics = tuple(Diagnostic(SEVERITIES[each[0]], *each[1:]) for each in found)
        if not succeeded:
            raise CompileError(log.rstrip(), diagnostics)
        return diagnostics, binary, text, reflection, sites


def compile(
    source: str | bytes | bytearray | memoryview | os.PathLike[str],
    *,
    name: str | None = None,
    **options: Unpack[Options],
) -> Compilation:
    """Compiles MLIR text, MLIR bytecode or SPIR-V, or a file of any of them.

    A string is a path if it is one line that ends in .mlir, .mlirbc, .spv or the suffix of a
    shading language. `name` is the file name in locations.
    """
    settings = [setting for key, value in options.items() for setting in _spell(key, value)]
    # As on a command line, `bounds` overrides `check`.
    settings.sort(key=lambda setting: setting[0] != "check")
    if isinstance(source, str):
        if "\n" in source or not source.lower().endswith(SUFFIXES):
            return Compilation(source.encode(), name or "<input>", settings)
        source = Path(source)
    if isinstance(source, os.PathLike):
        return Compilation(Path(source).read_bytes(), name or os.fspath(source), settings)
    return Compilation(bytes(memoryview(source)), name or "<input>", settings)
