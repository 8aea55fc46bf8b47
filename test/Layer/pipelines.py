# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""Every way to make a compute shader, in every version of Vulkan."""

import subprocess

from sanitized import (
    HALF,
    WHOLE,
    below,
    compile_compute,
    execute,
    find_one,
    hash_of,
    host,
    sanitize,
)

for minor in range(5):
    find_one(f"version {minor}", shader=hash_of("read"), stage="compute")
find_one("inline-module", shader=hash_of("read"))
find_one("identifier")
find_one("shader-object", pipeline="the object")
run = sanitize("shader clean", "--strict", status=0)
assert run.output == WHOLE and not run.findings and run.report["shaders"]["checked"] == 1, run

# Arrays of 8, 6 and 2 words. The two that fail are one finding, with or without lines.
compile_compute("tile", "-g", "-DCONSTANTS")
compile_compute("stripped", "-g0", "-DCONSTANTS")
compile_compute("size-by-id", "-g", "-DCONSTANTS", "--target-env", "vulkan1.3")
sizes = "".join(" ".join([str(size)] * 8) + "\n" for size in (32, 24, 8))
for name in "tile", "stripped", "size-by-id":
    run = sanitize(f"constants {name}")
    (finding,) = run.findings
    assert (finding["count"], finding["submission"], run.output) == (2 + 6, 2, sizes), run
    assert "length 6" in finding["message"] and finding["shader"] == hash_of(name), finding

compile_compute("good", "-g", "-DCLEAN", "-e", "good", "--source-entrypoint", "main")
compile_compute("bad", "-g", "-e", "bad", "--source-entrypoint", "main")
subprocess.run(
    ["spirv-link", "--target-env", "vulkan1.0", "good.spv", "bad.spv", "-o", "linked.spv"],
    check=True,
)
find_one("entry-point bad", shader=hash_of("linked"))
assert sanitize("entry-point good", "--strict", status=0).output == WHOLE

# An instrumented shader stays out of the program's cache; an untouched one may go in.
telling = below("tell-caches")
run = sanitize("cache read", "--no-proofs", environment=telling)
assert run.output == "without a cache\n" + HALF, run
run = sanitize("cache read", environment=telling)
assert run.output == "with a cache\nwithout a cache\n" + HALF, run
run = sanitize("cache clean", "--only=nothing", status=0, environment=telling)
assert run.output == "with a cache\n" + WHOLE, run

# The layer's binary of a shader object is checked again, and no driver takes it. The driver's is skipped.
find_one("shader-object object.bin")
find_one("shader-object object.bin", output="loaded\n" + HALF)
assert execute(host("shader-object object.bin"), 0).output.startswith("incompatible\n10 11")
run = sanitize("shader-object object.bin", status=0)
assert run.output.startswith("loaded\n10 11") and "binary" in run.skipped[0]["reason"], run

run = sanitize("capture-binaries", status=0, environment={"VK_INSTANCE_LAYERS": ""})
assert run.output == WHOLE and run.skipped[0]["hash"] == hash_of("clean"), run
