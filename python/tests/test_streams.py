"""Launches that do not wait."""

import contextlib
import gc
import signal
import sys
import threading
import time
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaderdialect as sd


@sd.compute(workgroup_size=4)
def step(data: sd.Buffer[sd.u32], by: sd.u32):
    """Shows the order of its launches."""
    i = sd.global_id().x
    assert by != 0, f"no step after {data[i]}"
    data[i] = data[i] * 10 + by


@sd.compute(workgroup_size=1)
def stall(flag: sd.Buffer[sd.u32], out: sd.Buffer[sd.u32]):
    for _ in range(60000):
        if sd.atomic_add(flag, 0, 0):
            break
    out[0] = 1


@pytest.fixture
def gate():
    """A flag, and the host's view of it. Many workgroups of `stall` run until the host sets it."""
    flag = sd.zeros(1, np.uint32)
    view = np.from_dlpack(flag, copy=False)
    view[0] = 1
    stall.launch(1, flag, np.zeros(1, np.uint32))
    step.launch(4, np.zeros(4, np.uint32), 1)
    view[0] = 0
    yield flag, view
    view[0] = 1


@contextlib.contextmanager
def interrupted():
    """Presses Ctrl-C once the body waits for the device, however long it takes to get there."""
    main, is_over = threading.get_ident(), threading.Event()

    def press():
        while not is_over.is_set():
            if sys._current_frames()[main].f_code is sd.queues.Queue._await.__code__:
                signal.pthread_kill(main, signal.SIGINT)
                return
            time.sleep(0.01)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=press)
    thread.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        is_over.set()
        thread.join()
        signal.signal(signal.SIGINT, handler)


def lines(error):
    return [frame.line for frame in traceback.extract_tb(error.__traceback__)]


def test_steps_run_in_order_whoever_gives_them():
    data, other, host = sd.zeros(4, np.uint32), sd.zeros(9, np.uint32), np.zeros(4, np.uint32)
    first, second = sd.Stream(), sd.Stream()
    first.fill(data, 1)
    second.launch(step, 4, data, 2)
    first.launch(step, 4, data, by=3)
    step.launch(4, data, 4)
    second.copy(other[1::2], data)
    first.launch(step, 4, other[1::2], 5)
    first.copy(host, other[1::2])
    first.wait()
    assert (data[0], other[0], host.tolist()) == (1234, 0, [12345] * 4)


def test_host_arrays_are_read_at_once_and_written_in_order():
    host, data = np.zeros(8, np.uint32), sd.zeros(4, np.uint32)
    source = np.full(4, 7, np.uint32)
    with sd.Stream() as stream:
        stream.copy(data, source)
        source[:] = 0
        stream.launch(step, 4, host[::2], 1)
        stream.launch(step, 4, host[:4], 2)
        stream.copy(host[4:], data)
        stream.launch(step, 4, host[4:], 3)
        stream.copy(data, host[:4])
    assert host.tolist() == [12, 2, 12, 2, 73, 73, 73, 73]
    assert_array_equal(data, host[:4])


def test_a_host_array_has_its_results_whoever_takes_it_next():
    host, first, second = np.zeros(8, np.uint32)[::2], sd.Stream(), sd.Stream()
    first.launch(step, 4, host, 1)
    second.launch(step, 4, host, 2)
    step.launch(4, host, 3)
    first.launch(step, 4, host, 4)
    data, wide = sd.to_device(host), sd.zeros(4, np.float64)
    first.launch(step, 4, host, 5)
    first.fill(wide, host)
    assert (data[0], wide[0]) == (1234, 12345)
    first.launch(step, 4, host, 6)
    second.copy(host, data)
    second.wait()
    first.wait()
    assert host.tolist() == [1234] * 4


def test_threads_hand_host_arrays_across_their_streams():
    hosts, streams = np.zeros((2, 4), np.uint32), (sd.Stream(), sd.Stream())
    both = threading.Barrier(2)

    def run(own):
        for turn in range(9):
            streams[own].launch(step, 4, hosts[(own + turn) % 2], turn + 1)
            both.wait()
        streams[own].wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, (0, 1)))
    assert_array_equal(hosts, 123456789)


def test_a_dropped_stream_finishes_its_work_and_shows_its_abort(capsys):
    host, stream = np.zeros(4, np.uint32), sd.Stream()
    stream.launch(step, 4, host, 7)
    stream.launch(step, 4, np.full(4, 55, np.uint32), 0)
    queue = weakref.ref(stream._queue)
    del stream
    # This comes after that work, and a new stream clears away those that have ended.
    sd.zeros(1, np.uint32)
    sd.Stream()
    gc.collect()
    assert queue() is None and host[0] == 7
    shown = capsys.readouterr().err
    assert "no step after 55" in shown and "nothing waited" in shown


def test_queueing_does_not_wait(gate):
    flag, view = gate
    data, out, stream = sd.zeros(4, np.uint32), sd.zeros(1, np.uint32), sd.Stream()
    with stream.record() as twice:
        stream.launch(step, 4, data, 2)
    stream.launch(stall, 65535, flag, out)
    stream.launch(step, 4, data, 1)
    stream.replay(twice)
    stream.replay(twice)
    sd.Stream().launch(step, 4, data, 3)
    assert not stream.is_done()
    view[0] = 1
    assert data[0] == 1223
    assert stream.is_done()


def test_queueing_does_not_wait_when_the_check_for_races_needs_more_memory(gate):
    flag, view = gate
    checked = sd.compute(workgroup_size=4, check="race")(step.__wrapped__)
    small, *arrays = (sd.zeros(size, np.uint32) for size in (8, 50_000, 100_000))
    checked.launch(8, small, 1)
    stream, results = sd.Stream(), np.from_dlpack(arrays[0], copy=False)
    stream.launch(stall, 65535, flag, small)
    for array in arrays:
        stream.launch(checked, 8, array, 2)
    assert not results.any() and not stream.is_done()
    view[0] = 1
    assert [array[7] for array in arrays] == [2, 2]


@pytest.mark.parametrize("is_queued", [False, True])
def test_ctrl_c_ends_a_wait(gate, is_queued):
    flag, view = gate
    out, stream = np.zeros(1, np.uint32), sd.Stream()
    if is_queued:
        stream.launch(stall, 65535, flag, out)
    with interrupted():
        stream.wait() if is_queued else stall.launch(65535, flag, out)
    assert out[0] == 0
    view[0] = 1
    assert flag[0] == 1
    # A stream can be waited for again. An interrupted launch leaves the host's arrays alone.
    stream.wait()
    assert out[0] == is_queued


def test_ctrl_c_ends_the_wait_of_an_image(gate):
    flag, view = gate
    texels, out, stream = np.ones((2, 2), np.float32), sd.zeros(1, np.uint32), sd.Stream()
    image = sd.DeviceImage(texels)
    stream.launch(stall, 65535, flag, out)
    for call in (image.numpy, lambda: image.assign(texels * 2), lambda: sd.DeviceImage(texels)):
        with interrupted():
            call()
    assert not stream.is_done()
    view[0] = 1
    assert_array_equal(image.numpy(), texels)


def test_an_abort_has_the_line_that_queued_it():
    data, stream = sd.zeros(4, np.uint32), sd.Stream()
    stream.launch(step, 4, data, 1)
    stream.launch(step, 4, data, 0)
    for by in (2, 0, 0):
        stream.launch(step, 4, data, by)
    with pytest.raises(sd.ShaderAbort, match="no step after 1\n") as caught:
        stream.wait()
    error = caught.value
    assert lines(error)[-2:] == [
        "stream.launch(step, 4, data, 0)",
        'assert by != 0, f"no step after {data[i]}"',
    ]
    assert (error.count, error.queued_at.file) == (4, __file__)
    assert error.__notes__[-1] == "2 later launches of the stream failed too"
    stream.wait()
    assert data[0] == 12


@pytest.mark.parametrize("read", [sd.DeviceArray.numpy, np.from_dlpack, lambda a: a.copy()[0]])
def test_reading_a_result_is_a_wait(read):
    data, other = sd.zeros(4, np.uint32), sd.zeros(4, np.uint32)
    sd.Stream().launch(step, 4, data, 0)
    read(other)
    with pytest.raises(sd.ShaderAbort):
        read(data[1:])
    read(data)


def test_prints_come_in_order(capsys):
    @sd.compute(workgroup_size=1)
    def say(n: int):
        print(n)

    with sd.Stream() as stream:
        with stream.record() as twice:
            stream.launch(say, 1, -1)
            stream.launch(say, 1, -2)
        for n in range(300):
            stream.launch(say, 1, n)
            stream.replay(twice)
    assert capsys.readouterr().out == "".join(f"{n}\n-1\n-2\n" for n in range(300))


def test_a_recording_runs_only_when_replayed():
    data, stream = sd.zeros(9, np.uint32), sd.Stream()
    with stream.record() as inner:
        stream.launch(step, 4, data[1:5], 1)
    with stream.record() as outer:
        stream.replay(inner)
        stream.launch(step, 4, data[1:5], 2)
        stream.fill(data[5:], [6, 7, 8, 9])
        stream.copy(data[:1], data[1:2])
    assert not data.numpy().any()
    del inner
    for each in (stream, stream, sd.Stream()):
        each.replay(outer)
    assert data.numpy().tolist() == [121212] * 5 + [6, 7, 8, 9]


def test_an_abort_in_a_replay_has_both_lines():
    @sd.compute(workgroup_size=1)
    def count_down(left: sd.Buffer[sd.u32]):
        assert left[0] > 0
        left[0] -= 1

    left, stream = sd.to_device(np.uint32([5])), sd.Stream()
    with stream.record() as pair:
        stream.launch(count_down, 1, left)
        stream.launch(count_down, 1, left[:])
    for _ in range(2):
        stream.replay(pair)
        stream.replay(pair)
        stream.replay(recording=pair)
        with pytest.raises(sd.ShaderAbort) as caught:
            left.numpy()
        assert lines(caught.value)[-3:] == [
            "stream.replay(recording=pair)",
            "stream.launch(count_down, 1, left[:])",
            "assert left[0] > 0",
        ]
        assert caught.value.count == 1
        left[0] = 5


def test_races_are_found_within_a_launch_and_not_between():
    @sd.compute(workgroup_size=1, check="race")
    def mark(data: sd.Buffer[sd.u32], shift: sd.u32):
        data[(sd.global_id().x + shift) % len(data)] = sd.global_id().x

    data, large, stream = sd.zeros(4, np.uint32), sd.zeros(100_000, np.uint32), sd.Stream()
    with stream.record() as turns:
        for shift in range(4):
            stream.launch(mark, 4, data, shift)
            stream.launch(mark, 3, data[1:], shift)
    for _ in range(6):
        stream.replay(turns)
        stream.launch(mark, 9, large, 0)
    stream.wait()
    with stream.record() as racy:
        stream.launch(mark, 5, data, 0)
    for _ in range(2):
        stream.replay(racy)
        with pytest.raises(sd.ShaderAbort) as caught:
            stream.wait()
        assert {caught.value.invocation[0], caught.value.other.invocation[0]} == {0, 4}


def test_races_that_may_have_been_missed_are_warned_of_once():
    @sd.compute(check="race")
    def spread(data: sd.Buffer[sd.u32]):
        for j in range(64):
            data[(sd.global_id().x * 64 + j) ^ 65] = 1

    data, stream = sd.zeros(1 << 23, np.uint32), sd.Stream()
    with stream.record() as step:
        stream.launch(spread, len(data) // 64, data)
    with pytest.warns(sd.ShaderWarning, match="races may have been missed") as caught:
        for _ in range(2):
            stream.replay(step)
            stream.wait()
    assert [warning.filename for warning in caught] == [__file__]


def test_every_path_to_every_failure_fits_a_launchs_report(load):
    calls = "\n".join(f"    if i == {n}: outer(i)" for n in range(20))
    kernel = load(f"""
@sd.function
def inner(i):
    assert i % 2, f"{{sd.vec4(i)}} {{sd.u64(i)}}"
@sd.function
def outer(i):
    if sd.global_id().y == 0: inner(i * 2)
    else: inner(i * 4)
@sd.compute(workgroup_size=(20, 2))
def fan():
    i = sd.global_id().x
{calls}
""").fan
    with pytest.raises(sd.ShaderAbort) as caught:
        kernel.launch((20, 2))
    assert len({event.frames for event in caught.value.report.aborts}) == 40


def test_timers_measure_what_they_enclose():
    data, stream = sd.zeros(1 << 16, np.uint32), sd.Stream()
    with stream.record() as work, stream.timer() as inner:
        stream.launch(step, len(data), data, 1)
    with pytest.raises(RuntimeError, match="has not run"):
        _ = inner.seconds
    with stream.timer() as outer:
        stream.replay(work)
    assert 0 < inner.seconds <= outer.seconds < 600
    with outer, pytest.raises(RuntimeError, match="has not run"):
        _ = outer.seconds


def test_threads_with_and_without_a_stream_of_their_own():
    shared = sd.Stream()

    def run(number):
        data = sd.zeros(4, np.uint32)
        stream = shared if number % 2 else sd.Stream()
        for by in (1, 2, 3):
            stream.launch(step, 4, data, by)
        if number % 4 == 0:
            stream.launch(step, 4, data, 0)
            with pytest.raises(sd.ShaderAbort, match="after 123"):
                stream.wait()
        step.launch(4, data, 4)
        return data[3]

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(run, range(200))) == {1234}


def test_wrong_uses():
    data, host, stream = sd.zeros(4, np.uint32), np.zeros(4, np.uint32), sd.Stream()
    with stream.record() as recording:
        for error, text, call in [
            (TypeError, "no arrays of the host", lambda: stream.launch(step, 4, host, 1)),
            (TypeError, "no arrays of the host", lambda: stream.copy(data, host)),
            (TypeError, "no arrays of the host", lambda: stream.copy(host, data)),
            (RuntimeError, "cannot wait", stream.wait),
            (RuntimeError, "already", stream.record().__enter__),
            (RuntimeError, "has not run", lambda: stream.replay(recording)),
        ]:
            with pytest.raises(error, match=text):
                call()
    other = sd.Stream(sd.Device(stream.device.name))
    for error, text, call in [
        (TypeError, "compute kernel, not int", lambda: stream.launch(4, step)),
        (TypeError, "to a device array", lambda: stream.copy(host, host)),
        (ValueError, "shape", lambda: stream.copy(data, host[1:])),
        (ValueError, "stream's device", lambda: other.launch(step, 4, data, 1)),
        (ValueError, "its own device", lambda: other.fill(data, 1)),
        (sd.DeviceError, "another device", lambda: other.replay(recording)),
    ]:
        with pytest.raises(error, match=text):
            call()
    with pytest.raises(KeyError), stream.record() as broken:
        stream.launch(step, 4, data, 1)
        raise KeyError
    with pytest.raises(RuntimeError, match="has not run"):
        stream.replay(broken)
    stream.launch(step, 4, data, 2)
    assert data[0] == 2
