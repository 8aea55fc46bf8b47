"""Launches of more workgroups than the device takes at once: 65,535 in a row on lavapipe."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaderdialect as sd

PAST = 65535 + 70


@sd.compute(workgroup_size=64)
def double(data: sd.Buffer[sd.u32]):
    i = sd.global_id().x
    data[i] = data[i] * 2 + i


def test_an_array_of_2048_by_2048():
    data = np.full(2048 * 2048, 3, np.uint32)
    double.launch(data.size, data)
    assert_array_equal(data, 6 + np.arange(data.size))
    double.launch(64, data)
    assert data[[1, 64]].tolist() == [15, 70]


@sd.compute(workgroup_size=(2, 1, 3))
def identify(out: sd.Buffer[sd.uvec3, 2]):
    id, size = sd.global_id(), sd.num_workgroups() * sd.uvec3(2, 1, 3)
    row = (id.z * size.y + id.y) * size.x + id.x
    out[row, 0] += id
    out[row, 1] += sd.workgroup_id()
    out[row, 2] += sd.num_workgroups()


@pytest.mark.parametrize("groups", [(PAST, 2, 1), (1, 2 * PAST, 1), (2, 1, PAST), (PAST, 0, PAST)])
def test_ids_are_those_of_the_whole(groups):
    size = np.multiply(groups, (2, 1, 3))
    out = np.zeros((size.prod(), 3, 3), np.uint32)
    identify.launch(tuple(size), out)
    ids = np.stack(np.unravel_index(np.arange(len(out)), size[::-1])[::-1], 1) if len(out) else 0
    assert (out[:, 0] == ids).all()
    assert (out[:, 1] == np.floor_divide(ids, (2, 1, 3))).all()
    assert (out[:, 2] == groups).all()


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.1", "vulkan1.3"])
def test_one_report_covers_all_parts(capsys, target):
    @sd.compute(workgroup_size=1, target_env=target)
    def picky(bad: sd.u32):
        i = sd.global_id().y
        if i == PAST - 1:
            print("last", i)
        assert i % bad != bad - 1, f"at {i}"

    with pytest.raises(sd.ShaderAbort, match=f"at {PAST - 3}") as caught:
        picky.launch((1, PAST), PAST - 2)
    assert (caught.value.invocation, caught.value.count) == ((0, PAST - 3, 0), 1)
    assert capsys.readouterr().out == f"last {PAST - 1}\n"
    with pytest.raises(sd.ShaderAbort) as caught:
        picky.launch((1, PAST), 5)
    assert caught.value.count == PAST // 5


def test_a_kernel_without_ids_runs_as_often():
    @sd.compute(workgroup_size=1)
    def count(total: sd.Buffer[sd.u32]):
        sd.atomic_add(total, 0, 1)

    total, stream = sd.zeros(1, np.uint32), sd.Stream()
    with stream.record() as step:
        stream.launch(count, (2, PAST), total)
    stream.replay(step)
    stream.replay(step)
    assert total[0] == 4 * PAST


@pytest.mark.filterwarnings("ignore:races may have been missed")
@pytest.mark.parametrize("axis", [0, 1])
def test_races_span_parts_and_barriers_hold(axis):
    @sd.compute(workgroup_size=2, check="all")
    def swap(out: sd.Buffer[sd.u32], wrap: sd.u32):
        tile = sd.workgroup_array(sd.u32, 2)
        group = sd.workgroup_id().x + sd.workgroup_id().y
        tile[sd.local_index()] = group + sd.local_index()
        sd.barrier()
        if sd.local_index() == 0 and group % 65535 < 3:
            out[group % wrap] = tile[1]

    size = (2 * PAST, 1) if axis == 0 else (2, PAST)
    out = np.zeros(PAST, np.uint32)
    swap.launch(size, out, PAST)
    assert out[[0, 2, 3, 65535, 65537]].tolist() == [1, 3, 0, 65536, 65538]
    with pytest.raises(sd.ShaderAbort) as caught:
        swap.launch(size, out, 65537)
    error = caught.value
    last = (2 * 65537, 0, 0) if axis == 0 else (0, 65537, 0)
    assert (error.kind, {error.invocation, error.other.invocation}) == ("race", {(0, 0, 0), last})


def test_what_no_device_could_run_is_refused():
    out = np.zeros((1, 3, 3), np.uint32)
    with pytest.raises(sd.DeviceError, match="dispatches on this device, past the limit"):
        identify.launch((1, 2**32 - 1, 2**31), out)
    with pytest.raises(ValueError, match="size of a launch"):
        identify.launch(2**32, out)

    @sd.compute(workgroup_size=(1, 7))
    def wraps(out: sd.Buffer[sd.u32]):
        out[0] = sd.global_id().y

    with pytest.raises(sd.DeviceError, match=r"more than 2\^32 invocations"):
        wraps.launch((1, 2**32 - 1), np.zeros(1, np.uint32))
