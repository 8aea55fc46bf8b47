"""Streams: launches and copies that do not wait, recordings of them, and timers."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from types import FrameType, TracebackType
from typing import Any, Self

import numpy as np

from . import _native
from .arrays import (
    DeviceArray,
    as_numpy,
    check_same_kind,
    download,
    make_source,
    share_tensor,
    store,
)
from .device import Device, choose_device
from .kernel import ComputeKernel
from .queues import Mark, Queue, Steps, wait_for_results


class Recording:
    """What `Stream.record` has kept. Any stream of the same device can replay it."""

    def __init__(self) -> None:
        self._steps = Steps()
        self._native: _native.Recording | None = None


class Timer:
    """The device's time for what a stream was given within a `with` statement."""

    def __init__(self, stream: "Stream") -> None:
        self._stream = stream
        self._start, self._end = Mark(), Mark()

    def __enter__(self) -> Self:
        self._start, self._end = Mark(), Mark()
        self._stream._mark(self._start, sys._getframe(1))
        return self

    def __exit__(self, type: type[BaseException] | None, *_: object) -> None:
        if type is None:
            self._stream._mark(self._end, sys._getframe(1))

    @property
    def seconds(self) -> float:
        """Waits for the stream. In a recording, this is the time of the last replay."""
        self._end.wait_for_writer()
        if self._start.ticks is None or self._end.ticks is None:
            raise RuntimeError(
                "the timer's `with` statement has not run to its end, "
                "or is in a recording that has not been replayed"
            )
        return self._stream._queue.native.seconds(self._start.ticks, self._end.ticks)


class Stream:
    """Gives work to a device without waiting for it. Threads may share one.

    A device runs its work in the order in which it was given, by whichever stream or call.
    As a context manager, a stream waits at the end.
    """

    def __init__(self, device: Device | None = None) -> None:
        self.device = choose_device(device)
        self._queue = Queue(self.device, self)

    def _lock(self) -> contextlib.AbstractContextManager[bool]:
        # In the child of a fork, a thread that is gone may hold the lock.
        _native.check_process()
        return self._queue.lock

    def launch(
        self, kernel: ComputeKernel, size: int | Sequence[int], /, *arguments: Any, **keywords: Any
    ) -> None:
        """Queues `kernel.launch(size, ...)`.

        An array of the host is read now, and has the kernel's stores after the next wait.
        """
        if not isinstance(kernel, ComputeKernel):
            raise TypeError(f"a stream launches a compute kernel, not {type(kernel).__name__}")
        kernel.enqueue(self._queue, size, arguments, keywords, sys._getframe(1))

    def copy(self, target: Any, source: Any) -> None:
        """Queues a copy between arrays of one shape and dtype. One of them may be the host's."""
        if not isinstance(source, DeviceArray):
            source = as_numpy(source)
        if not isinstance(target, DeviceArray):
            if not isinstance(source, DeviceArray) or not hasattr(target, "__dlpack__"):
                raise TypeError("a stream copies to a device array, or from one to another array")
            if not isinstance(target, np.ndarray):
                target = share_tensor(target)
            if not target.flags.writeable:
                raise ValueError("the target of the copy is read-only")
            wait_for_results(target)
        check_same_kind(target, source)
        self._check_devices(target, source)
        with self._lock():
            if isinstance(target, np.ndarray):
                download(self._queue, target, source)
                return
            if isinstance(source, np.ndarray):
                self._queue.prepare_host(source)
            store(self._queue, target, source)

    def fill(self, array: DeviceArray, value: Any) -> None:
        """Queues `array.fill(value)`."""
        if not isinstance(array, DeviceArray):
            raise TypeError(f"a stream fills a device array, not {type(array).__name__}")
        self._check_devices(array, value)
        source = make_source(array, value)
        with self._lock():
            store(self._queue, array, source)

    def _check_devices(self, *arrays: Any) -> None:
        if any(isinstance(each, DeviceArray) and each.device is not self.device for each in arrays):
            raise ValueError("a stream takes only the device arrays of its own device")

    def wait(self) -> None:
        """Waits for all that was queued, and raises the first ShaderAbort since the last wait."""
        with self._lock():
            if self._queue.recording:
                raise RuntimeError("a stream cannot wait while it records, since nothing runs")
            self._queue.wait()

    def is_done(self) -> bool:
        """Whether `wait` would return at once."""
        with self._lock():
            return self._queue.native.poll()

    @contextlib.contextmanager
    def record(self) -> Iterator[Recording]:
        """Within `with stream.record() as step`, this stream's work is kept and not run."""
        queue, recording = self._queue, Recording()
        with self._lock():
            if queue.recording:
                raise RuntimeError("the stream is already recording")
            queue.native.begin_recording()
            try:
                queue.recording = recording._steps
                yield recording
            finally:
                queue.recording = None
                made = queue.native.end_recording()
            recording._native = made

    def replay(self, recording: Recording) -> None:
        """Queues a recording: the same kernels and numbers, on what its arrays hold by then."""
        if not isinstance(recording, Recording):
            raise TypeError(f"a stream replays a Recording, not {type(recording).__name__}")
        if recording._native is None:
            raise RuntimeError("the recording's `with` statement has not run to its end")
        queue, steps = self._queue, recording._steps
        with self._lock():
            if queue.recording:
                queue.recording.origins |= steps.origins
            tag = 0 if queue.recording else queue.tag(steps, sys._getframe(1))
            for target in steps.written:
                queue.note_write(target)
            queue.added(queue.native.replay(recording._native, tag))

    def timer(self) -> Timer:
        """After `with stream.timer() as timer`, read `timer.seconds`."""
        return Timer(self)

    def _mark(self, mark: Mark, caller: FrameType) -> None:
        with self._lock():
            tag = self._queue.tag(mark, caller)
            self._queue.note_write(mark)
            self._queue.added(self._queue.native.timestamp(tag))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, type: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        if type is None:
            self.wait()

    def __repr__(self) -> str:
        return f"<Stream on {self.device.name}>"
