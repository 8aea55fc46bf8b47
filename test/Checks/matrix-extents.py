# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The last element of a cooperative matrix. `d` moves each from the last good place to a bad one."""

import shlex

from support.hosts import glsl, tool
from support.marked import Marked

SOURCE = """#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const int N = 8;
layout(push_constant) uniform P { uint d; };
layout(binding = 0) buffer Out { float seen[]; };
layout(binding = 1) buffer A { float a[]; };
layout(binding = 2) buffer Q { uvec4 quads[]; };
layout(binding = 3) buffer C { float c[]; };
shared float tile[70];
#define M coopmat<float, gl_ScopeSubgroup, N, 8, gl_MatrixUseAccumulator>
#define ROWS gl_CooperativeMatrixLayoutRowMajor
#define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
void main() {
  M m = M(1.0);
  switch (gl_WorkGroupID.x) {
  case 0: coopMatStore(m, c, d, 8, ROWS); break; // error: index 64 is out of bounds for the end of a cooperative matrix in `c` of length 64
  case 1: coopMatLoad(m, a, 2, 10 + d, COLUMNS); break; // error: index 86 is out of bounds for the end of a cooperative matrix in `a` of length 80
  case 2: coopMatLoad(m, quads, 1 + d, 2, ROWS); break; // error: index 17 is out of bounds for the end of a cooperative matrix in `quads` of length 17
  case 3: coopMatLoad(m, a, 72 + d, 0, ROWS); break; // error: index 80 is out of bounds for the end of a cooperative matrix in `a` of length 80
  case 4: coopMatLoad(m, a, 70 * d, -8 * d, ROWS); break; // error: the stride -8 takes a cooperative matrix out of bounds for `a`
  case 5: coopMatStore(m, tile, 6 + d, 8, ROWS); break; // error: index 70 is out of bounds for the end of a cooperative matrix in `tile` of length 70
  case 6: m[m.length() - 1 + d] = 1; break; // error: index 8 is out of bounds for `m` of length 8
  }
  seen[gl_WorkGroupID.x] = 10 + m[0];
}
"""
GIVEN = shlex.split("""--check=bounds --groups=7 --buffer=Out=zeros:7 --buffer=A=fill:80:2
    --buffer=Q=fill:17:0x40400000 --buffer=C=zeros:64""")

shader = Marked("a.comp", SOURCE)
buffers = shader.passes(*GIVEN)
assert (buffers["Out"], buffers["C"]) == ([11, 12, 13, 12, 12, 11, 11], [1] * 64), buffers
stopped, went_on = shader.fails(*GIVEN, "--set=d=1")
assert (stopped["Out"], stopped["C"]) == ([0] * 7, [0] * 64), stopped
assert (went_on["Out"], went_on["C"]) == ([11, 10, 10, 10, 10, 11, 11], [0] * 64), went_on
assert shader.run(*GIVEN, "--set=d=1", "--bounds=clamp", marks=[]) == went_on

# robustBufferAccess does not cover matrices; their own feature covers those in buffers.
shader.run(*GIVEN, "--set=d=1", "--robust=buffer", marks=shader.marks)
line, text = shader.marks[0]
first = [flag.replace("--groups=7", "--groups=1") for flag in GIVEN]
shader.run(*first, "--set=d=1", "--robust=matrix", marks=[(line, text.replace("error", "warning"))])

# Shapes that the device here lacks. A 16x8 matrix of halves has rows of 4 words and columns of 8.
for extension, matrix, load, store in [
    ("NV", "fcoopmatNV<16, gl_ScopeSubgroup, 16, 8>", "coopMatLoadNV", "coopMatStoreNV"),
    (
        "KHR",
        "coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseA>",
        "coopMatLoad",
        "coopMatStore",
    ),
]:
    rows, columns = ("false", "true") if extension == "NV" else ("0", "1")
    source = f"""#extension GL_{extension}_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
shared uint source[LOADED], target[STORED];
void main() {{
  {matrix} m;
  {load}(m, source, 0, 12, {rows});
  {store}(m, target, 0, 12, {columns});
}}"""
    for loaded, stored, bad in [(184, 92, []), (183, 92, ["source"]), (184, 91, ["target"])]:
        sized = source.replace("LOADED", str(loaded)).replace("STORED", str(stored))
        flags = ["--check=bounds", "--abort=report", "--emit=spvasm"]
        text = tool("shader-compile", glsl("b.comp", sized), *flags)
        assert [name for name in ("source", "target") if f"matrix in `{name}`" in text] == bad, text
