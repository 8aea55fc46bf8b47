"""Work that a device has been given, and the prints, warnings and aborts that come of it."""

import atexit
import contextlib
import itertools
import sys
import threading
import traceback
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from types import FrameType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _native
from .device import Device
from .errors import DeviceError, ShaderWarning
from .report import Event, Frame, Report, ShaderAbort, from_native, make_abort

#: A queue finishes its work before it remembers more host arrays or lines than these.
MAX_HOST_WRITES = 64
MAX_ORIGINS = 1024
#: Larger scratch memory does not outlast a wait.
MAX_SCRATCH_BYTES = 32 << 20

_tags = itertools.count(1)
_warned: dict[Any, Any] = {}
_queues: "weakref.WeakSet[Queue]" = weakref.WeakSet()
#: The queues of the streams that have unfinished work, which outlives a stream that is dropped.
_busy: set["Queue"] = set()
#: Whether Ctrl-C ended the last wait. If so, the process exits without another.
_was_interrupted = False


class Written:
    """What a stream writes. To read it is to wait for that stream."""

    #: The queue, and the number of its waits by then.
    writer: "tuple[Queue, int] | None" = None

    def wait_for_writer(self) -> None:
        if (writer := self.writer) and writer[0].waits == writer[1]:
            writer[0].wait()


class Memory(Written):
    """A device's buffer, whose contents start undefined."""

    def __init__(self, device: Device, size: int) -> None:
        self.device, self.size = device, size
        self.native = device.native.create_buffer(size)
        #: As many bytes of the host that are never touched, for NumPy to work out views on.
        self.stand_in: NDArray[np.uint8] | None = None


class Mark(Written):
    """A moment on the device's clock."""

    ticks: int | None = None


class Pipeline(Protocol):
    native: _native.Kernel

    def restyle(self, event: Event) -> Event: ...
    def describe_missed_races(self) -> str: ...


@dataclass(eq=False)
class Steps:
    """What the host knows of the steps that are under way, or of those of a recording."""

    #: By tag: what a step does, and the line that queued it.
    origins: dict[int, "tuple[Pipeline | Mark | Steps, Frame]"] = field(default_factory=dict)
    tags: dict[object, int] = field(default_factory=dict)
    scratch: dict[Hashable, Memory] = field(default_factory=dict)
    #: For a recording alone.
    written: set[Written] = field(default_factory=set)


def _warn(text: str, frame: Frame) -> None:
    warnings.warn_explicit(text, ShaderWarning, frame.file, frame.line, registry=_warned)


class Queue:
    """A native stream. Whoever adds to it holds its lock."""

    _abort: ShaderAbort | None = None

    def __init__(self, device: Device, stream: object = None) -> None:
        """Without a stream, each piece of work is waited for by the call that adds it."""
        _native.check_process()
        self.device = device
        self.native = device.native.create_stream()
        self.lock = threading.RLock()
        self.waits = 0
        self.recording: Steps | None = None
        self._stream = None if stream is None else weakref.ref(stream)
        self._steps = Steps()
        #: The arrays that unfinished steps write, each with the dense one that they go through.
        self._host_writes: list[tuple[NDArray[Any], NDArray[Any]]] = []
        self._outcomes: deque[tuple[int, int, Any]] = deque()
        self._later_aborts = 0
        if self._stream:
            _queues.add(self)
            for other in tuple(_busy):
                other._finish_if_dropped()

    def __del__(self) -> None:
        if self._abort and not sys.is_finalizing() and not _is_forked():
            self.show_abort()

    def _finish_if_dropped(self) -> None:
        if self._stream and self._stream() is None and self.lock.acquire(blocking=False):
            try:
                if self.native.poll():
                    self.finish()
            finally:
                self.lock.release()

    def tag(self, subject: Pipeline | Mark | Steps, caller: FrameType) -> int:
        """The number by which an outcome of the next step finds its way back."""
        steps = self.recording or self._steps
        code, line = caller.f_code, caller.f_lineno
        key = subject, code.co_filename, line
        if (tag := steps.tags.get(key)) is None:
            if len(self._steps.origins) >= MAX_ORIGINS:
                self.finish()
            tag = next(_tags)
            steps.origins[tag] = subject, Frame(code.co_name, code.co_filename, line, 0)
            steps.tags[key] = tag
        return tag

    def note_write(self, target: Written) -> None:
        if self.recording:
            self.recording.written.add(target)
        elif self._stream:
            target.writer = self, self.waits

    def scratch(self, purpose: Hashable, size: int) -> Memory:
        """Steps run in order, so each can use what the last one for that purpose did."""
        scratch = (self.recording or self._steps).scratch
        memory = scratch.get(purpose)
        if memory is None or not memory.size // 4 <= size <= memory.size:
            memory = scratch[purpose] = Memory(self.device, -(-size // 4) * 4)
        return memory

    def prepare_host(self, array: NDArray[Any]) -> None:
        """Call this for each host array of a step, before `write_host` for any."""
        if self.recording:
            raise TypeError("a recording takes no arrays of the host; use sd.to_device")
        if len(self._host_writes) >= MAX_HOST_WRITES or self.will_write(array):
            self.finish()

    def will_write(self, array: NDArray[Any]) -> bool:
        return any(np.may_share_memory(array, other) for other, _ in tuple(self._host_writes))

    def write_host(self, array: NDArray[Any], dense: NDArray[Any]) -> None:
        """The next step writes to `dense`, which is `array` or a copy of it."""
        self._host_writes.append((array, dense))

    def forget_host_writes(self, count: int) -> None:
        """Those of a step that was refused."""
        del self._host_writes[len(self._host_writes) - count :]

    def added(self, needs_attention: bool) -> None:
        """Takes what the native stream answers to a step."""
        if self._stream:
            _busy.add(self)
        if needs_attention:
            self._await(for_room=True)

    def _await(self, for_room: bool) -> None:
        global _was_interrupted
        try:
            while not self.native.wait(for_room):
                pass
        except KeyboardInterrupt:
            _was_interrupted = True
            raise
        _was_interrupted = False
        self._outcomes += self.native.take_outcomes()
        while self._outcomes:
            self._handle(*self._outcomes.popleft())

    def finish(self) -> None:
        """Waits, but keeps an abort for `wait`."""
        self._await(for_room=False)
        for array, dense in self._host_writes:
            if dense is not array:
                array[...] = dense
        self._host_writes.clear()
        _busy.discard(self)
        steps = self._steps
        origins = list(steps.origins.values())
        steps.tags.clear()
        steps.origins.clear()
        for purpose, memory in list(steps.scratch.items()):
            if memory.size > MAX_SCRATCH_BYTES:
                del steps.scratch[purpose]
        for subject, frame in origins:
            if isinstance(subject, Steps):
                origins += subject.origins.values()
            elif not isinstance(subject, Mark) and (missed := subject.describe_missed_races()):
                _warn(missed, frame)

    def take_abort(self) -> ShaderAbort | None:
        abort, later = self._abort, self._later_aborts
        self._abort, self._later_aborts = None, 0
        if abort and later:
            abort.add_note(f"{later} later launch{'es' * (later > 1)} of the stream failed too")
        return abort

    def show_abort(self) -> None:
        """For one that nothing can raise any more."""
        if abort := self.take_abort():
            abort.add_note("nothing waited for this launch")
            traceback.print_exception(abort)

    def wait(self) -> None:
        _native.check_process()
        with self.lock:
            self.finish()
            self.waits += 1
            abort = self.take_abort()
        if abort:
            try:
                raise abort
            finally:
                # Or the traceback and this frame would keep each other, and the caller's arrays.
                del abort

    def _handle(self, tag: int, replay_tag: int, content: Any) -> None:
        subject, frame = self._steps.origins[replay_tag or tag]
        callers = [frame]
        if isinstance(subject, Steps):
            subject, frame = subject.origins[tag]
            callers.insert(0, frame)
        assert not isinstance(subject, Steps), "a recording takes over those that it replays"
        if isinstance(subject, Mark):
            subject.ticks = content
        else:
            self._handle_report(from_native(content), subject, callers)

    def _handle_report(self, report: Report, pipeline: Pipeline, callers: list[Frame]) -> None:
        if report.abort_count and not report.only_warns:
            if self._abort:
                self._later_aborts += 1
            else:
                restyled = replace(report, aborts=tuple(map(pipeline.restyle, report.aborts)))
                self._abort = make_abort(restyled, callers if self._stream else ())
        for event in report.prints:
            print(pipeline.restyle(event).message)
        if lost := report.unrecorded_prints:
            _warn(f"{lost} prints did not fit; raise report_size", callers[0])
        for event in report.aborts:
            if event.is_warning:
                text = f"{event.message}\n{event.other}" if event.other else event.message
                _warn(text, event.frames[0])


def wait_for_results(array: NDArray[Any]) -> None:
    """Until no stream has yet to write to an array of the host. Hold no queue's lock meanwhile."""
    for queue in tuple(_busy):
        if queue.will_write(array):
            _native.check_process()
            with queue.lock:
                queue.finish()


def run_now(device: Device, work: Callable[[Queue], None]) -> None:
    """Waits for the work. After an interrupt its queue is dropped, and writes no host array."""
    try:
        queue = device.idle_queues.pop()
    except IndexError:
        queue = Queue(device)
    work(queue)
    queue.finish()
    abort = queue.take_abort()
    device.idle_queues.append(queue)
    if abort:
        try:
            raise abort
        finally:
            del abort


def wait_for_device(device: Device) -> None:
    """For all the work that it has, by an empty step behind it. Ctrl-C ends this."""

    def add_nothing(queue: Queue) -> None:
        queue.added(queue.native.write(queue.scratch("nothing", 4).native, 0, b""))

    run_now(device, add_nothing)


def _is_forked() -> bool:
    try:
        _native.check_process()
    except DeviceError:
        return True
    return False


@atexit.register
def _finish_all() -> None:
    """No abort goes unsaid, and the driver is not taken down while it works."""
    last_error = getattr(sys, "last_value", None)
    if _is_forked() or _was_interrupted or isinstance(last_error, KeyboardInterrupt):
        return
    with contextlib.suppress(KeyboardInterrupt):
        for queue in list(_queues):
            with queue.lock:
                queue.finish()
                queue.show_abort()
        while not _native.wait_for_abandoned_work():
            pass
