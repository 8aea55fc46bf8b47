# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""The table of buffers that have a device address."""

from sanitized import HALF, LATE_EVENT, compile_tables, find_planted, sanitize

compile_tables("pointer", "probe", "pushed")


def find(case, says='"target"', **options):
    return find_planted(f"addresses {case}", "address", "POINTER", says, **options)


for case in [
    "plain",
    "fixed-root",
    "after-recording",
    "before-signal",
    "alias",
    "unasked",
    "sparse",
    "binding-table",
    "threads",
]:
    assert not find(case).report["shortfalls"], case
DESTROYED = "destroyed", "freed", "destroyed-between", "destroyed-while-waiting"
for case in DESTROYED:
    run = find(case, output="0 0 0 0 0 0 0 0\n", count=8)
    assert "destroyed" in run.findings[0]["message"], run
find("before-event", environment=LATE_EVENT)
LAST = "22 23 24 25 0 0 0 0\n"
"""What is read from the last four words of a buffer."""
find("neighbour", output=LAST)
find("structure", output=LAST)

# The layer looks up a pointer in the push constants for the shader.
for case in "plain", "alias", "made-later":
    find_planted(f"pushed-addresses {case}", "address", "PUSHED", '"target"')
find_planted("pushed-addresses neighbour", "address", "PUSHED", '"target"', output=LAST)
for case in DESTROYED:
    scenario = f"pushed-addresses {case}"
    find_planted(scenario, "address", "PUSHED", "destroyed", output="0 0 0 0 0 0 0 0\n", count=8)

# The validation layer takes long over many buffers.
alone = {"VK_INSTANCE_LAYERS": ""}
find("many", output=LAST, environment=alone)
run = find("no-room", environment=alone)
(shortfall,) = run.report["shortfalls"]
assert "no room" in shortfall and run.errors.endswith(f"  {shortfall}\n"), run

run = sanitize("addresses plain", "--check=no-address", status=0)
assert not run.findings and HALF not in run.output, run

run = sanitize("probe")
assert sum(finding["count"] for finding in run.findings) == int(run.output) > 1000, run
