# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""Every way to record, submit and wait."""

import re

from sanitized import below, compile_compute, find_one, sanitize

place = 'dispatch 3 of "simulate" in "frame"'
run = find_one("names", command=place, pipeline='bin "größe" %s', submission=2)
assert f'  in {place}, pipeline "bin "größe" %s", submission 2\n' in run.errors, run.errors
compile_compute("print", "-g", "-DPRINT")
prints = sanitize("repeats", status=0).report["prints"]
places = [f"dispatch {number}" for number in range(1, 302)]
places[3:6] = [f'dispatch {number} of "inner"' for number in (1, 2, 3)]
assert sorted(one["command"] for one in prints) == sorted(places * 8), prints
find_one("secondary", count=8, command='dispatch 1 of "inner" in "outer"')
find_one("indirect")
find_one("indirect generated", command="a generated command")
find_one("threads", count=4 * 4 * 25)
find_one("two-queues", environment=below("two-queues"))
find_one("present")
for way in [
    "any-fence",
    "fence-status",
    "semaphore",
    "counter",
    "queue",
    "device",
    "event",
    "query",
]:
    find_one(f"wait {way}", submission=1)

# A report buffer that was never reused would add 25 MiB. The validation layer has its own appetite,
# and so has ASan while it holds on to freed memory.
lean = {"VK_INSTANCE_LAYERS": "", "ASAN_OPTIONS": "quarantine_size_mb=0:malloc_context_size=0"}
for way in "reused", "recorded", "simultaneous":
    find_one(f"frames {way}", count=4000)
    run = sanitize(f"frames {way}", environment=lean)
    assert int(re.search(r"grew by (\d+) KiB", run.errors)[1]) < 1024, (way, run.errors)
