# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Samples, fetches, writes and measures images, and takes derivatives."""

import numpy as np

from support.drawing import build, draw, render, same, where, write
from support.hosts import tool
from support.pictures import centres, sample

texels = np.random.default_rng(1).random((4, 8, 4), np.float32)
np.save("texels.npy", texels)
u, v = centres(4, 4)
ROWS, COLUMNS = np.mgrid[:4, :4]


def shade(params, body, results, *flags, functions=""):
    """Draws a lone fragment shader; returns each of `results`, which are vectors of 4 floats."""
    outputs = "".join(f", %out_{name}: !out output({i})" for i, name in enumerate(results))
    stores = "".join(f"memref.store %{name}, %out_{name}[] : !out\n" for name in results)
    source = write(
        "shade",
        functions,
        f"""
shader.entry fragment @main(%uv: !v2 input(0), %at: !v4 builtin(FragCoord), {params}{outputs}) {{
  %zero = arith.constant 0.0 : f32
  %centre = vector.shuffle %at, %at [0, 1] : !v4, !v4
  %xy = arith.fptosi %centre : !v2 to vector<2xi32>
  {body}
  {stores}
  shader.return
}}""",
    )
    render(source, *flags, *(f"--save={i}={i}.npy" for i in range(len(results))))
    return [np.load(f"{i}.npy") for i in range(len(results))]


*plain, shifted, greens, fetched, sizes = shade(
    "%t: !tex resource(0, 0)",
    """
  %implicit = shader.sample %t[%uv] : !tex -> !v4
  %lod = shader.sample %t[%uv] lod(%zero) : !tex -> !v4
  %bias = shader.sample %t[%uv] bias(%zero) : !tex -> !v4
  %grad = shader.sample %t[%uv] grad(%uv, %uv) : !tex -> !v4
  %shifted = shader.sample %t[%uv] lod(%zero) offset [-3, 1] : !tex -> !v4
  %nudge = arith.constant dense<[0.0, 0.125]> : !v2
  %corner = arith.addf %uv, %nudge : !v2
  %greens = shader.gather %t[%corner] component 1 offset [1, 0] : !tex -> !v4
  %fetched = shader.fetch %t[%xy] : !tex -> !v4
  %size = shader.image_size %t : !tex -> vector<2xi32>
  %levels = shader.image_levels %t : !tex
  %more = vector.broadcast %levels : i32 to vector<2xi32>
  %counts = vector.shuffle %size, %more [0, 1, 2, 3] : vector<2xi32>, vector<2xi32>
  %sizes = arith.uitofp %counts : vector<4xi32> to !v4""",
    ["implicit", "lod", "bias", "grad", "shifted", "greens", "fetched", "sizes"],
    "--texture=t=texels.npy",
)
for picture in plain:
    same(picture, sample(texels, u, v))
same(shifted, sample(texels, u - 3 / 8, v + 1 / 4))
for part, (right, down) in enumerate([(0, 1), (1, 1), (1, 0), (0, 0)]):
    same(greens[..., part], texels[(ROWS + down) % 4, (2 * COLUMNS + 1 + right) % 8, 1])
same(fetched, texels[:, :4])
same(sizes, [8, 4, 1, 1])

# A texture from a descriptor array, chosen per pixel, meets its sampler and goes to a function.
np.save("layers.npy", np.stack([texels, 1 - texels]))
np.save("signed.npy", -np.arange(64, dtype=np.int32).reshape(4, 4, 4))
chosen, layer, signed = shade(
    """%all: !All resource(0, 0), %s: !shader.sampler resource(0, 1),
    %layers: !shader.sampled_image<2d, f32, array> resource(0, 2),
    %whole: !shader.image<2d, si32> resource(0, 3)""",
    """
  %x = vector.extract %xy[0] : i32 from vector<2xi32>
  %one = arith.constant 1 : i32
  %odd = arith.andi %x, %one : i32
  %slot = shader.access %all[%odd : i32] : !All
  %image = shader.load %slot : !shader.ptr<!shader.image<2d, f32>, UniformConstant>
  %both = shader.with_sampler %image, %s : !shader.image<2d, f32>
  %chosen = func.call @look(%both, %uv, %zero) : (!tex, !v2, f32) -> !v4
  %ones = arith.constant dense<1.0> : !v2
  %uvw = vector.shuffle %uv, %ones [0, 1, 2] : !v2, !v2
  %layer = shader.sample %layers[%uvw] : !shader.sampled_image<2d, f32, array> -> !v4
  %integers = shader.fetch %whole[%xy] : !shader.image<2d, si32> -> vector<4xi32>
  %signed = arith.sitofp %integers : vector<4xi32> to !v4""",
    ["chosen", "layer", "signed"],
    "--texture=all[1]=texels.npy",
    "--sampler=s=linear",
    "--texture=layers=layers.npy",
    "--texture=whole=signed.npy",
    functions="""
!All = !shader.ptr<!shader.array<2 x !shader.image<2d, f32>>, UniformConstant>
func.func @look(%t: !tex, %uv: !v2, %lod: f32) -> !v4 {
  %c = shader.sample %t[%uv] lod(%lod) : !tex -> !v4
  return %c : !v4
}""",
)
same(chosen, np.where(COLUMNS[..., None] % 2, sample(texels, u, v), 1))
same(layer, sample(1 - texels, u, v))
same(signed, np.load("signed.npy"))

# The derivatives of x * y are y and x, taken in the pixel's own row and column if they are fine.
fine, coarse = shade(
    "%unused: f32 push_constant",
    """
  %x = vector.extract %at[0] : f32 from !v4
  %y = vector.extract %at[1] : f32 from !v4
  %area = arith.mulf %x, %y : f32
  %dx = shader.dpdx fine %area : f32
  %dy = shader.dpdy fine %area : f32
  %width = shader.fwidth fine %area : f32
  %fine = vector.from_elements %dx, %dy, %width, %zero : !v4
  %across = shader.dpdx %uv : !v2
  %down = shader.dpdy coarse %uv : !v2
  %coarse = vector.shuffle %across, %down [0, 1, 2, 3] : !v2, !v2""",
    ["fine", "coarse"],
)
same(fine, np.stack([4 * v, 4 * u, 4 * (u + v), 0 * u], -1))
same(coarse, [0.25, 0, 0, 0.25])

discard = write(
    "discard",
    """
func.func @clip(%x: f32, %y: f32) {
  %outside = arith.cmpf ogt, %x, %y : f32
  scf.if %outside { shader.discard }
  return
}
shader.entry fragment @main(%at: !v4 builtin(FragCoord), %color: !out output(0)) {
  %ones = arith.constant dense<1.0> : !v4
  memref.store %ones, %color[] : !out
  %x = vector.extract %at[0] : f32 from !v4
  %y = vector.extract %at[1] : f32 from !v4
  func.call @clip(%x, %y) : (f32, f32) -> ()
  shader.return
}""",
)
assert where(render(discard), 1) == ["#...", "##..", "###.", "####"]

# Storage images, whose coordinates are checked.
transpose = write(
    "transpose",
    """
!From = !shader.image<2d, si32, storage Rgba32i>
!To = !shader.image<2d, ui32, storage Rgba32ui>
shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationId),
    %from: !From resource(0, 0) readonly, %to: !To resource(0, 1) writeonly)
    workgroup_size(1, 1, 1) {
  %xy = vector.shuffle %id, %id [0, 1] : vector<3xi32>, vector<3xi32>
  %yx = vector.shuffle %id, %id [1, 0] : vector<3xi32>, vector<3xi32>
  %texel = shader.fetch %from[%yx] : !From -> vector<4xi32>
  %size = shader.image_size %to : !To -> vector<2xi32>
  %sizes = vector.shuffle %size, %size [0, 1, 0, 1] : vector<2xi32>, vector<2xi32>
  %sum = arith.subi %sizes, %texel : vector<4xi32>
  shader.write %sum, %to[%xy] : !To
  shader.return
}""",
)
build(transpose)
picture, said = draw(transpose, "--image=from=signed.npy", size="5x4", status=2)
same(picture[:, :4], [5, 4, 5, 4] - np.load("signed.npy").transpose(1, 0, 2))
same(picture[:, 4], 0)
assert "index 4 is out of bounds for dimension 1 of `from` of length 4" in said, said

# A runtime descriptor array is checked against the length that the user gives.
bindless = write(
    "bindless",
    """
!All = !shader.ptr<!shader.array<? x !tex>, UniformConstant>
shader.entry fragment @main(%uv: !v2 input(0), %at: !v4 builtin(FragCoord),
    %all: !All resource(0, 0), %color: !out output(0)) {
  %x = vector.extract %at[0] : f32 from !v4
  %column = arith.fptoui %x : f32 to i32
  %slot = shader.access %all[%column : i32] : !All
  %t = shader.load %slot : !shader.ptr<!tex, UniformConstant>
  %c = shader.sample %t[%uv] : !tex -> !v4
  memref.store %c, %color[] : !out
  shader.return
}""",
)
assert "--descriptor-count=0:0=N" in tool("shader-compile", bindless, "-o", "bindless.spv")
# lavapipe crashes if a buffer follows such an array in its set, with glslang's binaries too.
flags = ["--descriptor-count=0:0=3", "--texture=all[2]=texels.npy", "--report-binding=1:0"]
picture, said = draw(bindless, *flags, status=2)
same(picture[:, :2], 1)
same(picture[:, 2], sample(texels, u, v)[:, 2])
same(picture[:, 3], [0, 0, 0, 1])
assert "index 3 is out of bounds for `all` of length 3" in said, said
