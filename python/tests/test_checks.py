"""The checks for races, uninitialized values and divergent barriers."""

import traceback

import numpy as np
import pytest

import shaderdialect as sd

REVERSE = """\
@sd.function
def put(tile, i, value):
    tile[i] = value
@sd.compute(workgroup_size=64, {options})
def reverse(data: sd.Buffer[sd.f32], waits: bool):
    tile = sd.workgroup_array(sd.f32, 64)
    i = sd.local_index()
    put(tile, i, data[i])
    if waits:
        sd.barrier()
    data[i] = tile[63 - i]
"""
WRITE, READ = 6, 14


@pytest.fixture(autouse=True)
def no_default_checks():
    yield
    sd.set_default_checks(None)


def numbers():
    return np.arange(64, dtype=np.float32)


@pytest.mark.parametrize("check", [["race"], "race,barrier"])
def test_a_race_shows_both_accesses(load, check):
    kernel = load(REVERSE.format(options=f"check={check!r}")).reverse
    with pytest.raises(sd.ShaderAbort) as caught:
        kernel.launch(64, numbers(), False)
    error = caught.value
    assert error.kind == "race"
    assert {error.frames[0].line, error.other.frames[0].line} == {WRITE, READ}
    assert error.invocation[0] + error.other.invocation[0] == 63
    shown = "".join(traceback.format_exception(error))
    assert "tile[i] = value" in shown and "data[i] = tile[63 - i]" in shown


def test_a_correct_kernel_passes_all_checks_at_each_launch(load):
    kernel = load(REVERSE.format(options="check='all'")).reverse
    data = numbers()
    for _ in range(3):
        kernel.launch(64, data, True)
    assert data.tolist() == numbers()[::-1].tolist()


def test_default_checks_reach_later_launches_alone(load):
    kernel = load(REVERSE.format(options="")).reverse
    exempt = load(REVERSE.format(options="check='no-race'")).reverse
    kernel.launch(64, numbers(), False)
    binary = kernel.compile().binary
    sd.set_default_checks(iter(["race"]))
    with pytest.raises(sd.ShaderAbort):
        kernel.launch(64, numbers(), False)
    exempt.launch(64, numbers(), False)
    assert kernel.compile().binary == binary
    with pytest.raises(ValueError, match="'races' is not one of"):
        sd.set_default_checks("races")
    sd.set_default_checks(None)
    kernel.launch(64, numbers(), False)


def test_a_race_on_a_buffer_spans_workgroups_but_not_launches(load):
    kernel = load("""
        @sd.compute(workgroup_size=1, check="race")
        def mark(data: sd.Buffer[sd.u32], shift: sd.u32):
            data[(sd.global_id().x + shift) % 4] = sd.global_id().x
    """).mark
    data = sd.zeros(4, np.uint32)
    for shift in (0, 1, 1, 2):
        kernel.launch(4, data, shift)
    with pytest.raises(sd.ShaderAbort) as caught:
        kernel.launch(5, data, 0)
    assert {caught.value.invocation, caught.value.other.invocation} == {(0, 0, 0), (4, 0, 0)}


@pytest.mark.parametrize(
    ("kind", "statement"),
    [("uninit", "data[i] = tile[i]"), ("barrier", "if data[i] < 9: sd.barrier()")],
)
@pytest.mark.filterwarnings("ignore:only part of a workgroup")
def test_other_kinds(load, kind, statement):
    kernel = load(f"""\
        @sd.compute(workgroup_size=64, check=["race", "uninit", "barrier"])
        def faulty(data: sd.Buffer[sd.f32]):
            tile = sd.workgroup_array(sd.f32, 64)
            i = sd.local_index()
            {statement}
    """).faulty
    with pytest.raises(sd.ShaderAbort) as caught:
        kernel.launch(64, numbers())
    assert (caught.value.kind, caught.value.frames[0].line) == (kind, 8)
    if kind == "uninit":
        assert ", line 6\n    tile = sd.workgroup_array" in str(caught.value.other)
