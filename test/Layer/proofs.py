# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""A dispatch that is proven safe runs the program's own shader, and any other its twin."""

from pathlib import Path

from sanitized import allowing, compile_compute, line_of, sanitize

compile_compute("window", "-g", source="window.comp")
line = line_of("COPY", "window.comp")
COPIED = "10 11 12 13 0 0 0 0\n"


def count_compilations(cache):
    return sum(path.suffix != ".spv" for path in Path(cache).rglob("*") if path.is_file())


# The plan is one compilation, and the twin another.
run = sanitize("window safe", "--cache=safe", "--strict", status=0)
assert run.output == COPIED and run.report["shaders"]["checked"] == 1, run
assert count_compilations("safe") == 1

for change in "push", "range", "workgroups", "indirect":
    run = sanitize(f"window {change}", f"--cache={change}")
    assert count_compilations(change) == 2, change
    (finding,) = run.findings
    assert (finding["command"], finding["pipeline"]) == ("dispatch 2", "window"), finding
    assert (finding["count"], finding["frames"][0]["line"]) == (1, line), finding
    assert run.output == COPIED and not run.report["shortfalls"], run
    without = sanitize(f"window {change}", f"--cache={change}", "--no-proofs")
    assert (without.report, without.output) == (run.report, run.output), (without, run)
    assert count_compilations(change) == 2, change


def require_same(scenario, count=1, environment=None):
    run = sanitize(scenario, environment=environment)
    (finding,) = run.findings
    assert "dispatch 2" in finding["command"] and finding["count"] == count, (scenario, run)
    without = sanitize(scenario, "--no-proofs", environment=environment)
    assert (without.report, without.output) == (run.report, run.output), (without, run)


for what in "vertex", "object", "secondary":
    require_same(f"interrupted {what}")
require_same("crowd", count=4)
require_same("shortened pushed")

# The validation layer would stop this submission. After the first, the twin runs.
for level in "primary", "secondary":
    run = sanitize(f"late {level}", environment={"VK_INSTANCE_LAYERS": ""})
    by_host, by_twin = sorted(run.findings, key=lambda finding: finding["submission"])
    for finding in by_host, by_twin:
        assert finding["kind"] == "descriptor" and "destroyed" in finding["message"], finding
        assert (finding["frames"][0]["line"], finding["pipeline"]) == (line, "window"), finding
    assert by_host["message"] == by_twin["message"], run
    assert by_host["command"] == "dispatch 1" and by_twin["count"] == 4, run
    assert "--no-proofs" in run.report["shortfalls"][0], run

# A costly proof is kept in the cache, and serves only a dispatch with the same inputs.
compile_compute("window", "-g", "-DCOSTLY", source="window.comp")


def list_cache():
    return {path: path.stat().st_ino for path in Path("costly").glob("*.checked")}


sanitize("window safe", "--cache=costly", status=0)
first = list_cache()
assert len(first) == 2, first
sanitize("window safe", "--cache=costly", status=0)
assert list_cache() == first
for _ in range(2):
    (finding,) = sanitize("window push", "--cache=costly").findings
    assert finding["command"] == "dispatch 2", finding

compile_compute("window", "-g", "-DCLEAR", source="window.comp")
past_end = allowing("VUID-vkCmdBindDescriptorSets-pDescriptorSets-01979")
require_same("shortened dynamic", environment=past_end)
