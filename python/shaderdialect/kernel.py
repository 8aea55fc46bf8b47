"""Kernels: compiled at their first launch, and kept for the next."""

import functools
import inspect
import operator
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from types import FrameType
from typing import Any, NoReturn, Unpack, overload

import numpy as np

from . import _native, compiler
from .arguments import Array, flatten, is_same_view, make_parameter, overlap
from .arrays import DeviceArray
from .datatypes import BufferType, layout
from .device import Device, default_device
from .errors import CompileError, Diagnostic, ShaderWarning
from .frontend.entry import Aliases, Program, translate
from .frontend.source import Source
from .picture import Picture
from .pipelines import Pipeline, find_lead
from .queues import Queue, run_now, wait_for_results

REPORT_BYTES = 256 * 1024
Function = Callable[..., Any]
Checks = tuple[str, ...]

_default_checks: Checks = ()


def set_default_checks(check: str | Iterable[str] | None) -> None:
    """Adds these kinds of check, or "all", to every later launch; None adds none again.

    A kernel's own `check` comes after them, so its "no-race" takes that kind away.
    """
    global _default_checks
    checks = compiler.list_checks(check)
    # A wrong name is refused here, and not at some launch.
    _native.check_options([("check", each) for each in checks])
    _default_checks = checks


def _extent(what: str, given: int | Sequence[int], least: int) -> tuple[int, ...]:
    if type(given) is int and least <= given < 2**32:
        return given, 1, 1
    listed: Any = given if isinstance(given, (tuple, list)) else [given]
    try:
        sizes = [*map(operator.index, listed)]
    except TypeError:
        raise TypeError(f"{what} is an integer or a tuple of them, not {given!r}") from None
    if not 1 <= len(sizes) <= 3 or min(sizes) < least or max(sizes) >= 2**32:
        raise ValueError(f"{what} is one to three numbers from {least} to 2**32 - 1, not {given}")
    return (*sizes, 1, 1)[:3]


class _Variant:
    """A translation, with its pipeline on each device that has run it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        parameters = [(n, i, t) for i, (n, t) in enumerate(program.parameters.items())]
        self.buffers = [
            make_parameter(n, i, t) for n, i, t in parameters if isinstance(t, BufferType)
        ]
        self.strides = [layout(each.type.element).itemsize for each in self.buffers]
        self.values = [(n, i, t) for n, i, t in parameters if not isinstance(t, BufferType)]
        #: The buffers that may not overlap unless they are the same array, by binding.
        self.pairs = [
            (first, second)
            for second in range(len(self.buffers))
            for first in range(second)
            if first in program.written or second in program.written
        ]
        #: By the limit of workgroup memory and the default checks that each was made for.
        self.compilations: dict[tuple[int, Checks], compiler.Compilation] = {}
        self.pipelines: dict[tuple[Device, Checks], Pipeline] = {}


class Kernel:
    """What compute and fragment kernels share."""

    takes_default_checks = True

    def __init__(
        self,
        function: Function,
        workgroup_size: tuple[int, ...] | None,
        report_size: int,
        options: compiler.Options,
    ) -> None:
        self._source = Source(function)
        self._workgroup_size = workgroup_size
        self._report_size = operator.index(report_size)
        if not 64 <= report_size < 2**32:
            raise ValueError(f"report_size is from 64 to 2**32 - 1 bytes, not {report_size}")
        self._options: compiler.Options = {"abort": "report", **options}
        self._options["check"] = compiler.list_checks(options.get("check"))
        self._variants: dict[tuple[Aliases, bool], _Variant] = {}
        self._lock = threading.RLock()
        functools.update_wrapper(self, function, updated=())

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        method = "launch" if self._workgroup_size else "render"
        raise TypeError(f"a kernel is not called; use {self._source.name}.{method}(size, ...)")

    def compile(self, **options: Unpack[compiler.Options]) -> compiler.Compilation:
        """The binary that a launch runs, but for `options` and the default checks.

        It needs no device, so it knows of no `workgroup_memory_limit` but one that is given.
        """
        return self._compile(self._variant(()).program, self._options | options)

    def _compile(self, program: Program, options: compiler.Options) -> compiler.Compilation:
        if program.subgroup_use and options.get("target_env") == "vulkan1.0":
            source, node = program.subgroup_use
            raise source.error(node, 'subgroups need a target_env of "vulkan1.1" or later')
        if program.warnings and options.get("warnings_are_errors"):
            _, message, file, line, column = program.warnings[0]
            error = Diagnostic("error", message, file, line, column)
            raise CompileError(f"{file}:{line}:{column}: error: {message}", [error])
        made = compiler.compile(program.text, name=f"<{self._source.name}>", **options)
        made.diagnostics = (*program.warnings, *made.diagnostics)
        return made

    def _variant(self, aliases: Aliases, has_starts: bool = False) -> _Variant:
        with self._lock:
            variant = self._variants.get((aliases, has_starts))
            if variant is None or not variant.program.captures.are_current():
                try:
                    program = translate(self._source, self._workgroup_size, aliases, has_starts)
                except CompileError as error:
                    # The error has the user's line, and the translator's frames would bury it.
                    raise error.with_traceback(None) from None
                variant = self._variants[aliases, has_starts] = _Variant(program)
            return variant

    def _pipeline(self, variant: _Variant, device: Device, checks: Checks) -> Pipeline:
        with self._lock:
            limit = self._options.get("workgroup_memory_limit")
            if limit is None:
                limit = device.workgroup_memory_limit
            if (limit, checks) not in variant.compilations:
                options = self._options | {
                    "workgroup_memory_limit": limit,
                    "check": (*checks, *self._options["check"]),
                }
                made = self._compile(variant.program, options)
                for severity, message, file, line, _ in made.diagnostics:
                    if severity == "warning":
                        warnings.warn_explicit(message, ShaderWarning, file, line)
                variant.compilations[limit, checks] = made
            if (device, checks) not in variant.pipelines:
                variant.pipelines[device, checks] = Pipeline(
                    device, variant.program, variant.compilations[limit, checks], self._report_size
                )
            return variant.pipelines[device, checks]

    def _find_leads(self, variant: _Variant, arrays: list[Array], checks: Checks) -> dict[int, int]:
        """By binding, for the slices that can be used in place although they are not aligned.

        A finding would name an element by its place in the binding, and an access that goes on
        could reach the lead. Such a kernel works on copies.
        """
        options = self._options
        if checks or options["check"] or options.get("robust") or options.get("on_failure"):
            return {}
        leads = map(find_lead, arrays, variant.strides)
        return {binding: lead for binding, lead in enumerate(leads) if lead}

    @staticmethod
    def _find_aliases(variant: _Variant, arrays: list[Array]) -> Aliases:
        """Parameters that get one array become one buffer, so each sees the other's stores."""
        owners: dict[int, int] = {}
        for first, second in variant.pairs:
            if not overlap(arrays[first], arrays[second]):
                continue
            a, b = variant.buffers[first], variant.buffers[second]
            if a.type != b.type or not is_same_view(arrays[first], arrays[second]):
                cure = "pass the very same array or a copy"
                if a.type != b.type:
                    cure = f"one is a {a.type} and the other a {b.type}, so pass a copy"
                raise ValueError(
                    f"arguments '{a.name}' and '{b.name}' overlap, and the kernel writes to one; "
                    + cure
                )
            owners[second] = next(
                index
                for index, other in enumerate(variant.buffers)
                if other.type == b.type
                and overlap(arrays[index], arrays[second])
                and is_same_view(arrays[index], arrays[second])
            )
            if owners[second] != first:
                owners[first] = owners[second]
        return tuple(sorted(owners.items())) if owners else ()

    def _run(
        self,
        queue: Queue | None,
        size: tuple[int, ...],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        picture: Picture | None,
        caller: FrameType,
    ) -> None:
        """Without a queue, this waits for the launch."""
        # In the child of a fork, a thread that is gone may hold the kernel's lock.
        _native.check_process()
        variant = self._variant(())
        if keywords or len(arguments) != len(variant.program.parameters):
            bound = inspect.signature(self._source.function).bind(*arguments, **keywords)
            bound.apply_defaults()
            arguments = bound.args
        arrays = [each.check(arguments[each.position]) for each in variant.buffers]
        aliases = self._find_aliases(variant, arrays)
        checks = _default_checks if self.takes_default_checks else ()
        leads = {}
        for array in arrays:
            if isinstance(array, DeviceArray) and not array.is_bindable:
                leads = self._find_leads(variant, arrays, checks)
                break
        if aliases or leads:
            variant = self._variant(aliases, bool(leads))
        program = variant.program

        numbers: list[Any] = []
        for name, position, type in variant.values:
            flatten(name, type, arguments[position], numbers)
        for binding, axis in program.passed_sizes:
            if axis is None:
                numbers.append(leads.get(binding, 0) // variant.strides[binding])
            else:
                numbers.append(arrays[binding].shape[axis])
        packed = program.packing.pack(*numbers)

        device = queue.device if queue else None
        for binding, array in enumerate(arrays):
            if not isinstance(array, np.ndarray):
                device = device or array.device
                if array.device is not device:
                    where = "on the stream's device" if queue else "on one device"
                    raise ValueError(f"the device arrays of one launch must be {where}")
            elif binding in program.written and not array.flags.writeable:
                name = variant.buffers[binding].name
                raise ValueError(f"the kernel writes to '{name}', but that array is read-only")
            else:
                wait_for_results(array)
        device = device or default_device()
        key = device, checks
        pipeline = variant.pipelines.get(key) or self._pipeline(variant, *key)

        def submit(queue: Queue) -> None:
            pipeline.launch(queue, size, arrays, leads, packed, picture, caller)

        if queue:
            with queue.lock:
                submit(queue)
        else:
            run_now(device, submit)


class ComputeKernel(Kernel):
    _workgroup_size: tuple[int, ...]

    def launch(self, size: int | Sequence[int], /, *arguments: Any, **keywords: Any) -> None:
        """Runs `size` invocations, rounded up to whole workgroups, and waits for them."""
        self._run(None, self._count_groups(size), arguments, keywords, None, sys._getframe(1))

    def enqueue(
        self,
        queue: Queue,
        size: int | Sequence[int],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        caller: FrameType,
    ) -> None:
        """For the package's own use; see `Stream.launch`."""
        self._run(queue, self._count_groups(size), arguments, keywords, None, caller)

    def _count_groups(self, size: int | Sequence[int]) -> tuple[int, ...]:
        x, y, z = _extent("the size of a launch", size, 0)
        width, height, depth = self._workgroup_size
        return -(-x // width), -(-y // height), -(-z // depth)


class FragmentKernel(Kernel):
    def render(self, size: tuple[int, int], /, *arguments: Any, **keywords: Any) -> Picture:
        """Runs the kernel for each pixel of a picture whose `size` is (width, height)."""
        if not isinstance(size, (tuple, list)) or len(size) != 2:
            raise TypeError(f"the size of a picture is (width, height), not {size!r}")
        extent = _extent("the size of a picture", size, 1)
        picture = Picture((extent[1], extent[0], 4), np.float32)
        self._run(None, extent, arguments, keywords, picture, sys._getframe(1))
        return picture


@overload
def compute(function: Function, /) -> ComputeKernel: ...
@overload
def compute(
    *,
    workgroup_size: int | Sequence[int] = 64,
    report_size: int = REPORT_BYTES,
    **options: Unpack[compiler.Options],
) -> Callable[[Function], ComputeKernel]: ...
def compute(
    function: Function | None = None,
    /,
    *,
    workgroup_size: int | Sequence[int] = 64,
    report_size: int = REPORT_BYTES,
    **options: Unpack[compiler.Options],
) -> ComputeKernel | Callable[[Function], ComputeKernel]:
    """Makes a compute kernel of a function. `options` are those of `compile`."""
    size = _extent("workgroup_size", workgroup_size, 1)

    def decorate(function: Function) -> ComputeKernel:
        return ComputeKernel(function, size, report_size, options)

    return decorate if function is None else decorate(function)


@overload
def fragment(function: Function, /) -> FragmentKernel: ...
@overload
def fragment(
    *, report_size: int = REPORT_BYTES, **options: Unpack[compiler.Options]
) -> Callable[[Function], FragmentKernel]: ...
def fragment(
    function: Function | None = None,
    /,
    *,
    report_size: int = REPORT_BYTES,
    **options: Unpack[compiler.Options],
) -> FragmentKernel | Callable[[Function], FragmentKernel]:
    """Makes a fragment kernel of a function that returns a pixel's vec3 or vec4."""

    def decorate(function: Function) -> FragmentKernel:
        return FragmentKernel(function, None, report_size, options)

    return decorate if function is None else decorate(function)
