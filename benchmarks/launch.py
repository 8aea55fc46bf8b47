"""Times the first launch and a cached launch of one kernel here, in SlangPy and in wgpu-py.

Each library divides 1,024 integers on the same Vulkan device and waits for the result, which is
checked. Each sample is a fresh process, with drivers' disk caches off, and the libraries take
turns. A figure is the median over the samples.

  start    importing the library (NumPy is already loaded) and opening the device
  first    from source text and NumPy arrays to a NumPy result: compiling, buffers, one launch
  cached   a later launch on arrays that stay on the device, and the wait for it
  arrays   a later launch that uploads both inputs and reads the result back

Only this package also checks the kernel's assert and indices, and reads a report.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

COUNT = 1024
COLUMNS = ("start", "first", "cached", "arrays")
#: Launches on resident arrays, and on NumPy arrays.
Launches = tuple[Callable[[], object], Callable[[], Any]]
Opened = tuple[str, Callable[[Any, Any], Launches]]

SLANG = """
[shader("compute")] [numthreads(64, 1, 1)]
void main(uint3 id: SV_DispatchThreadID, StructuredBuffer<uint> a, StructuredBuffer<uint> b,
          RWStructuredBuffer<uint> result) {
  if (id.x < result.getCount()) result[id.x] = a[id.x] / b[id.x];
}
"""
WGSL = """
@group(0) @binding(0) var<storage, read> a: array<u32>;
@group(0) @binding(1) var<storage, read> b: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < arrayLength(&result)) { result[id.x] = a[id.x] / b[id.x]; }
}
"""


def open_shaderdialect(selector: str) -> Opened:
    import shaderdialect as sd

    sd.set_default_device(sd.Device(selector))

    def prepare(a: Any, b: Any) -> Launches:
        @sd.compute(workgroup_size=64)
        def divide(
            a: sd.Buffer[np.uint32], b: sd.Buffer[np.uint32], result: sd.Buffer[np.uint32]
        ) -> None:
            i = sd.global_id().x
            if i < len(result):
                assert b[i] != 0, f"cannot divide {a[i]} by zero"
                result[i] = a[i] // b[i]

        result = np.zeros_like(a)
        resident = [sd.to_device(array) for array in (a, b, result)]

        def on_arrays() -> Any:
            divide.launch(COUNT, a, b, result)
            return result

        return lambda: divide.launch(COUNT, *resident), on_arrays

    return sd.default_device().name, prepare


def open_slangpy(name: str) -> Opened:
    spy = importlib.import_module("slangpy")
    adapters = spy.Device.enumerate_adapters(spy.DeviceType.vulkan)
    adapter = next(each for each in adapters if each.name == name)
    device = spy.Device(type=spy.DeviceType.vulkan, adapter_luid=adapter.luid)

    def prepare(a: Any, b: Any) -> Launches:
        module = device.load_module_from_source("divide", SLANG)
        program = device.link_program([module], [module.entry_point("main")])
        kernel = device.create_compute_kernel(program)
        usage = spy.BufferUsage.shader_resource | spy.BufferUsage.unordered_access
        x, y, result = (device.create_buffer(size=a.nbytes, usage=usage) for _ in range(3))

        def resident() -> None:
            kernel.dispatch(thread_count=[COUNT, 1, 1], a=x, b=y, result=result)
            device.wait()

        def on_arrays() -> Any:
            x.copy_from_numpy(a)
            y.copy_from_numpy(b)
            kernel.dispatch(thread_count=[COUNT, 1, 1], a=x, b=y, result=result)
            return result.to_numpy().view(np.uint32)

        return resident, on_arrays

    return device.info.adapter_name, prepare


def open_wgpu(name: str) -> Opened:
    wgpu = importlib.import_module("wgpu")
    importlib.import_module("wgpu.backends.wgpu_native.extras").set_instance_extras(
        backends=["Vulkan"]
    )
    adapter = next(
        each for each in wgpu.gpu.enumerate_adapters_sync() if each.info["device"] == name
    )
    device = adapter.request_device_sync()

    def prepare(a: Any, b: Any) -> Launches:
        stage = {"module": device.create_shader_module(code=WGSL), "entry_point": "main"}
        pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
        usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
        buffers = [device.create_buffer(size=a.nbytes, usage=usage) for _ in range(3)]
        entries = [{"binding": i, "resource": {"buffer": each}} for i, each in enumerate(buffers)]
        group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

        def submit() -> None:
            encoder = device.create_command_encoder()
            commands = encoder.begin_compute_pass()
            commands.set_pipeline(pipeline)
            commands.set_bind_group(0, group)
            commands.dispatch_workgroups(COUNT // 64)
            commands.end()
            device.queue.submit([encoder.finish()])

        def resident() -> None:
            submit()
            device.queue.on_submitted_work_done_sync()

        def on_arrays() -> Any:
            device.queue.write_buffer(buffers[0], 0, a)
            device.queue.write_buffer(buffers[1], 0, b)
            submit()
            return np.frombuffer(device.queue.read_buffer(buffers[2]), np.uint32)

        return resident, on_arrays

    return adapter.info["device"], prepare


LIBRARIES = {"shaderdialect": open_shaderdialect, "slangpy": open_slangpy, "wgpu": open_wgpu}


def median_time(function: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def sample(library: str, device: str, repeats: int) -> dict[str, Any]:
    a, b = np.arange(COUNT, dtype=np.uint32), np.full(COUNT, 3, np.uint32)
    start = time.perf_counter()
    name, prepare = LIBRARIES[library](device)
    opened = time.perf_counter()
    resident, on_arrays = prepare(a, b)
    result = on_arrays()
    launched = time.perf_counter()
    np.testing.assert_array_equal(result, a // 3)
    times = (
        opened - start,
        launched - opened,
        median_time(resident, repeats),
        median_time(on_arrays, repeats),
    )
    return {"device": name, **dict(zip(COLUMNS, times, strict=True))}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="", help="an index, or a part of a name or type")
    parser.add_argument("--samples", type=int, default=7, help="processes for each library")
    parser.add_argument("--repeats", type=int, default=1000, help="cached launches in each")
    parser.add_argument("--sample", choices=LIBRARIES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.sample:
        return print(json.dumps(sample(options.sample, options.device, options.repeats)))

    environment = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
    device = options.device
    samples: dict[str, list[dict[str, Any]]] = {library: [] for library in LIBRARIES}
    for _ in range(options.samples):
        for library, taken in samples.items():
            flags = [f"--sample={library}", f"--device={device}", f"--repeats={options.repeats}"]
            output = subprocess.check_output([sys.executable, __file__, *flags], env=environment)
            taken.append(json.loads(output.splitlines()[-1]))
            device = taken[-1]["device"]
    print(f"{device}, in milliseconds\n{'':14}" + "".join(f"{column:>10}" for column in COLUMNS))
    for library, taken in samples.items():
        medians = (statistics.median(each[column] for each in taken) for column in COLUMNS)
        print(f"{library:14}" + "".join(f"{seconds * 1000:10.3f}" for seconds in medians))
    return None


if __name__ == "__main__":
    main()
