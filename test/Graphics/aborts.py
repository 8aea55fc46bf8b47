# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""An abort in each of the four stages, under each strategy."""

import os
import re
from unittest import mock

import numpy as np

from support.drawing import PAINT, build, draw, same, where, write
from support.hosts import tool
from support.tools import PRINTF_ENVIRONMENT

BLACK = [0, 0, 0, 1]


def under_each_strategy(source, failing, passing, saying, place):
    """Returns the picture that the flags `failing` give, which is the same for each strategy."""
    build(source, "--abort=native")
    build(source, "--abort=report")
    picture, said = draw(source, *failing, status=2)
    assert saying in said and place in said and "more" not in said, said
    with mock.patch.dict(os.environ, PRINTF_ENVIRONMENT):
        printed, said = draw(build(source, "--abort=printf"), "--no-compile", *failing)
    assert said.count(saying) == 1, said
    same(printed, picture)
    binary = build(source, "--abort=exit")
    tool("spirv-opt", "-O", "--target-env=vulkan1.2", binary, "-o", "optimized.spv")
    for each in (binary, "optimized.spv"):
        silent, said = draw(each, "--no-compile", *failing)
        assert said == "", said
        same(silent, picture)
    whole = draw(source, *passing)[0]
    assert not np.allclose(whole, picture)
    same(draw(source, "--abort=assume", *passing)[0], whole)
    return picture


# Fragment: the pixel is discarded, its earlier store stays, and its neighbours keep their
# derivatives, though those are taken after the abort.
fragment = write(
    "fragment",
    """
func.func @check(%n: i32, %bad: i32) {
  %ok = arith.cmpi ne, %n, %bad : i32
  shader.assert %ok, "pixel number {}"(%n : i32)
  return
}
shader.entry fragment @main(%at: !v4 builtin(FragCoord), %bad: i32 push_constant,
    %marks: memref<16xi32> storage(0, 0), %color: !out output(0)) {
  %xy = arith.fptoui %at : !v4 to vector<4xi32>
  %weights = arith.constant dense<[1, 4, 0, 0]> : vector<4xi32>
  %terms = arith.muli %xy, %weights : vector<4xi32>
  %n = vector.reduction <add>, %terms : vector<4xi32> into i32
  %i = arith.index_castui %n : i32 to index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  memref.store %one, %marks[%i] : memref<16xi32>
  func.call @check(%n, %bad) : (i32, i32) -> ()
  memref.store %two, %marks[%i] : memref<16xi32>
  %f = arith.uitofp %n : i32 to f32
  %dx = shader.dpdx fine %f : f32
  %dy = shader.dpdy fine %f : f32
  %all = vector.from_elements %dx, %dy, %dx, %dy : !v4
  memref.store %all, %color[] : !out
  shader.return
}""",
)
flags = ["--set=bad=6", "--save=marks=marks.npy"]
picture = under_each_strategy(fragment, flags, ["--set=bad=99"], "pixel number 6", "pixel (2, 1)")
assert where(picture, [1, 4, 1, 4]) == ["####", "##.#", "####", "####"], picture
same(picture[1, 2], BLACK)
assert np.load("marks.npy").tolist() == [2] * 6 + [1] + [2] * 9
marked = draw(fragment, *flags, "--mark-aborts", status=2)[0]
assert where(marked, [1, 0, 1, 1]) == ["....", "..#.", "....", "...."], marked

# At a size of 3x3, the quads reach past the picture: only helpers see an index of 3.
helpers = write(
    "helpers",
    """
shader.entry fragment @main(%at: !v4 builtin(FragCoord), %uv: !v2 input(0),
    %t: !tex resource(0, 0), %table: memref<?xf32> storage(0, 1) readonly, %color: !out output(0)) {
  %x = vector.extract %at[0] : f32 from !v4
  %column = arith.fptoui %x : f32 to i32
  %i = arith.index_castui %column : i32 to index
  %scale = memref.load %table[%i] : memref<?xf32>
  %texel = shader.sample %t[%uv] : !tex -> !v4
  %slope = shader.dpdx fine %x : f32
  %product = arith.mulf %scale, %slope : f32
  %all = vector.insert %product, %texel[0] : f32 into !v4
  memref.store %all, %color[] : !out
  shader.return
}""",
)
unchecked = draw(helpers, "--buffer=table=5,6,7,8", "--bounds=off", size="3x3")[0]
same(unchecked[..., 0], [5, 6, 7])
for strategy in ("exit", "report"):
    same(draw(helpers, "--buffer=table=5,6,7", f"--abort={strategy}", size="3x3")[0], unchecked)

# Vertex: a point for each vertex and instance. Outputs not yet written are zero.
VERTEX = """
shader.entry vertex @place(%v: i32 builtin(VertexIndex), %i: i32 builtin(InstanceIndex),
    %bad: vector<2xi32> push_constant, %position: !out builtin(Position),
    %size: memref<f32> builtin(PointSize), %tint: !out output(0)) {
  %zero = arith.constant 0 : i32
  %cell = vector.from_elements %v, %i, %zero, %zero : vector<4xi32>
  %float = arith.uitofp %cell : vector<4xi32> to !v4
  %step = arith.constant dense<0.5> : !v4
  %first = arith.constant dense<[-0.75, -0.75, 0.0, 1.0]> : !v4
  %at = math.fma %float, %step, %first : !v4
  %one = arith.constant 1.0 : f32
  memref.store %at, %position[] : !out
  memref.store %one, %size[] : memref<f32>
  %which = vector.from_elements %v, %i : vector<2xi32>
  %differs = arith.cmpi ne, %which, %bad : vector<2xi32>
  %ok = vector.reduction <or>, %differs : vector<2xi1> into i1
  shader.assert %ok, "point {} of {}"(%v, %i : i32, i32)
  %white = arith.constant dense<1.0> : !v4
  memref.store %white, %tint[] : !out
  shader.return
}"""
POINTS = ["--topology=points", "--vertices=4", "--instances=3"]
picture = under_each_strategy(
    write("vertex", VERTEX, PAINT),
    [*POINTS, "--set=bad=2,1"],
    [*POINTS, "--set=bad=9,9"],
    "point 2 of 1",
    "vertex 2 of instance 1",
)
assert where(picture, 1) == ["####", "##.#", "####", "...."], picture
same(picture[1, 2], 0)

# Stages that are compiled apart share one report buffer.
picky = PAINT.replace("output(0)", "output(0), %at: !v4 builtin(FragCoord)").replace(
    "memref.store",
    """%x = vector.extract %at[0] : f32 from !v4
  %limit = arith.constant 1.0 : f32
  %ok = arith.cmpf ogt, %x, %limit : f32
  shader.assert %ok, "too far left"
  memref.store""",
)
apart = [build(write(*each), "--abort=report") for each in [("v", VERTEX), ("f", picky)]]
flags = [*POINTS, "--set=bad=2,1", "--no-compile", "--save-report=report.bin"]
picture, said = draw(*apart, *flags, status=2)
assert where(picture, 1) == [".###", ".#.#", ".###", "...."], picture
assert np.fromfile("report.bin", np.uint32)[0] == 4
for text in (said, tool("shader-report", *apart, "report.bin", status=2)):
    assert "point 2 of 1" in text and re.search(r"pixel \(0, \d\); 2 more", text), text

# Task and mesh: task workgroup y launches four mesh workgroups, each with a point of row y.
# `bad` names a moment, a workgroup and an invocation in it. The first moment comes before
# the counts are set.
MESHES = """
!Payload = !shader.struct<(row: i32)>
func.func @check(%moment: i32, %group: i32, %lane: i32, %bad: vector<3xi32>) {
  %now = vector.from_elements %moment, %group, %lane : vector<3xi32>
  %differs = arith.cmpi ne, %now, %bad : vector<3xi32>
  %ok = vector.reduction <or>, %differs : vector<3xi1> into i1
  shader.assert %ok, "moment {}"(%moment : i32)
  return
}
shader.entry task @launch(%id: vector<3xi32> builtin(WorkgroupId),
    %lane: i32 builtin(LocalInvocationIndex), %bad: vector<3xi32> push_constant,
    %payload: !shader.ptr<!Payload, TaskPayloadWorkgroupEXT> payload) workgroup_size(16, 1, 1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %row = vector.extract %id[0] : i32 from vector<3xi32>
  func.call @check(%c0, %row, %lane, %bad) : (i32, i32, i32, vector<3xi32>) -> ()
  %first = arith.cmpi eq, %lane, %c0 : i32
  scf.if %first {
    %value = shader.construct %row : (i32) -> !Payload
    shader.store %value, %payload : !shader.ptr<!Payload, TaskPayloadWorkgroupEXT>
  }
  shader.barrier
  func.call @check(%c1, %row, %lane, %bad) : (i32, i32, i32, vector<3xi32>) -> ()
  %top = arith.cmpi eq, %row, %c0 : i32
  scf.if %top { shader.emit_mesh_tasks %c1, %c1, %c1 }
  shader.emit_mesh_tasks %c4, %c1, %c1
  shader.return
}
shader.entry mesh @build(%id: vector<3xi32> builtin(WorkgroupId), %payload: !Payload payload,
    %lane: i32 builtin(LocalInvocationIndex), %bad: vector<3xi32> push_constant,
    %extra: i32 push_constant,
    %positions: memref<1xvector<4xf32>> builtin(Position), %sizes: memref<1xf32> builtin(PointSize),
    %points: memref<1xi32> builtin(PrimitivePointIndicesEXT),
    %tints: memref<1xvector<4xf32>> output(0))
    workgroup_size(16, 1, 1) points(vertices = 1, primitives = 1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %row = shader.extract %payload["row"] : !Payload
  %column = vector.extract %id[0] : i32 from vector<3xi32>
  %start = arith.shli %row, %c2 : i32
  %n = arith.addi %start, %column : i32
  func.call @check(%c2, %n, %lane, %bad) : (i32, i32, i32, vector<3xi32>) -> ()
  %vertices = arith.addi %c1, %extra : i32
  shader.set_mesh_outputs %vertices, %c1
  %first = arith.cmpi eq, %lane, %c0 : i32
  scf.if %first {
    %cell = vector.from_elements %column, %row, %c0, %c0 : vector<4xi32>
    %float = arith.uitofp %cell : vector<4xi32> to !v4
    %step = arith.constant dense<0.5> : !v4
    %corner = arith.constant dense<[-0.75, -0.75, 0.0, 1.0]> : !v4
    %at = math.fma %float, %step, %corner : !v4
    %i = arith.constant 0 : index
    %one = arith.constant 1.0 : f32
    %white = arith.constant dense<1.0> : !v4
    memref.store %at, %positions[%i] : memref<1xvector<4xf32>>
    memref.store %one, %sizes[%i] : memref<1xf32>
    memref.store %c0, %points[%i] : memref<1xi32>
    memref.store %white, %tints[%i] : memref<1xvector<4xf32>>
  }
  func.call @check(%c3, %n, %lane, %bad) : (i32, i32, i32, vector<3xi32>) -> ()
  shader.return
}"""
meshes = write("meshes", MESHES, PAINT)
NO_ROW, NO_POINT = ["#...", "####", "....", "####"], ["#...", "####", "#.##", "####"]
passing = ["--groups=4", "--set=bad=9,0,0"]
for bad, place, expected in [("0,2,13", "(2, 0, 0)", NO_ROW), ("3,9,13", "(1, 0, 0)", NO_POINT)]:
    failing = ["--groups=4", f"--set=bad={bad}"]
    picture = under_each_strategy(
        meshes, failing, passing, f"moment {bad[0]}", f"workgroup {place}"
    )
    assert where(picture, 1) == expected, (bad, picture)
for bad in ("0,2,0", "1,2,0", "1,2,13", "2,9,0", "2,9,13", "3,9,0"):
    picture = draw(meshes, "--groups=4", f"--set=bad={bad}", status=2)[0]
    assert where(picture, 1) == (NO_ROW if bad < "2" else NO_POINT), (bad, picture)
picture, said = draw(meshes, *passing, "--set=extra=1", status=2)
same(picture, BLACK)
assert "2 vertices are more than the shader's limit of 1" in said, said

# One launch stands at the end of the entry point, outside every construct.
for strategy in ("exit", "report", "printf"):
    text = tool("shader-compile", meshes, "--emit=scf", "-o", "-", f"--abort={strategy}")
    assert text.count("OpEmitMeshTasksEXT") == text.count("OpSetMeshOutputsEXT") == 1, text
    task = re.search(r"\n  shader.entry task.*?\n  }\n", text, re.DOTALL)[0]
    assert '\n    shader.terminate "OpEmitMeshTasksEXT"' in task and "shader.leave" not in task, (
        task
    )
