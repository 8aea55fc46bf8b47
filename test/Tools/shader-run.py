# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""shader-run from source: its defaults, its reports, and what it passes to the compiler."""

import json
from pathlib import Path

import numpy as np

from support.hosts import glsl, refused, tool

SOURCE = """\
shader.entry compute @main(
    %id: vector<3xi32> builtin(GlobalInvocationId),
    %grid: memref<?x?xi32> storage(0, 0),
    %dst: memref<?xi32> storage(0, 1))
    workgroup_size(2, 1, 1) {
  %c1 = arith.constant 1 : index
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  %row = arith.index_castui %x : i32 to index
  %v = memref.load %grid[%row, %c1] : memref<?x?xi32>
  %limit = arith.constant 100 : i32
  %ok = arith.cmpi slt, %v, %limit : i32
\tshader.assert %ok, "größe {} ≥ 100%"(%v : i32)
  memref.store %v, %dst[%row] : memref<?xi32>
  shader.return
}
"""
Path("größe.mlir").write_bytes(("\ufeff" + SOURCE.replace("\n", "\r\n")).encode())
run = ["shader-run", "größe.mlir", "--print", "dst", "--buffer", "dst=zeros:2"]

assert f"dst = {[0] * 256}" in tool("shader-run", "größe.mlir")
np.save("grid.npy", np.arange(6, dtype=np.int32).reshape(2, 3))
assert tool(*run, "--buffer", "grid=grid.npy", "--reflect", "reflect.json") == "dst = [1, 4]\n"
reflection = json.loads(Path("reflect.json").read_text())
assert reflection["report"] == {"set": 0, "binding": 2}
(size,) = reflection["pushConstants"][0]["memrefParameters"]
assert size == {"buffer": "grid", "kind": "size", "dimension": 1, "offset": 0}

REPORT = """\
error: größe 103 ≥ 100%
  at main (größe.mlir:12:2)
  in invocation (1, 0, 0)
 12 | \tshader.assert %ok, "größe {} ≥ 100%"(%v : i32)
    | \t^
"""
failing = [*run, "--buffer", "grid=range:2x5:97"]
saved = ["--save-report", "dump.bin", "--sites", "kernel.sites"]
assert tool(*failing, *saved, status=2) == "dst = [98, 0]\n" + REPORT
assert tool("shader-report", "kernel.sites", "dump.bin", status=2) == REPORT
assert tool(*failing, "--abort=exit") == "dst = [98, 0]\n"
assert "spirv.module" in tool("shader-run", "größe.mlir", "--emit=spirv")
refused("shader-run", "missing.mlir", saying="missing.mlir")

# Stages from separate files share a report buffer, at a binding that is free in both.
vertex = glsl(
    "cover.vert",
    """
layout(binding = 0) readonly buffer Depths { float depths[]; };
void main() {
  gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, depths[gl_VertexIndex], 1);
}
""",
)
fragment = glsl(
    "look.frag",
    """
layout(binding = 1) readonly buffer Table { float table[]; };
layout(location = 0) out float value;
void main() { value = table[int(gl_FragCoord.x)]; }
""",
)
drawn = ["--size", "3x1", "--buffer", "Table=5,6", "--print", "value"]
output = tool("shader-run", vertex, fragment, *drawn, status=2)
assert output.startswith("value = [[5, 6, 0]]\n") and "in pixel (2, 0)" in output, output
