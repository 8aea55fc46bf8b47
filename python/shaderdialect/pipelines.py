"""A compiled kernel on one device, and how a launch's arrays are bound to it."""

from types import FrameType

import numpy as np

from . import _native, compiler
from .arguments import MAX_ELEMENTS, Array
from .arrays import DeviceArray, gather, transfer
from .device import Device
from .errors import DeviceError
from .frontend.entry import Program
from .images import DeviceImage
from .picture import Picture
from .queues import Queue
from .report import Event

#: The number of the host's table that the check for races writes.
SHADOW_TABLE = 1


def find_lead(array: Array, stride: int) -> int:
    """The bytes of whole elements to bind before an array, so that the binding is aligned.

    It is 0 if the array needs none, or if none would do.
    """
    if not isinstance(array, DeviceArray) or array.is_bindable or not array.is_contiguous:
        return 0
    alignment = array.device.buffer_alignment
    if array.size + alignment > MAX_ELEMENTS:
        return 0
    leads = range(0, min(array.offset + 1, alignment * stride), stride)
    return next((lead for lead in leads if (array.offset - lead) % alignment == 0), 0)


class Pipeline:
    """A compilation on one device."""

    def __init__(
        self, device: Device, program: Program, made: compiler.Compilation, report_size: int
    ) -> None:
        self._messages, self._written = program.messages, program.written
        self._sampled = program.sampled
        self.native = device.native.create_kernel(made.binary, report_size)
        reflection = made.reflection
        tables = reflection.get("tables")
        ours = [(each["set"], each["binding"]) for each in (reflection["report"], tables) if each]
        used = [reflection["bindings"][i] for i in reflection["entryPoints"][0]["bindings"]]
        #: Those that a launch passes.
        self.bindings: list[int] = [
            each["binding"] for each in used if (each["set"], each["binding"]) not in ours
        ]
        self._watches_coverage = tables is not None and SHADOW_TABLE in tables["numbers"]

    def launch(
        self,
        queue: Queue,
        size: tuple[int, ...],
        arrays: list[Array],
        leads: dict[int, int],
        packed: bytes,
        picture: Picture | None,
        caller: FrameType,
    ) -> None:
        entries: list[_native._Entry] = []
        host_writes, scattered = [], []
        for binding in self.bindings:
            if binding == len(arrays):
                entries.append((binding, packed, False))
                continue
            array, is_written = arrays[binding], binding in self._written
            if isinstance(array, DeviceArray):
                # A descriptor has no strides, and its offset must be aligned.
                lead = leads.get(binding, 0)
                bound = array if array.is_bindable or lead else gather(queue, binding, array)
                entries.append((binding, bound.native, bound.offset - lead, bound.nbytes + lead))
                if is_written:
                    queue.note_write(array.memory)
                    if bound is not array:
                        scattered.append((array, bound))
            elif isinstance(array, DeviceImage):
                sampler = array.sampler if binding in self._sampled else None
                entries.append((binding, array.native, sampler))
                if is_written:
                    queue.note_write(array)
            else:
                queue.prepare_host(array)
                dense = array if array.flags.c_contiguous else np.ascontiguousarray(array)
                entries.append((binding, dense, is_written))
                if is_written:
                    host_writes.append((array, dense))
        tag = queue.tag(self, caller)
        for array, dense in host_writes:
            queue.write_host(array, dense)
        try:
            needs_attention = queue.native.launch(self.native, size, entries, packed, picture, tag)
        except DeviceError:
            queue.forget_host_writes(len(host_writes))
            raise
        for view, bound in scattered:
            transfer(queue, view, bound)
        queue.added(needs_attention)

    def restyle(self, event: Event) -> Event:
        return self._messages.restyle(event)

    def describe_missed_races(self) -> str:
        """Once, after the first launch that the shadow memory did not cover."""
        if self._watches_coverage and (missed := self.native.describe_coverage()):
            self._watches_coverage = False
            return missed
        return ""
