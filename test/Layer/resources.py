# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""Every way to give a shader its resources, and robustness."""

from sanitized import compile_compute, find_one, sanitize

compile_compute("last-set", "-g", "-DSET=7")
assert "set 7, binding 0" in find_one("every-set").errors
find_one("push-descriptors")
find_one("push-descriptors template")
(gap,) = find_one("descriptor-buffer").report["shaders"]["gaps"]
assert "set 0 is in a descriptor buffer" in gap["reason"], gap
compile_compute("array", "-g", "-DARRAY")
find_one("descriptor-array", at="ARRAY", kind="descriptor")
for kinds in "no-bounds", "descriptor", "no-all,descriptor", "no-descriptor,all":
    find_one("descriptor-array", f"--check={kinds}", at="ARRAY", kind="descriptor")
sanitize("descriptor-array", "--check=no-descriptor", status=0)
find_one("shader read", "--check=no-descriptor")
sanitize("shader read", "--check=no-all,descriptor", status=0)
run = sanitize("shader read", "--check=no-bounds", "--on-failure=abort", status=0)
assert "they stopped invocations" not in run.errors, run.errors

compile_compute("narrow", "-g", "-DNARROW", "--target-env", "vulkan1.1")
find_one("narrow-storage", at="NARROW")

more = "110 111 112 113 100 100 100 100\n"
compile_compute("push", "-g", "-DPUSH=252")
find_one("full-push-constants", output=more, pipeline="full", command="dispatch 2")
compile_compute("push-16", "-g", "-DPUSH=16")
find_one("split-push-constants", output=more)

for where in "device", "pipeline":
    run = sanitize(f"robust {where}", status=0)
    assert [finding["severity"] for finding in run.findings] == ["warning"], run
    assert run.errors.startswith("warning: "), run
assert "--strict" not in run.errors, run.errors
assert sanitize("robust device", "--strict").errors.endswith("--strict: there was a warning\n")
find_one("robust disabled")
