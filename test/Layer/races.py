# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""The shadow memory of the check for races, and the stamps that tell runs apart."""

from sanitized import compile_compute, line_of, sanitize

compile_compute("turn", "-g", source="turns.comp")
compile_compute("pass", "-g", "-DPASS", source="turns.comp")
line = line_of("WRITE", "turns.comp")

for way in "reused", "in-flight", "one-batch", "secondary":
    run = sanitize(f"turns {way}", "--check=race")
    assert run.errors.startswith("waited\nerror: ") and not run.skipped, (way, run)
    (finding,) = run.findings
    other = finding["other"]
    assert finding["kind"] == "race", finding
    assert finding["frames"][0]["line"] == other["frames"][0]["line"] == line, finding
    assert abs(finding["invocation"][0] - other["invocation"][0]) == 8, finding
    assert other["label"] in run.errors, run.errors
    assert bool(run.report["shortfalls"]) == (way != "reused"), (way, run)

# Without a stamp, each workgroup is judged alone, and the summary says so.
run = sanitize("turns fixed-root", "--check=race", status=0)
(shortfall,) = run.report["shortfalls"]
assert "workgroups" in shortfall and run.errors.endswith(f"  {shortfall}\n"), run
assert not sanitize("turns reused", status=0).report["shortfalls"]
