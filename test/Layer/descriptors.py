# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""The tables of descriptor sets."""

from sanitized import ALL, HALF, LATE_EVENT, allowing, compile_tables, find_planted, sanitize

compile_tables("buffers", "fixed", "texels", "textures", "samplers", "scenes", "uniform", "storage")
NEVER, DESTROYED = "never written", "destroyed"


def find(case, says, at="BUFFERS", *flags, kind="descriptor", **options):
    run = find_planted(f"descriptors {case}", kind, at, says, *flags, **options)
    assert "set 1, binding 70" in run.findings[0]["message"], run
    assert bool(run.report["shortfalls"]) == (case == "shared-root"), run
    return run


for case in [
    "partial",
    "large",
    "fixed-root",
    "shared-root",
    "after-bind",
    "spill",
    "copy",
    "template",
    "reset",
    "free",
    "push",
    "push-2",
    "push-template",
    "kept",
    "disturbed",
    "secondary",
]:
    find(case, NEVER)
find("while-pending", NEVER, environment=LATE_EVENT)
# The validation layer 1.4.341 misses this kind of push, with or without ours.
find("push-template-2", NEVER, environment=allowing("VUID-vkCmdDispatch-None-08600"))
# Lavapipe keeps only the last write to an array of mutable descriptors.
find("mutable", NEVER, twin="17 17 17 17 17 17 17 17\n", output="13 13 13 13 0 0 0 0\n")
find("null", NEVER, twin=HALF)
find("immutable", NEVER, "SAMPLERS")
find("immutable-combined", NEVER, "TEXTURES")
for case in "variable", "declared":
    for flags in [], ["--check=no-bounds"]:
        find(case, "length 4", "BUFFERS", *flags)

for at, cases in {
    "BUFFERS": ["buffer", "buffer-memory", "copy-destroyed"],
    "TEXELS": ["buffer-view", "viewed-buffer"],
    "TEXTURES": ["image", "image-memory", "image-view", "combined-sampler"],
    "SAMPLERS": ["sampler"],
}.items():
    for case in cases:
        find(case, DESTROYED, at)
find("structure", DESTROYED, "SCENES", output=ALL)

for case in "uniform-range", "storage-range", "whole-size", "inline":
    find(case, "16", "ROWS", kind="bounds")
# The fault breaks a rule of the API too.
past_end = allowing("VUID-vkCmdBindDescriptorSets-pDescriptorSets-01979")
find("dynamic", "16", "ROWS", kind="bounds", environment=past_end)

find("uniform-range", "16", "ROWS", "--check=no-descriptor", kind="bounds")
assert not sanitize("descriptors uniform-range", "--check=no-bounds", status=0).findings
assert sanitize("descriptors buffer", "--check=no-descriptor", status=0).output == 2 * ALL
