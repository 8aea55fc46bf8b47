# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""A suppression hides what it matches and nothing else, and an invocation counts once."""

from pathlib import Path

from sanitized import compile_compute, sanitize


def suppress(scenario, *patterns, status=2):
    """Each pattern has a file of its own."""
    flags = []
    for index, pattern in enumerate(patterns):
        path = Path(f"known, {index}.txt")
        path.write_text(f"bounds:{pattern}\n")
        flags += ["--suppress", path]
    return sanitize(scenario, *flags, status=status)


def callers(findings):
    return [(finding["frames"][1]["function"], finding["count"]) for finding in findings]


def pipelines(findings):
    return [(finding["pipeline"], finding["count"]) for finding in findings]


# One instruction fails in 6 invocations through `early`, and in all 8 through `late`.
for debug in "-g", "-g0":
    compile_compute("chains", debug, "-DCHAINS")
    run = sanitize("shader chains")
    assert [finding["count"] for finding in run.findings] == [8], run
    assert "; 7 more invocations failed here\n" in run.errors, run.errors

compile_compute("chains", "-g", "-DCHAINS")
counts = {"early": 6, "late": 8}
for known, other in ("early", "late"), ("late", "early"):
    run = suppress("shader chains", f"^{known}$")
    assert callers(run.findings) == [(other, counts[other])], run
    assert callers(run.report["suppressed"]) == [(known, counts[known])], run
    assert f"at {other} " in run.errors and f"at {known} " not in run.errors, run.errors
suppress("shader chains", "^early$", "^late$", status=0)
suppress("shader chains", "^fetch$", status=0)

# The same holds for two pipelines of one shader, which still share their entry in the cache.
assert pipelines(sanitize("twins read").findings) == [("alpha", 12)]
entries = set(Path("xdg").rglob("*.checked"))
counts = {"alpha": 8, "beta": 4}
for known, other in ("alpha", "beta"), ("beta", "alpha"):
    run = suppress("twins read", f"^{known}$")
    assert pipelines(run.findings) == [(other, counts[other])], run
    assert pipelines(run.report["suppressed"]) == [(known, counts[known])], run
suppress("twins read", "^alpha$", "^beta$", status=0)
assert pipelines(suppress("twins read", "^gamma$").findings) == [("alpha", 12)]
assert set(Path("xdg").rglob("*.checked")) == entries

# Where push constants are full, a report is small, and has no room for 125 chains. Those without
# a record match only by their instruction.
compile_compute("push", "-g", "-DMANY")
run = suppress("full-push-constants", "^main$")
(finding,) = run.findings
assert [frame["function"] for frame in finding["frames"]] == ["fetch"], finding
assert "through calls that were not recorded" in run.errors and finding["count"] == 4, run
suppress("full-push-constants", "^fetch$", status=0)
