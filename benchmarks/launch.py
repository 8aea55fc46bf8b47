"""Times launches of small kernels here, in SlangPy, in wgpu-py and in Taichi's Vulkan back end.

Each library divides 1,024 integers on the same Vulkan device and waits for the result, which is
checked. Each sample is a fresh process, with drivers' disk caches off, and the libraries take
turns. A figure is the median over the samples.

  start    importing the library (NumPy is already loaded) and opening the device
  first    from source text and NumPy arrays to a NumPy result: compiling, buffers, one launch
  cached   a later launch on arrays that stay on the device, and the wait for it
  arrays   a later launch that uploads both inputs and reads the result back
  step     100 launches on 1,024 integers, each of which reads what the last wrote, and one wait

A step takes each library's quickest way; the times of all its ways follow the table. Only this
package also checks asserts and indices, and reads reports. Taichi chooses its own device, the best
one, unless TI_VISIBLE_DEVICE gives an index.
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
STEP = 100
COLUMNS = ("start", "first", "cached", "arrays", "step")
#: Launches on resident arrays, and on NumPy arrays.
Launches = tuple[Callable[[], object], Callable[[], Any]]
#: Ways to run a step, by name, and a way to read the array on which it starts and ends.
Steps = tuple[dict[str, Callable[[], object]], Callable[[], Any]]
Opened = tuple[str, Callable[[Any, Any], Launches], Callable[[Any], Steps]]

SLANG = """
[shader("compute")] [numthreads(64, 1, 1)]
void main(uint3 id: SV_DispatchThreadID, StructuredBuffer<uint> a, StructuredBuffer<uint> b,
          RWStructuredBuffer<uint> result) {
  if (id.x < result.getCount()) result[id.x] = a[id.x] / b[id.x];
}
"""
SLANG_STEP = """
[shader("compute")] [numthreads(64, 1, 1)]
void main(uint3 id: SV_DispatchThreadID, RWStructuredBuffer<uint> a, RWStructuredBuffer<uint> b) {
  b[id.x] = a[(id.x + 100) % 1024] * 3 + 1;
}
"""
WGSL_STEP = """
@group(0) @binding(0) var<storage, read> a: array<u32>;
@group(0) @binding(1) var<storage, read_write> b: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  b[id.x] = a[(id.x + 100) % 1024] * 3 + 1;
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


def then(first: Callable[[], object], second: Callable[[], object]) -> Callable[[], object]:
    return lambda: (first(), second())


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

    def prepare_step(start: Any) -> Steps:
        @sd.compute(workgroup_size=64)
        def advance(a: sd.Buffer[np.uint32], b: sd.Buffer[np.uint32]) -> None:
            i = sd.global_id().x
            b[i] = a[(i + 100) % 1024] * 3 + 1

        a, b, stream = sd.to_device(start), sd.to_device(start), sd.Stream()

        def queue() -> None:
            for _ in range(STEP // 2):
                stream.launch(advance, COUNT, a, b)
                stream.launch(advance, COUNT, b, a)

        with stream.record() as step:
            queue()
        ways = {"replayed": lambda: stream.replay(step), "queued": queue}
        return {name: then(way, stream.wait) for name, way in ways.items()}, a.numpy

    return sd.default_device().name, prepare, prepare_step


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

    def prepare_step(start: Any) -> Steps:
        module = device.load_module_from_source("advance", SLANG_STEP)
        program = device.link_program([module], [module.entry_point("main")])
        kernel = device.create_compute_kernel(program)
        usage = spy.BufferUsage.shader_resource | spy.BufferUsage.unordered_access
        a, b = (device.create_buffer(data=start, usage=usage) for _ in range(2))
        pairs = [(a, b), (b, a)]
        roots = [device.create_root_shader_object(program) for _ in pairs]
        for root, pair in zip(roots, pairs, strict=True):
            cursor = spy.ShaderCursor(root).find_entry_point(0)
            cursor["a"], cursor["b"] = pair
        pipeline, groups = kernel.pipeline, spy.uint3(COUNT // 64, 1, 1)

        def in_one_pass() -> None:
            encoder = device.create_command_encoder()
            with encoder.begin_compute_pass() as commands:
                for root in roots * (STEP // 2):
                    commands.bind_pipeline(pipeline, root)
                    commands.dispatch_compute(groups)
            device.submit_command_buffer(encoder.finish())

        def in_one_encoder() -> None:
            encoder = device.create_command_encoder()
            for x, y in pairs * (STEP // 2):
                kernel.dispatch(thread_count=[COUNT, 1, 1], a=x, b=y, command_encoder=encoder)
            device.submit_command_buffer(encoder.finish())

        ways = {"one pass": in_one_pass, "one encoder": in_one_encoder}
        return (
            {name: then(way, device.wait) for name, way in ways.items()},
            lambda: a.to_numpy().view(np.uint32),
        )

    return device.info.adapter_name, prepare, prepare_step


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

    def prepare_step(start: Any) -> Steps:
        stage = {"module": device.create_shader_module(code=WGSL_STEP), "entry_point": "main"}
        pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
        usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
        a, b = (device.create_buffer_with_data(data=start, usage=usage) for _ in range(2))
        groups = [
            device.create_bind_group(
                layout=pipeline.get_bind_group_layout(0),
                entries=[{"binding": i, "resource": {"buffer": x}} for i, x in enumerate(pair)],
            )
            for pair in ((a, b), (b, a))
        ]

        def in_one_pass() -> None:
            encoder = device.create_command_encoder()
            commands = encoder.begin_compute_pass()
            commands.set_pipeline(pipeline)
            for group in groups * (STEP // 2):
                commands.set_bind_group(0, group)
                commands.dispatch_workgroups(COUNT // 64)
            commands.end()
            device.queue.submit([encoder.finish()])
            device.queue.on_submitted_work_done_sync()

        return {"one pass": in_one_pass}, lambda: np.frombuffer(
            device.queue.read_buffer(a), np.uint32
        )

    return adapter.info["device"], prepare, prepare_step


def open_taichi(name: str) -> Opened:
    ti = importlib.import_module("taichi")
    ti.init(arch=ti.vulkan, enable_fallback=False, offline_cache=False)
    words: Any = ti.types.ndarray(ti.u32, 1)

    def prepare(a: Any, b: Any) -> Launches:
        def divide(a: words, b: words, result: words):  # type: ignore[no-untyped-def]
            ti.loop_config(block_dim=64)
            for i in result:
                result[i] = a[i] // b[i]

        kernel, result = ti.kernel(divide), np.zeros_like(a)
        resident = [ti.ndarray(ti.u32, COUNT) for _ in range(3)]
        resident[1].from_numpy(b)

        def on_arrays() -> Any:
            kernel(a, b, result)
            return result

        return then(lambda: kernel(*resident), ti.sync), on_arrays

    def prepare_step(start: Any) -> Steps:
        # A kernel on fields has no arguments to pass.
        a, b = ti.field(ti.u32, COUNT), ti.field(ti.u32, COUNT)
        a.from_numpy(start)

        def compile(pairs: list[tuple[Any, Any]]) -> Any:
            def advance():  # type: ignore[no-untyped-def]
                for x, y in ti.static(pairs):
                    for i in range(COUNT):
                        y[i] = x[(i + 100) % 1024] * 3 + 1

            return ti.kernel(advance)

        kernels = [compile([(a, b)]), compile([(b, a)])] * (STEP // 2)
        builder = ti.graph.GraphBuilder()
        for kernel in kernels:
            builder.dispatch(kernel)
        graph = builder.compile()
        ways = {"graph": lambda: graph.run({}), "calls": lambda: [kernel() for kernel in kernels]}
        return {name: then(way, ti.sync) for name, way in ways.items()}, a.to_numpy

    return name, prepare, prepare_step


LIBRARIES = {
    "shaderdialect": open_shaderdialect,
    "slangpy": open_slangpy,
    "wgpu": open_wgpu,
    "taichi": open_taichi,
}


def median_time(function: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_steps(prepare: Callable[[Any], Steps], repeats: int) -> dict[str, float]:
    expected = np.arange(COUNT, dtype=np.uint32)
    ways, read = prepare(expected)
    times = {}
    for name, way in ways.items():
        way()
        times[name] = median_time(way, repeats)
        for _ in range(STEP * (repeats + 1)):
            expected = np.roll(expected, -100) * 3 + 1
        np.testing.assert_array_equal(read(), expected)
    return times


def sample(library: str, device: str, repeats: int) -> dict[str, Any]:
    a, b = np.arange(COUNT, dtype=np.uint32), np.full(COUNT, 3, np.uint32)
    start = time.perf_counter()
    name, prepare, prepare_step = LIBRARIES[library](device)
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
    steps = time_steps(prepare_step, max(repeats // 20, 1))
    columns = zip(COLUMNS, (*times, min(steps.values())), strict=True)
    return {"device": name, "steps": steps, **dict(columns)}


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
    for library, taken in samples.items():
        for way in taken[0]["steps"]:
            seconds = statistics.median(each["steps"][way] for each in taken)
            print(f"step, {library}, {way}: {seconds * 1000:.3f}")
    return None


if __name__ == "__main__":
    main()
