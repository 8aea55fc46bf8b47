from typing import Any, TypeAlias

_Value: TypeAlias = tuple[int, int, list[Any]]
_Frame: TypeAlias = tuple[str, str, int, int]
_Other: TypeAlias = tuple[str, list[_Frame], tuple[int, int, int], str]
_Event: TypeAlias = tuple[
    str,
    list[_Value],
    list[_Frame],
    _Other | None,
    str,
    tuple[int, int, int],
    str,
    int,
    str,
    bool,
    int,
    int,
    str,
]
_Report: TypeAlias = tuple[list[_Event], list[_Event], int, int, int, bool]

version: str

def compile(
    source: object, name: bytes, settings: list[tuple[str, str]], /
) -> tuple[bool, list[tuple[int, str, str, int, int]], str, bytes, str, str, bytes]: ...
def check_options(settings: list[tuple[str, str]], /) -> None: ...
def decode(dump: object, shaders: list[bytes], /) -> _Report: ...
def open_device(selector: str, /) -> Device: ...

class Buffer:
    def write(self, source: object, /) -> None: ...
    def read(self, target: object, /) -> None: ...

class Kernel:
    def launch(
        self,
        size: tuple[int, ...],
        buffers: list[tuple[int, object, bool]],
        push_constants: bytes,
        picture: object,
    ) -> _Report | None: ...
    def describe_coverage(self) -> str: ...

class Device:
    def name(self) -> str: ...
    def workgroup_memory_limit(self) -> int: ...
    def create_buffer(self, size: int, /) -> Buffer: ...
    def create_kernel(self, binary: bytes, report_size: int, /) -> Kernel: ...
