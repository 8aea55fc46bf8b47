import copy
import io
import os
import subprocess
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import shaderdialect as sd


@sd.function
def checked_div(a: sd.u32, b: sd.u32) -> sd.u32:
    assert b != 0, f"cannot divide {a} by zero"
    return a // b


@sd.compute(workgroup_size=64)
def divide(a: sd.Buffer[sd.u32], b: sd.Buffer[sd.u32], out: sd.Buffer[sd.u32]):
    i = sd.global_id().x
    if i < len(out):
        out[i] = checked_div(a[i], b[i])


def operands(count=100):
    return (
        np.arange(count, dtype=np.uint32),
        np.full(count, 3, np.uint32),
        np.zeros(count, np.uint32),
    )


def test_abort_has_the_kernels_frames_and_spares_the_device():
    a, b, out = operands()
    b[7] = 0
    with pytest.raises(sd.ShaderAbort, match=r"^cannot divide 7 by zero") as caught:
        divide.launch(100, a, b, out)
    error = caught.value
    assert (error.values, error.invocation, error.count) == ((7,), (7, 0, 0), 1)
    assert [
        (f.name, f.filename, f.line) for f in traceback.extract_tb(error.__traceback__)[-2:]
    ] == [
        ("divide", __file__, "out[i] = checked_div(a[i], b[i])"),
        ("checked_div", __file__, 'assert b != 0, f"cannot divide {a} by zero"'),
    ]
    assert_array_equal(out, np.where(b, a // 3, 0))
    b[7] = 3
    divide.launch(100, a, b, out=out)
    assert_array_equal(out, a // 3)


def test_bad_indices_are_counted():
    a, b, out = operands()
    with pytest.raises(
        sd.ShaderAbort, match=r"index 9\d is out of bounds for `a` of length 90"
    ) as e:
        divide.launch(100, a[:90], b, out)
    assert e.value.count == e.value.report.abort_count == 10


def test_sizes_change_between_launches():
    for count in (1000, 3, 0, 64, 64, 65):
        a, b, out = operands(count)
        divide.launch(count, a, b, out)
        assert_array_equal(out, a // 3)
    divide.launch(64, *operands(0))


def test_strided_and_aliased_arrays():
    a, b, _ = operands()
    out = np.ones(200, np.uint32)
    divide.launch(100, a[::-1], np.broadcast_to(np.uint32(3), 100), out[::2])
    assert_array_equal(out[::2], a[::-1] // 3)
    assert_array_equal(out[1::2], 1)

    @sd.compute(workgroup_size=1)
    def sees_its_store(x: sd.Buffer[int], y: sd.Buffer[int]):
        x[0] = 5
        x[1] = y[0]

    both = np.zeros(2, np.int32)
    sees_its_store.launch(1, both, both[:])
    assert_array_equal(both, [5, 5])
    with pytest.raises(ValueError, match="'a' and 'out' overlap"):
        divide.launch(99, a[1:], b, a[:-1])


def test_wrong_arguments():
    a, b, out = operands()
    for error, text, arguments in [
        (
            TypeError,
            "'a' is a Buffer.u32., so it needs an array of uint32, not int64",
            (a.astype(int), b, out),
        ),
        (TypeError, "not >u4", (a.astype(">u4"), b, out)),
        (TypeError, "not list", ([1], b, out)),
        (TypeError, r"shape \(any\), not \(10, 10\)", (a.reshape(10, 10), b, out)),
        (TypeError, "missing a required argument: 'out'", (a, b)),
        (ValueError, "read-only", (a, b, np.broadcast_to(np.uint32(0), 100))),
    ]:
        with pytest.raises(error, match=text):
            divide.launch(100, *arguments)
    with pytest.raises(TypeError, match="size of a launch"):
        divide.launch(a, b, out)


def test_device_arrays_stay_and_kernels_compile_once(monkeypatch):
    a, b, _ = operands()
    on_device = sd.to_device(a)
    divide.launch(100, on_device, b, on_device)
    monkeypatch.setattr(sd.kernel, "translate", None)
    monkeypatch.setattr(sd.compiler, "compile", None)
    divide.launch(100, on_device, b, on_device)
    assert_array_equal(on_device, a // 9)
    assert_array_equal(sd.zeros(2, sd.vec3).numpy(), np.zeros((2, 3)))
    with pytest.raises(ValueError, match="shape"):
        on_device.assign(a[:5])


def test_threads_share_a_kernel():
    def run(count):
        a, b, out = operands(count)
        divide.launch(count, a, b, out)
        return (out == a // 3).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(1, 200, 7)))


def test_changed_captures_are_seen(load):
    module = load(
        """
        SCALE, TABLE = 2, np.array([1, 2, 3], np.int32)
        @sd.compute(workgroup_size=3)
        def fill(out: sd.Buffer[int]):
            out[sd.local_index()] = TABLE[sd.local_index()] * SCALE
    """,
        name="ü",
    )
    out = np.zeros(3, np.int32)
    for scale, first in ((2, 1), (3, 1), (3, 7)):
        module.SCALE, module.TABLE[0] = scale, first
        module.fill.launch(3, out)
        assert_array_equal(out, module.TABLE * scale)


def test_prints_read_as_in_python(capsys):
    @sd.compute(workgroup_size=1, report_size=1024)
    def talk(x: sd.f32, n: sd.u64, flag: bool, times: int):
        for _ in range(times):
            print(f"{{é}} {x} {x / 3:.2f} {n:#x}", flag, sd.vec2(x, 0.1), (n, "a"), sep="|")

    talk.launch(1, 2, 2**63, True, 1)
    assert capsys.readouterr().out == f"{{é}} 2.0 0.67 {2**63:#x}|True|[2.0, 0.1]|({2**63}, a)\n"
    with pytest.warns(sd.ShaderWarning, match="prints did not fit"):
        talk.launch(1, 2, 0, False, 100)
    with pytest.raises(OverflowError, match="'n': -1"):
        talk.launch(1, 2, -1, True, 1)
    with pytest.raises(TypeError, match="'times' needs int, not float"):
        talk.launch(1, 2, 0, True, 1.5)


def test_odd_messages_arrive(capsys):
    @sd.compute(workgroup_size=1)
    def talk(n: int):
        print(f"\ud800 {n:c}", (n,), [n])
        assert n > 0, "no"

    with pytest.raises(sd.ShaderAbort) as caught:
        talk.launch(1, -1)
    assert capsys.readouterr().out == "\\ud800 -1 (-1,) [-1]\n"
    assert repr(caught.value) == "ShaderAbort('no')"


def test_a_changed_default_is_seen():
    offsets = np.array([1], np.int32)

    @sd.function
    def offset(table=offsets):
        return table[0]

    @sd.compute(workgroup_size=1)
    def kernel(out: sd.Buffer[int]):
        out[0] = offset()

    out = np.zeros(1, np.int32)
    for offsets[0] in (1, 2):
        kernel.launch(1, out)
        assert out[0] == offsets[0]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_device_array_is_its_own(duplicate):
    original = sd.to_device([1, 2])
    other = duplicate(original)
    original.assign([3, 4])
    assert other.numpy().tolist() == [1, 2]


def test_wrong_settings_are_refused_at_once():
    with pytest.raises(TypeError, match="expected a Device"):
        sd.set_default_device("cpu")
    with pytest.raises(ValueError, match="report_size"):
        sd.compute(report_size=-1)(operands)
    assert sd.dtype(sd.vector(2, float)) == sd.dtype(sd.vec2)


def test_fragment_kernel():
    @sd.fragment
    def shade(blue: sd.Buffer[float]) -> sd.vec4:
        x, y = sd.ivec2(sd.frag_coord())
        if x == y == 1:
            sd.discard()
        return sd.vec4(sd.uv(), blue[x], 1)

    blue = np.array([0, 0.25, 0.5, 1], np.float32)
    picture = shade.render((4, 2), blue)
    expected = np.array(
        [[[(x + 0.5) / 4, (y + 0.5) / 2, blue[x], 1] for x in range(4)] for y in (0, 1)]
    )
    expected[1, 1] = 0
    np.testing.assert_allclose(picture, expected, atol=1e-6)
    assert_array_equal(Image.open(io.BytesIO(picture._repr_png_())), np.rint(expected * 255))
    with pytest.raises(sd.ShaderAbort, match="index 4 ") as caught:
        shade.render((5, 1), blue)
    assert caught.value.invocation[:2] == (4, 0)


def test_binary_passes_the_newest_validator():
    validator = os.environ["SHADER_NEWEST_SPIRV_VAL"]
    subprocess.run(
        [validator, "--target-env", "vulkan1.2", "-"], input=divide.compile().binary, check=True
    )


def test_binary_runs_under_wgpu():
    # This loads the Vulkan loader that the package found, and wgpu shares it.
    sd.default_device()
    import wgpu

    (adapter,) = [
        a for a in wgpu.gpu.enumerate_adapters_sync() if a.info["backend_type"] == "Vulkan"
    ]
    device = adapter.request_device_sync()
    made = divide.compile()
    a, b, out = operands()
    b[[7, 70]] = 0
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    arrays = a[:99], b, out, np.zeros(1024, np.uint32)
    buffers = [device.create_buffer_with_data(data=array, usage=usage) for array in arrays]
    assert made.reflection["report"] == {"set": 0, "binding": 3}
    stage = {"module": device.create_shader_module(code=made.binary), "entry_point": "main"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = [{"binding": i, "resource": {"buffer": each}} for i, each in enumerate(buffers)]
    encoder = device.create_command_encoder()
    commands = encoder.begin_compute_pass()
    commands.set_pipeline(pipeline)
    commands.set_bind_group(
        0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    )
    commands.dispatch_workgroups(2)
    commands.end()
    device.queue.submit([encoder.finish()])

    results = np.frombuffer(device.queue.read_buffer(buffers[2]), np.uint32)
    assert_array_equal(results, np.where((b != 0) & (a < 99), a // 3, 0))
    report = sd.decode_report(device.queue.read_buffer(buffers[3]), made.sites)
    divisions, index = sorted(report.aborts, key=lambda event: event.message)
    assert divisions.message in ("cannot divide 7 by zero", "cannot divide 70 by zero")
    assert [frame.function for frame in divisions.frames] == ["checked_div", "divide"]
    assert (divisions.count, index.values, report.abort_count) == (2, (99, 99), 3)


def test_a_kernel_may_fill_the_workgroup_memory_of_its_device():
    words = sd.default_device().workgroup_memory_limit // 4

    def reverse(data: sd.Buffer[sd.u32]):
        tile = sd.workgroup_array(sd.u32, words)
        i = sd.local_index()
        tile[data[i]] = i
        sd.barrier()
        data[i] = tile[3 - i]

    data = np.arange(4, dtype=np.uint32)
    with pytest.warns(sd.ShaderWarning, match="workgroup memory"):
        sd.compute(workgroup_size=4)(reverse).launch(4, data)
    assert data.tolist() == [3, 2, 1, 0]
    roomy = sd.compute(workgroup_size=4, workgroup_memory_limit=words * 8)(reverse)
    with pytest.raises(sd.DeviceError, match="past the device's limit"):
        roomy.launch(4, data)


def test_a_kernel_goes_on_after_a_bad_read():
    def shift(a: sd.Buffer[sd.u32], out: sd.Buffer[sd.u32]):
        i = sd.global_id().x
        out[i] = a[i + 2] + 10

    a, out = np.arange(4, dtype=np.uint32), np.zeros(4, np.uint32)
    with pytest.raises(sd.ShaderAbort, match="out of bounds for `a` of length 4") as caught:
        sd.compute(workgroup_size=4, on_failure="continue")(shift).launch(4, a, out)
    assert out.tolist() == [12, 13, 10, 10]
    assert [(event.kind, event.count) for event in caught.value.report.aborts] == [("bounds", 2)]

    # The range that is bound is checked by lavapipe whether or not robustness is enabled.
    out[:] = 0
    with pytest.warns(sd.ShaderWarning, match="out of bounds for `a`"):
        sd.compute(workgroup_size=4, robust="buffer")(shift).launch(4, a, out)
    assert out.tolist()[:2] == [12, 13] and out.all()
