# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""A fault in every stage. Each shader goes on, or the later stages would not run."""

from sanitized import below, compile_stages, sanitize

INDICES = {
    "vertex": 20,
    "tessellation_control": 21,
    "tessellation_evaluation": 22,
    "geometry": 23,
    "fragment": 24,
    "task": 25,
    "mesh": 26,
    "ray_generation": 27,
    "intersection": 28,
    "any_hit": 29,
    "closest_hit": 30,
    "miss": 31,
    "callable": 32,
}
compile_stages(
    *[
        "vert",
        "tesc",
        "tese",
        "geom",
        "frag",
        "task",
        "mesh",
        "rgen",
        "rint",
        "rahit",
        "rchit",
        "rmiss",
        "rcall",
    ]
)
stages = list(INDICES)


def find(scenario, expected, command="draw 1", *flags, **options):
    run = sanitize(scenario, *flags, **options)
    found = {finding["stage"]: finding for finding in run.findings}
    assert sorted(found) == sorted(expected) and len(found) == len(run.findings), (scenario, run)
    for stage, finding in found.items():
        assert f"index {INDICES[stage]} " in finding["message"], finding
        assert finding["command"] == command, finding
    assert "fragment" not in found or found["fragment"]["count"] == 4, found
    assert "error: " not in run.errors.partition("waited")[2], run.errors
    return run


def pipelines(run):
    return {finding["stage"]: finding["pipeline"] for finding in run.findings}


both = ["vertex", "fragment"]
find("every-stage", stages[:5])
find("mesh", stages[4:7])
find("suspended", both)
for number, command in {
    256: "draw 256",
    257: "one of draws 257 to 512",
    513: "one of draws 513 to 600",
    700: "one of draws 601 to 700",
}.items():
    find(f"many-draws {number}", both, command)
find("many-draws 555", both, "draw 555", "--exact-draws")
assert set(pipelines(find("libraries", both)).values()) == {"linked"}
assert set(pipelines(find("libraries full", both)).values()) == {"linked"}
assert pipelines(find("linked-objects", both)) == {"vertex": "first", "fragment": "second"}
assert find("rays", stages[7:], "trace 1").output == "1 2 3 4 0 0 0 0\n"

(skipped,) = find("libraries", ["vertex"], environment=below("no-fragment-stores")).skipped
assert "fragmentStoresAndAtomics" in skipped["reason"], skipped
