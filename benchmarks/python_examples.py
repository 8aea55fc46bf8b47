"""Times two Python examples, with their checks, against the same algorithms in unchecked GLSL.

The GLSL is in twins/. It has each kernel's bindings and push constants, so the example's own host
code queues both, and glslang's binaries reach the driver untouched. Each form is recorded once.
The forms then take turns to replay, and a figure is the median of the device's own time. The
results of each are compared with NumPy's.

  checked    the example as it is, which checks every index and reports
  unchecked  the example with bounds="off" and abort="assume"
  glsl       the twin
"""

import argparse
import importlib.util
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import shaderdialect as sd

HERE = Path(__file__).parent
KERNELS = {
    "radix_sort": ("count", "scan", "scatter"),
    "particles": ("spawn", "advance", "splat", "shade"),
}
FORMS = ("checked", "unchecked", "glsl")
PICTURE_SIZE = 1024
#: Queues one run and gives its time. Then what checks the result.
Run = tuple[Callable[[], float], Callable[[], None]]


class Twin(sd.ComputeKernel):
    """A kernel's parameters, on a binary from elsewhere."""

    binary: bytes

    def _compile(self, program: object, options: object) -> sd.Compilation:
        # This gives the reflection, and the driver gets the binary as it came.
        made = sd.compile(self.binary, bounds="off")
        made.binary = self.binary
        return made


def compile_twins(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for example, kernels in KERNELS.items():
        for name in kernels:
            flags = ["-V", "--quiet", "--target-env", "vulkan1.2", f"-D{name.upper()}"]
            source, target = HERE / "twins" / f"{example}.comp", folder / f"{name}.spv"
            subprocess.run(["glslang", *flags, source, "-o", target], check=True)


def load(example: str, form: str, binaries: Path) -> ModuleType:
    path = HERE.parent / "examples" / "python" / f"{example}.py"
    spec = importlib.util.spec_from_file_location(example, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name in KERNELS[example] if form != "checked" else ():
        kernel = getattr(module, name)
        options: sd.Options = {"bounds": "off", "abort": "assume"}
        parts = kernel.__wrapped__, kernel._workgroup_size, kernel._report_size, options
        if form == "glsl":
            kernel = Twin(*parts)
            kernel.binary = (binaries / f"{name}.spv").read_bytes()
        else:
            kernel = sd.ComputeKernel(*parts)
        setattr(module, name, kernel)
    return module


def replay(stream: sd.Stream, recording: sd.Recording) -> float:
    with stream.timer() as timer:
        stream.replay(recording)
    return timer.seconds


def radix_sort(module: Any, count: int) -> Run:
    numbers = np.random.default_rng(0).integers(0, 2**32, count, np.uint32)
    stream, unsorted, keys = sd.Stream(), sd.to_device(numbers), sd.zeros(count, sd.u32)
    with stream.record() as recording:
        module.radix_sort(stream, keys)

    def run() -> float:
        stream.copy(keys, unsorted)
        return replay(stream, recording)

    return run, lambda: np.testing.assert_array_equal(keys.numpy(), np.sort(numbers))


def particles(module: Any, count: int) -> Run:
    stream, stars = sd.Stream(), sd.zeros(count, module.Star)
    picture = sd.DeviceImage(np.zeros((PICTURE_SIZE, PICTURE_SIZE, 3), np.uint8))
    with stream.record() as recording:
        module.simulate(stream, stars, picture)

    def check() -> None:
        found, some = stars.numpy(), min(count, 20_000)
        expected = module.simulate_in_numpy(some)
        np.testing.assert_allclose(found["position"][:some], expected, atol=1e-3)
        drawn = module.draw_in_numpy(found, PICTURE_SIZE)
        np.testing.assert_allclose(picture.numpy(), drawn * 255, atol=2)

    return lambda: replay(stream, recording), check


def measure(example: str, count: int, rounds: int, binaries: Path) -> list[float]:
    prepare = {"radix_sort": radix_sort, "particles": particles}[example]
    runs = [prepare(load(example, form, binaries), count) for form in FORMS]
    # The first round warms the device up.
    times = [[run() for run, _ in runs] for _ in range(rounds + 1)][1:]
    for _, check in runs:
        check()
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="", help="an index, or a part of a name or type")
    parser.add_argument("--count", type=int, default=2**22, help="keys, and stars")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--prepare", type=Path, help="only compile the GLSL, into this folder")
    parser.add_argument("--binaries", type=Path, help="such a folder, where glslang is missing")
    options = parser.parse_args()
    if options.prepare:
        return compile_twins(options.prepare)

    sd.set_default_device(sd.Device(options.device))
    print(f"{sd.default_device().name}, {options.count} items, in milliseconds")
    print(f"{'':12}" + "".join(f"{form:>12}" for form in FORMS) + f"{'checked/glsl':>14}")
    with tempfile.TemporaryDirectory() as scratch:
        binaries = options.binaries or Path(scratch)
        if not options.binaries:
            compile_twins(binaries)
        for example in KERNELS:
            times = measure(example, options.count, options.rounds, binaries)
            figures = "".join(f"{seconds * 1000:12.3f}" for seconds in times)
            print(f"{example:12}{figures}{times[0] / times[-1]:14.3f}", flush=True)
    print("All results agree with NumPy")
    return None


if __name__ == "__main__":
    main()
