# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What passes between stages, and to the attachments."""

import numpy as np

from support.drawing import render, same, where, write
from support.pictures import centres, rasterize

# One triangle over the top left of the picture, with a w of its own at each corner. It is not
# clipped, where lavapipe gives NaN for `noperspective`.
varyings = write(
    "varyings",
    """
!Pair = !shader.struct<(a: f32, b: !shader.array<2 x ui32>)>
shader.entry vertex @place(%at: !v4 input(0), %value: f32 input(1), %whole: si32 input(2),
    %scale: f32 push_constant, %instance: ui32 builtin(InstanceIndex),
    %position: !out builtin(Position) invariant,
    %smooth: memref<f32> output(0), %beside: memref<f32> output(0, 3),
    %linear: memref<f32> output(1) noperspective, %flat: memref<si32> output(2) flat,
    %pair: !shader.ptr<!Pair, Output> output(3), %clip: memref<1xf32> builtin(ClipDistance)) {
  memref.store %at, %position[] : !out
  %scaled = arith.mulf %value, %scale : f32
  memref.store %value, %smooth[] : memref<f32>
  memref.store %scaled, %beside[] : memref<f32>
  memref.store %value, %linear[] : memref<f32>
  memref.store %whole, %flat[] : memref<si32>
  %big = shader.constant(4000000000 : ui32) : ui32
  %b = shader.construct %instance, %big : (ui32, ui32) -> !shader.array<2 x ui32>
  %both = shader.construct %value, %b : (f32, !shader.array<2 x ui32>) -> !Pair
  shader.store %both, %pair : !shader.ptr<!Pair, Output>
  %first = arith.constant 0 : index
  %inside = arith.constant 2.0 : f32
  memref.store %inside, %clip[%first] : memref<1xf32>
  shader.return
}
shader.entry fragment @paint(%smooth: f32 input(0), %beside: f32 input(0, 3),
    %linear: f32 input(1) noperspective centroid, %flat: si32 input(2) flat,
    %pair: !Pair input(3) flat, %front: i1 builtin(FrontFacing),
    %clip: !shader.array<1 x f32> builtin(ClipDistance),
    %z: f32 push_constant, %scale: f32 push_constant,
    %color: !out output(0), %signed: memref<si32> output(1), %unsigned: memref<ui32> output(3),
    %more: !out output(4), %depth: memref<f32> builtin(FragDepth)) {
  %a = shader.extract %pair["a"] : !Pair
  %all = vector.from_elements %smooth, %beside, %linear, %a : !v4
  memref.store %all, %color[] : !out
  memref.store %flat, %signed[] : memref<si32>
  %big = shader.extract %pair["b", 1] : !Pair
  memref.store %big, %unsigned[] : memref<ui32>
  memref.store %z, %depth[] : memref<f32>
  %facing = arith.uitofp %front : i1 to f32
  %distance = shader.extract %clip[0] : !shader.array<1 x f32>
  %left = arith.constant dense<[-0.25, 0.0]> : !v2
  %moved = shader.glsl interpolate_at_offset %linear, %left : f32
  %rest = vector.from_elements %scale, %facing, %distance, %moved : !v4
  memref.store %rest, %more[] : !out
  shader.return
}""",
)
corners = np.array([[-1, -1, 0, 1], [-1, 1, 0, 1], [1, -1, 0, 1]]) * np.array([[1.0], [2], [4]])
np.save("at.npy", corners.astype(np.float32))
picture = render(
    varyings,
    *["--vertex=at=at.npy", "--vertex=value=1,2,5", "--vertex=whole=-7,8,9", "--depth-test"],
    *["--set=scale=3", "--set=z=0.625"],
    *[f"--save={name}={name}.npy" for name in ("signed", "unsigned", "more", "depth")],
)
smooth = rasterize(corners, np.array([[1.0], [2], [5]]), [[0, 1, 2]], 4, 4)[0][..., 0]
x, y = centres(4, 4)
linear, ones, inside = 1 + y + 4 * x, np.ones((4, 4)), x + y < 1
same(picture[inside], np.stack([smooth, 3 * smooth, linear, ones], -1)[inside])
same(np.load("signed.npy")[inside], -7)
same(np.load("unsigned.npy")[inside], 4000000000)
same(np.load("more.npy")[inside], np.stack([3 * ones, ones, 2 * ones, linear - 0.25], -1)[inside])
same(np.load("depth.npy")[inside], 0.625)

# Each topology of a mesh shader, with a colour for each primitive. The second one is culled.
MESH = """
shader.entry mesh @build(%i: index builtin(LocalInvocationIndex),
    %corners: memref<3xvector<4xf32>> storage(0, 0) readonly,
    %positions: memref<3xvector<4xf32>> builtin(Position), %sizes: memref<3xf32> builtin(PointSize),
    %indices: memref<2xINDEX> builtin(BUILTIN), %culled: memref<2xi1> builtin(CullPrimitiveEXT),
    %tints: memref<2xvector<4xf32>> output(0) per_primitive)
    workgroup_size(3, 1, 1) TOPOLOGY(vertices = 3, primitives = 2) {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  shader.set_mesh_outputs %three, %two
  %corner = memref.load %corners[%i] : memref<3xvector<4xf32>>
  memref.store %corner, %positions[%i] : memref<3xvector<4xf32>>
  %size = arith.constant 1.0 : f32
  memref.store %size, %sizes[%i] : memref<3xf32>
  %one = arith.constant 1 : index
  %is_primitive = arith.cmpi ule, %i, %one : index
  scf.if %is_primitive {
    %list = arith.constant LIST : INDEX
    memref.store %list, %indices[%i] : memref<2xINDEX>
    %second = arith.cmpi eq, %i, %one : index
    // lavapipe crashes on a cull flag that is computed, whichever compiler stores it.
    %yes = arith.constant true
    %no = arith.constant false
    memref.store %no, %culled[%i] : memref<2xi1>
    scf.if %second { memref.store %yes, %culled[%i] : memref<2xi1> }
    %white = arith.constant dense<1.0> : !v4
    %grey = arith.constant dense<0.5> : !v4
    %tint = arith.select %second, %grey, %white : !v4
    memref.store %tint, %tints[%i] : memref<2xvector<4xf32>>
  }
  shader.return
}
shader.entry fragment @paint(%tint: !v4 input(0) per_primitive, %color: !out output(0))
    early_fragment_tests {
  memref.store %tint, %color[] : !out
  shader.return
}"""
for topology, index, listed, corners, expected in [
    ("Point", "i32", "2", [0, 0, 0, 0, 0.25, -0.25], "..../..#./..../...."),
    ("Line", "vector<2xi32>", "dense<[0, 2]>", [-1, 0.25, 0, 0, 1, 0.25], "..../..../####/...."),
    (
        "Triangle",
        "vector<3xi32>",
        "dense<[0, 1, 2]>",
        [-1, -1, 0.8, -1, -1, 0.8],
        "###./##../#.../....",
    ),
]:
    text = MESH.replace("TOPOLOGY", topology.lower() + "s").replace("INDEX", index)
    text = text.replace("BUILTIN", f"Primitive{topology}IndicesEXT").replace("LIST", listed)
    np.save("corners.npy", np.c_[np.reshape(corners, (3, 2)), [0] * 3, [1] * 3].astype(np.float32))
    picture = render(write("mesh", text), "--buffer=corners=corners.npy")
    assert "/".join(where(picture, 1)) == expected, (topology, picture)
