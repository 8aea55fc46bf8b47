# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The barrier warning needs an example. What is only unproven gets a remark."""

import re
from pathlib import Path

from support.correct.glslang import compile_glsl
from support.hosts import tool

START = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64, local_size_y_id = 0) in;
layout(constant_id = 1) const bool OFF = false;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2, r32f) uniform image2D picture;
layout(push_constant) uniform Push { uint n; uvec3 extent; };
#define L gl_LocalInvocationID.x
#define ID gl_GlobalInvocationID
shared uint total;
uint kept;
void wait() { barrier(); }
void waitBelow(uint i, uint end) { if (i < end) barrier(); }
void keep() { kept = L; }
"""
PARTS = [
    "if (ID.x >= n) return; barrier();",
    "if (ID.x >= src.length()) return; barrier();",
    "if (any(greaterThanEqual(ID, extent))) return; barrier();",
    "if (any(greaterThanEqual(ivec2(ID.xy), imageSize(picture)))) return; barrier();",
    "if (L < n) barrier(); else barrier();",
    "if (L == 5) return; barrier();",
    "if (int(L) % 2 == 0) wait();",
    "waitBelow(L, 32);",
    "keep(); if (kept < 8) barrier();",
    "for (uint i = L; i < n; i += 64) barrier();",
    "for (uint i = L; i < 100; i += 64) barrier();",
    "for (uint s = 64; s > 0; s >>= 1) if (L < s) barrier();",
    "for (uint i = 0; i < 4; ++i) { if (src[L + i] == 0) continue; barrier(); }",
    "for (uint i = 0; i < src[ID.x]; ++i) barrier();",
    "switch (L % 3) { case 1: barrier(); }",
    "if (weights[L] < 0.5) return; barrier();",
    "if (gl_SubgroupID == 0) barrier();",
    "if (subgroupElect()) barrier();",
    "barrier(); if (total > 3) { if (L < 8) barrier(); }",
]
UNPROVEN = [
    "if (ID.y >= n) return; barrier();",
    "if (L < 64) barrier();",
    "if (ID.x / 64 >= n) return; barrier();",
    "if (src[ID.x >> 6] == 0) return; barrier();",
    "if (ID.x - L >= n) return; barrier();",
    "for (uint i = L; i < 256; i += 64) barrier();",
    "for (uint i = L; i < n * 64; i += gl_WorkGroupSize.x) { if (n > 99) break; barrier(); }",
    "for (uint i = 0; i <= L; ++i) if (i == 0) barrier();",
    "if (OFF && L == 0) return; barrier();",
    "if (L < 8) { if (OFF) barrier(); }",
    "keep(); kept = n; if (kept < 8) barrier();",
    "if (subgroupMax(src[L % 4]) > 3) barrier();",
    "if (L < 8) { if (total == 99) return; } barrier();",
    "uint v = 0; if (L == 0) v = total; if (v == 0) barrier();",
]

cases = {f"case{index}": body for index, body in enumerate(PARTS + UNPROVEN)}
for name, body in cases.items():
    Path(f"{name}.spv").write_bytes(compile_glsl(f"{START}void main() {{ {body} }}", 2))
Path("out").mkdir()
inputs = [f"{name}.spv" for name in cases]


def find(pattern, *flags):
    said = tool("shader-compile", *inputs, "-o", "out", *flags)
    return {cases[name] for name in re.findall(rf"^(case\d+)\.spv.*{pattern}", said, re.M)}


warned = find("warning: only part of a workgroup may reach")
assert warned == set(PARTS), warned ^ set(PARTS)
assert not find("remark: nothing proves")
doubted = find("remark: nothing proves .* --check=barrier checks it", "--remarks")
assert doubted == set(cases.values()), doubted ^ set(cases.values())
