"""Vulkan devices."""

import os
import threading
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from .queues import Queue


class Device:
    """`selector` is an index, or a part of a name or type. By default a discrete GPU is best."""

    def __init__(self, selector: str | int = "") -> None:
        self.native = _native.open_device(str(selector))
        self.name = self.native.name()
        #: The most workgroup memory that a kernel may use here, in bytes.
        self.workgroup_memory_limit = self.native.workgroup_memory_limit()
        self.buffer_alignment = self.native.buffer_alignment()
        #: For the calls that wait for their own work.
        self.idle_queues: list[Queue] = []

    def __repr__(self) -> str:
        return f"<Device {self.name}>"


_default: Device | None = None
_opening = threading.Lock()
os.register_at_fork(after_in_child=_native.skip_driver_at_exit)


def default_device() -> Device:
    """Where a launch without device arrays runs. It is opened on first use."""
    global _default
    # In the child of a fork, a thread that is gone may hold the lock.
    _native.check_process()
    with _opening:
        _default = _default or Device()
        return _default


def _check(device: Device) -> Device:
    if not isinstance(device, Device):
        raise TypeError(f"expected a Device, such as sd.Device('cpu'), not {device!r}")
    return device


def choose_device(device: Device | None) -> Device:
    """For an argument that may be left out."""
    return default_device() if device is None else _check(device)


def set_default_device(device: Device) -> None:
    global _default
    with _opening:
        _default = _check(device)
