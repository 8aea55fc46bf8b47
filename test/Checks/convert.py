# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""--check=convert at the edges of each float and integer type, against Python's exact arithmetic."""

import math
from pathlib import Path

import numpy as np

from support.hosts import glsl, tool
from support.marked import Marked

TARGETS = [(signed, width) for signed in (True, False) for width in (8, 16, 32, 64)]


def get_range(signed: bool, width: int) -> range:
    return range(-(2 ** (width - 1)), 2 ** (width - 1)) if signed else range(2**width)


def write_mlir(bits: int) -> str:
    cases = "".join(
        f"""case {k} {{
          %r = arith.fpto{"s" if signed else "u"}i %x : f{bits} to i{width}
          scf.yield }}\n"""
        for k, (signed, width) in enumerate(TARGETS)
    )
    Path("in.mlir").write_text(f"""
shader.entry compute @main(%id: vector<3xi32> builtin(WorkgroupId),
    %src: memref<?xf{bits}> storage(0, 0) readonly, %dst: memref<?x8xi32> storage(0, 1))
    workgroup_size(1, 1, 1) {{
  %a = vector.extract %id[0] : i32 from vector<3xi32>
  %b = vector.extract %id[1] : i32 from vector<3xi32>
  %i = arith.index_cast %a : i32 to index
  %k = arith.index_cast %b : i32 to index
  %x = memref.load %src[%i] : memref<?xf{bits}>
  scf.index_switch %k
  {cases} default {{ }}
  %one = arith.constant 1 : i32
  memref.store %one, %dst[%i, %k] : memref<?x8xi32>
  shader.return
}}""")
    return "in.mlir"


def write_glsl(bits: int) -> str:
    cases = "".join(
        f"case {k}: {{ {name} r = {name}(f{bits}vec2(0, x)); break; }}\n"
        for k, (signed, width) in enumerate(TARGETS)
        for name in [f"{'i' if signed else 'u'}{width}vec2"]
    )
    return glsl(
        "in.comp",
        f"""#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) readonly buffer S {{ float{bits}_t src[]; }};
layout(binding = 1) buffer D {{ uint dst[][8]; }};
void main() {{
  float{bits}_t x = src[gl_WorkGroupID.x];
  switch (gl_WorkGroupID.y) {{ {cases} }}
  dst[gl_WorkGroupID.x][gl_WorkGroupID.y] = 1;
}}""",
    )


for bits, kind in [(16, np.float16), (32, np.float32), (64, np.float64)]:
    ranges = [get_range(*target) for target in TARGETS]
    edges = {edge for each in ranges for edge in (each.start - 1, each.start, each.stop)}
    with np.errstate(over="ignore"):
        near = np.array([float(edge) for edge in sorted(edges)] + [-math.inf, math.inf], kind)
        around = [np.nextafter(near, kind(side)) for side in (-math.inf, math.inf)]
    values = np.concatenate([near, *around, np.array([math.nan, -0.0], kind)])
    np.save("src.npy", values)
    fits = [[int(math.isfinite(x) and int(x) in each) for each in ranges] for x in values.tolist()]
    for source in (write_mlir(bits), write_glsl(bits)):
        given = [
            "--buffer=0:0=src.npy",
            f"--buffer=0:1=zeros:{len(values)}" + "x8" * (source == "in.mlir"),
        ]
        flags = ["--check=convert", f"--groups={len(values)},8", "--save=0:1=dst.bin"]
        tool("shader-run", source, *given, *flags, status=2)
        got = np.fromfile("dst.bin", np.uint32).reshape(-1, 8).tolist()
        wrong = [(x, a, b) for x, a, b in zip(values, got, fits, strict=True) if a != b]
        assert not wrong, (source, bits, wrong)

# A result that a select drops is no failure, and going on changes no result.
shader = Marked(
    "a.comp",
    """layout(local_size_x = 2) in;
layout(push_constant) uniform P { float x; };
layout(binding = 0) buffer Out { uint seen[]; };
void main() {
  seen[2] = mix(uint(x), 7u, x < 0);
  if (gl_LocalInvocationIndex == 0) seen[0] = 1 + 0 * uint(x); // error: -2.5 does not fit an unsigned 32-bit integer
  else seen[1] = 1 + 0 * mix(7u, uint(x), x < 0); // error: -2.5 does not fit an unsigned 32-bit integer
}""",
)
given = ["--check=convert", "--buffer=Out=zeros:3"]
assert shader.passes(*given, "--set=x=-0.5")["Out"] == [1, 1, 7]
stopped, went_on = shader.fails(*given, "--set=x=-2.5")
assert (stopped["Out"], went_on["Out"]) == ([0, 0, 7], [1, 1, 7])
