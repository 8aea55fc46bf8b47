# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""--check=nan passes over a NaN that the shader tests for, and over no other."""

from support.hosts import tool
from support.marked import Marked

shader = Marked(
    "a.comp",
    """layout(local_size_x = 15) in;
layout(push_constant) uniform P { float z; int n; };
layout(binding = 0) buffer Out { float seen[]; };
layout(binding = 1) buffer Data { float data[]; };
bool isBad(float x) { return isnan(x); }
float ratio(float a) { return a / a; }
void divide(out float q) { q = z / z; }
float get(uint which) {
  float a, b;
  vec2 v = vec2(z), w = vec2(z);
  switch (which) {
  case 0: a = z / z; return isnan(a) ? 1 : a;
  case 1: a = z / z; return a != a ? 1 : a;
  case 2: v /= z; return v.x == v.x ? v.x : 1;
  case 3: return isBad(2 * (z / z) + 1) ? 1 : 0;
  case 4: a = ratio(z); b = a + 1; return isnan(a) ? 1 : b;
  case 5: divide(a); return isnan(a) ? 1 : a;
  case 6: a = 0; for (int k = 0; k < n; ++k) a += z / z; return isnan(a) ? 1 : a;
  case 7: data[0] = z / z; return isnan(data[0]) ? 1 : 0;
  case 8: a = z / z; return (floatBitsToUint(a) & 0x7fffffffu) > 0x7f800000u ? 1 : a;
  case 9: v = normalize(v); return any(isnan(v)) ? 1 : v.x;
  case 10: if (isnan(z)) return 0; a = z / z; return 1; // error: NaN from OpFDiv(0, 0)
  case 11: if (any(isnan(w))) return 0; w.x = z / z; return 1; // error: NaN from OpFDiv(0, 0)
  case 12: if (isnan(data[1])) return 0; data[1] = z / z; return 1; // error: NaN from OpFDiv(0, 0)
  case 13: a = z / z; return a == z ? 0 : 1; // error: NaN from OpFDiv(0, 0)
  }
  return 1;
}
void main() { seen[gl_LocalInvocationIndex] = get(gl_LocalInvocationIndex); }
""",
)
given = ["--buffer=Out=zeros:15", "--buffer=Data=0,0", "--set=n=3", "--check=nan"]
stopped, went_on = shader.fails(*given)
assert stopped["Out"] == [1] * 10 + [0] * 4 + [1], stopped
assert went_on["Out"] == [1] * 15, went_on

# The test that --check=convert makes is not the shader's.
shader = Marked(
    "b.comp",
    """layout(binding = 0) buffer Out { int seen; float z; };
void main() {
  float a = z / z; // error: NaN from OpFDiv(0, 0)
  seen = int(a);
}""",
)
shader.run("--check=nan,convert", marks=shader.marks)
assert "does not fit" in tool("shader-run", "b.comp.spv", "--check=convert", status=2)
