"""What the translator doubts, and the names in its messages."""

import numpy as np
import pytest

import shaderdialect as sd

KERNEL = """\
    ROOT, TABLE, SMALL = np.sqrt(2), np.zeros(1025, np.float32), np.zeros(1024, np.float32)
    @sd.function
    def half(n): return n / 2
    @sd.compute
    def kernel(i: sd.u32, n: int, x: sd.f32, wide: sd.f64, v: sd.ivec3):
        {}
"""
DOUBTS = {
    "y = i * 0.5": "u32 with float is promoted to f64",
    "y = i * 0.5 + i * 0.25 + x": "convert the integer with sd.f32()",
    "y = x + i": "f32 with u32",
    "y = i / 2": "u32 with int",
    "y = i < x": "u32 with f32",
    "y = v * 0.5": "i32 with float",
    "y = np.sqrt(i)": "u32 is promoted",
    "y = math.log(sd.i64(i))": "i64 is promoted",
    "y = max(i, x)": "u32 with f32",
    "y = np.where(n, i, x)": "u32 with f32",
    "y = sd.u64(i) + v.x": "u64 with i32",
    "y = sd.mix(i, i, 0.5)": "u32 with float",
    "y = x * ROOT": "f32 with a captured np.float64",
    "y = sd.local_array(sd.vec4, 1025)": "its own 4100 numbers",
    "y = TABLE[i]": "'TABLE' is captured",
}


def warnings(load, statement):
    module = load(KERNEL.format(statement))
    return [each for each in module.kernel.compile().diagnostics if each.severity == "warning"]


@pytest.mark.parametrize("statement", DOUBTS)
def test_one_warning_at_the_line(load, statement):
    (warning,) = warnings(load, statement)
    assert DOUBTS[statement] in warning.message
    assert warning.line == 9


def test_a_warning_in_a_helper_points_into_it(load):
    (warning,) = warnings(load, "y = half(i) + half(i + 1) + half(x)")
    assert warning.line == 6


@pytest.mark.parametrize(
    "statement",
    [
        "y = sd.f32(i) * 0.5 + n * 0.5 + n / 2 + math.sqrt(i) + float(i) + sd.u8(i) * x",
        "y = sd.f64(i) * 0.5 + wide * i + np.sqrt(wide) * ROOT",
        "y = sd.local_array(sd.vec4, 1024), sd.workgroup_array(sd.u8, 5000), SMALL[i]",
        # The loop is first translated with the wrong type for `y`.
        "y = 0.0\n        for k in range(n): y = y * i + half(y * i) + wide",
    ],
)
def test_no_warning(load, statement):
    assert warnings(load, statement) == []


def test_a_launch_warns_and_an_option_refuses(load):
    module = load(KERNEL.format("y = i * 0.5"))
    with pytest.warns(sd.ShaderWarning, match="promoted to f64") as caught:
        module.kernel.launch(1, 1, 1, 1, 1, (1, 1, 1))
    assert [(each.filename, each.lineno) for each in caught] == [(module.__file__, 9)]
    with pytest.raises(sd.CompileError, match=":9:9: error: u32 with float"):
        module.kernel.compile(warnings_are_errors=True)


@sd.function
def put(array, index):
    array[index] = 1


def test_an_array_that_is_passed_twice_goes_by_the_name_that_was_used():
    @sd.compute(workgroup_size=1)
    def kernel(way: int, src: sd.Buffer[sd.u32], dst: sd.Buffer[sd.u32], third: sd.Buffer[sd.u32]):
        if way == 0:
            dst[src[0]] = 1
        elif way == 1:
            dst[0] = src[third[0]]
        elif way == 2:
            put(dst, 0)
            put(third, 100)
        else:
            sd.atomic_add(third, 100, 1)

    for way, name in enumerate(["dst", "src", "third", "third"]):
        array = np.array([100], np.uint32)
        with pytest.raises(sd.ShaderAbort, match=f"out of bounds for `{name}`"):
            kernel.launch(1, way, array, array, array)


def test_a_race_on_an_array_that_is_passed_twice_has_both_names():
    @sd.compute(workgroup_size=64, check="race")
    def shift(src: sd.Buffer[sd.u32], dst: sd.Buffer[sd.u32]):
        dst[sd.local_index()] = src[63 - sd.local_index()] + 1

    array = np.arange(64, dtype=np.uint32)
    with pytest.raises(sd.ShaderAbort, match="src = dst"):
        shift.launch(64, array, array)


def test_a_read_only_view_of_the_array_that_is_written():
    @sd.compute(workgroup_size=1)
    def double(src: sd.Buffer[sd.u32], dst: sd.Buffer[sd.u32]):
        dst[0] = 2 * src[0]

    array = np.array([4], np.uint32)
    view = array[:]
    view.flags.writeable = False
    double.launch(1, view, array)
    assert array[0] == 8


def test_captured_arrays_with_the_same_contents_keep_their_names():
    first, second = np.zeros((2, 4), np.int32)

    @sd.compute(workgroup_size=1)
    def kernel(i: int, out: sd.Buffer[int]):
        either = first if i else second
        out[0] = either[0] + first[1] + second[i]

    with pytest.raises(sd.ShaderAbort, match="`second`"):
        kernel.launch(1, 4, np.zeros(1, np.int32))
