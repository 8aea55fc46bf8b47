# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Buffers from and to NumPy's files, and the sizes that a memref takes from their shapes."""

from pathlib import Path

import numpy as np

from support.hosts import glsl, refused, tool

shader = glsl(
    "scale.comp",
    """
layout(binding = 0) buffer Points { vec3 points[]; };
void main() { points[gl_WorkGroupID.x] *= 2; }
""",
)
run = ["shader-run", "--no-compile", shader]

# The file is dense, and the buffer has a stride of 16 bytes.
points = np.arange(18, dtype=np.float32).reshape(2, 3, 3)
np.save("größe.npy", points)
tool(*run, "--buffer", "Points=größe.npy", "--groups", 6, "--save", "Points=out.npy")
assert np.load("out.npy").dtype == np.float32
assert np.array_equal(np.load("out.npy"), points * 2)
tool(*run, "--buffer", "Points=range:2", "--save", "Points=out.npy", "--save", "0:0=out.raw")
assert np.load("out.npy").tolist() == [[0, 2, 4], [3, 4, 5]]
assert np.fromfile("out.raw", np.float32).reshape(2, 4)[:, :3].tolist() == [[0, 2, 4], [3, 4, 5]]
with open("v2.npy", "wb") as file:
    np.lib.format.write_array(file, points[0], version=(2, 0))
assert "[[0, 2, 4], [3, 4, 5], [6, 7, 8]]" in tool(*run, "--buffer", "Points=v2.npy")

for array, reason in [
    (points.astype(np.float64), "holds float64, but the shader takes float32"),
    (points.astype(np.int32), "holds int32, but the shader takes float32"),
    (points.astype(">f4"), "big-endian"),
    (np.asfortranarray(points), "Fortran order"),
    (points.astype(np.complex64), "its dtype '<c8' is not"),
    (np.zeros(3, dtype=[("x", "f4")]), "its dtype"),
    (np.zeros(4, np.float32), "got 4 values, but each element holds 3"),
]:
    np.save("bad.npy", array)
    refused(*run, "--buffer", "Points=bad.npy", saying=reason)
whole = Path("größe.npy").read_bytes()
for length, reason in [(0, "not a .npy"), (9, "cut"), (60, "cut"), (len(whole) - 1, "cut")]:
    Path("cut.npy").write_bytes(whole[:length])
    refused(*run, "--buffer", "Points=cut.npy", saying=reason)

# GLSL cannot spell the names that the compiler gives these push constants.
shader = glsl(
    "sizes.comp",
    """
layout(binding = 0) buffer M { uint data[]; } m;
layout(binding = 1) buffer Seen { uvec4 value; } seen;
layout(push_constant) uniform Push { uint m_size1, m_size2, m_stride0, m_offset; };
void main() { seen.value = uvec4(m_size1, m_size2, m_stride0, m_offset + m.data.length()); }
""",
)
Path(shader).write_bytes(Path(shader).read_bytes().replace(b"m_s", b"m.s").replace(b"m_o", b"m.o"))
run = ["shader-run", "--no-compile", shader, "--print", "seen"]
np.save("m.npy", np.zeros((2, 3, 5), np.int32))
assert tool(*run, "--buffer", "m=m.npy") == "seen = (3, 5, 15, 30)\n"
assert tool(*run, "--shape", "m=1x2x4", "--set", "m.offset=100") == "seen = (2, 4, 8, 108)\n"
assert tool(*run) == "seen = (4, 4, 1, 256)\n"
refused(*run, "--buffer", "m=zeros:4x4", saying="'m' has at least 3 dimensions; give them with")
