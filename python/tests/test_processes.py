"""Forks, exits, and memory over a long run. Each test is a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

HEADER = """\
import gc, os, signal, sys, threading, time
import numpy as np
import shaderdialect as sd
@sd.compute(workgroup_size=1)
def bump(a: sd.Buffer[sd.u32]):
    a[0] += 1
"""


@pytest.fixture
def run(tmp_path):
    def run(text, **environment):
        path = tmp_path / "program.py"
        path.write_text(HEADER + textwrap.dedent(text))
        return subprocess.run(
            [sys.executable, "-Wignore::DeprecationWarning", path],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run


def test_a_forked_child_is_told_so_and_can_exit(run):
    done = run("""
        def fork(work):
            if not (pid := os.fork()):
                signal.alarm(100)
                try:
                    work()
                except sd.DeviceError as error:
                    sys.exit(7 if "fork" in str(error) else 1)
                sys.exit(0)
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), end=" ", flush=True)

        host = np.zeros(1, np.uint32)
        fork(lambda: bump.launch(1, host))
        data, stream = sd.zeros(1, np.uint32), sd.Stream()
        with stream.record() as step:
            stream.launch(bump, 1, data)
        stream.replay(step)
        stream.launch(bump, 1, data)
        fork(bump.compile)
        # The driver is now likely to be compiling, on a thread of its own.
        stream.launch(sd.compute(workgroup_size=1)(bump.__wrapped__), 1, data)
        fork(int)
        for work in (
            lambda: bump.launch(1, host),
            lambda: stream.replay(step),
            lambda: sd.zeros(1, np.uint32, data.device),
            data.numpy,
            stream.wait,
            sd.Device,
        ):
            fork(work)
        print(data[0])
    """)
    assert (done.stdout, done.stderr) == ("0 0 0 7 7 7 7 7 7 3\n", "")


def test_an_abort_that_nothing_waited_for_is_shown_at_exit(run):
    done = run("""
        stream = sd.Stream()
        stream.launch(bump, 1, sd.zeros(0, np.uint32))
        sd.Stream().launch(bump, 1, sd.zeros(1, np.uint32))
        sd.Stream().launch(bump, 1, np.zeros(0, np.uint32))
    """)
    assert done.returncode == 0
    assert done.stderr.count("out of bounds for `a`") == done.stderr.count("nothing waited") == 2


def test_ctrl_c_ends_the_process_while_a_kernel_runs(run):
    done = run("""
        @sd.compute(workgroup_size=1)
        def stall(a: sd.Buffer[sd.u32]):
            for _ in range(a[1]):
                sd.atomic_add(a, 0, 1)
        stall.launch(1, np.uint32([0, 0]))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def press(main):
            while sys._current_frames()[main].f_code is not sd.queues.Queue._await.__code__:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=press, args=[threading.get_ident()], daemon=True).start()
        stall.launch((60000, 60000), np.uint32([0, 60000]))
    """)
    assert done.returncode == -2 and "KeyboardInterrupt" in done.stderr


def test_100000_launches_and_a_thread_pool_do_not_leak(run):
    # The validation layer would make this slow, and has memory of its own.
    done = run(
        """
        from concurrent.futures import ThreadPoolExecutor

        def resident():
            gc.collect()
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        def queue(count):
            for _ in range(count):
                stream.launch(bump, 1, data)

        def visit(_):
            own, array = sd.Stream(), sd.zeros(20000, np.uint32)
            with own.record() as step:
                own.launch(bump, 1, array)
            own.replay(step)
            bump.launch(1, np.zeros(20000, np.uint32))

        def pool(count):
            with ThreadPoolExecutor(4) as threads:
                list(threads.map(visit, range(count)))

        data, stream = sd.zeros(1, np.uint32), sd.Stream()
        for work, count in ((queue, 100_000), (pool, 1000)):
            work(count // 5)
            before = resident()
            work(count)
            print(resident() - before)
        print(data[0])
        """,
        VK_INSTANCE_LAYERS="",
    )
    assert done.stderr == ""
    queued, pooled, total = map(int, done.stdout.split())
    # A stream may yet grow to its limit of work under way. One block a launch would be gigabytes.
    assert total == 120_000 and queued < 48 << 20 and pooled < 48 << 20
