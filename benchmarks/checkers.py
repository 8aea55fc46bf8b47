"""The ways to run a Vulkan program that the benchmarks compare: plain, ours and GPU-AV."""

import argparse
import json
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# The validation layer with only the checks that it adds to shaders.
GPU_AV_SETTINGS = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_GPUAV_ENABLE": "1",
    "VK_LAYER_GPUAV_SAFE_MODE": "1",
    "VK_LAYER_GPUAV_BUFFERS_VALIDATION": "0",
    "VK_LAYER_GPUAV_POST_PROCESS_DESCRIPTOR_INDEXING": "0",
    "VK_LAYER_VALIDATE_CORE": "0",
    "VK_LAYER_THREAD_SAFETY": "0",
    "VK_LAYER_STATELESS_PARAM": "0",
    "VK_LAYER_OBJECT_LIFETIME": "0",
    "VK_LAYER_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
    "VK_LAYER_REPORT_FLAGS": "error",
}


class BenchmarkError(Exception):
    pass


class Launch(NamedTuple):
    prefix: list[str]
    environment: dict[str, str]


class Checker:
    """No checker at all, which the others are divided by."""

    def __init__(self, name: str = "plain") -> None:
        self.name = name

    def launch(self, folder: Path) -> Launch:
        """How to start a program whose shader caches, and the checker's log, are in `folder`."""
        (folder / "driver").mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if k != "VK_INSTANCE_LAYERS"}
        caches = {
            "__GL_SHADER_DISK_CACHE": "1",
            "__GL_SHADER_DISK_CACHE_PATH": str(folder / "driver"),
            "__GL_SHADER_DISK_CACHE_SKIP_CLEANUP": "1",
            "MESA_SHADER_CACHE_DISABLE": "false",
            "MESA_SHADER_CACHE_DIR": str(folder / "driver"),
        }
        return Launch([], inherited | caches)

    def has_succeeded(self, status: int) -> bool:
        return status == 0

    def remove_own_lines(self, output: str) -> str:
        return output

    def take_remarks(self, folder: Path) -> list[str]:
        """What the checker found or left out in the last run. It fails if it checked nothing."""
        return []


class Sanitizer(Checker):
    def __init__(self, name: str, command: Sequence[str]) -> None:
        super().__init__(name)
        self.command = command

    def launch(self, folder: Path) -> Launch:
        files = [f"--{flag}={folder / flag}" for flag in ("cache", "json", "log")]
        return super().launch(folder)._replace(prefix=[*self.command, *files, "--"])

    def has_succeeded(self, status: int) -> bool:
        return status in (0, 2)

    def take_remarks(self, folder: Path) -> list[str]:
        summary = json.loads((folder / "json").read_text(encoding="utf-8"))
        (folder / "json").unlink()
        if not summary["shaders"]["checked"]:
            raise BenchmarkError(f"{self.name} checked no shader")
        return [
            *(f"{finding['severity']}: {finding['message']}" for finding in summary["findings"]),
            *(f"skipped: {shader['reason']}" for shader in summary["shaders"]["skipped"]),
            *summary["shortfalls"],
        ]


class GpuAv(Checker):
    def __init__(self, manifests: Path | None) -> None:
        super().__init__("GPU-AV")
        self.manifests = manifests

    def launch(self, folder: Path) -> Launch:
        launch = super().launch(folder)
        launch.environment.update(GPU_AV_SETTINGS, VK_LAYER_LOG_FILENAME=str(folder / "log"))
        if self.manifests:
            launch.environment["VK_LAYER_PATH"] = str(self.manifests.resolve())
        return launch

    def remove_own_lines(self, output: str) -> str:
        return re.sub(r"Validation Layer Info - .*\n", "", output)

    def take_remarks(self, folder: Path) -> list[str]:
        log = folder / "log"
        if not log.exists():
            raise BenchmarkError(
                "the validation layer was not loaded; VK_LOADER_DEBUG=error says why. "
                "--gpu-av names the folder of its manifest, and --no-gpu-av leaves it out"
            )
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        log.unlink()
        return [line for line in lines if line.startswith("Validation Error")]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("checkers").add_argument
    add(
        "--sanitizer",
        action="append",
        metavar="COMMAND",
        help="shader-sanitize, with any flags; repeat it to compare several",
    )
    add("--gpu-av", type=Path, metavar="DIR", help="the folder of the validation layer's manifest")
    add("--no-gpu-av", action="store_true", help="leaves GPU-AV out")


def from_options(options: argparse.Namespace) -> list[Checker]:
    """The checkers that were asked for, the plain run first."""
    commands = [shlex.split(command) for command in options.sanitizer or ["shader-sanitize"]]
    checkers = [Checker()]
    for number, command in enumerate(commands, 1):
        if not command or not shutil.which(command[0]):
            raise BenchmarkError(f"cannot find '{shlex.join(command)}'; --sanitizer names it")
        checkers.append(Sanitizer("ours" if len(commands) == 1 else f"ours {number}", command))
    return checkers if options.no_gpu_av else [*checkers, GpuAv(options.gpu_av)]


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table, whose heading is the first row."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for cells in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        print("|", " | ".join(padded), "|", flush=True)
