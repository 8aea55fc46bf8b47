import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import shaderdialect as sd

RAMP = np.arange(8, dtype=np.float32).reshape(2, 4)


@pytest.mark.parametrize(
    ("dtype", "shape", "ndim", "texel"),
    [
        ("f4", (3, 5, 4), 2, "vec4"),
        ("u1", (3, 5, 3), 2, "vec3"),
        ("u2", (3, 5, 1), 2, "f32"),
        ("f2", (5, 2), 1, "vec2"),
        ("i4", (2, 3, 5, 2), 3, "ivec2"),
        ("u4", (2, 3, 4), 3, "u32"),
    ],
)
def test_a_kernel_reads_and_writes_texels_in_numpys_order(load, dtype, shape, ndim, texel):
    at = ", ".join("zyx"[-ndim:])
    module = load(f"""
        @sd.function
        def add(to: sd.Image{ndim}D[sd.{texel}], x, y, z, value):
            to[{at.replace("x", "to.shape[-1] - 1 - x")}] += value

        @sd.compute(workgroup_size=1)
        def mirror(source: sd.Texture{ndim}D[sd.{texel}], target: sd.Image{ndim}D[sd.{texel}]):
            x, y, z = sd.global_id()
            assert source.size == target.size == {np.prod(shape[:ndim])}
            add(target, x, y, z, source[{at}])
    """)
    first, second = (
        np.random.default_rng(0).integers(-60 * (dtype == "i4"), 100, (2, *shape)).astype(dtype)
    )
    source, target = sd.DeviceImage(first, ndim=ndim), sd.DeviceImage(second, ndim=ndim)
    module.mirror.launch(shape[:ndim][::-1], source, target)
    assert_array_equal(target.numpy(), second + np.flip(first, ndim - 1), strict=True)


@sd.compute(workgroup_size=1)
def probe(texture: sd.Texture2D[sd.f32], at: sd.Buffer[sd.vec3], out: sd.Buffer[sd.f32]):
    i = sd.global_id().x
    out[i] = texture.sample(at[i].xy, level=at[i].z)


def sample(image, *points):
    out = np.zeros(len(points), np.float32)
    probe.launch(len(points), image, np.float32(points), out)
    return out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 0.75, 3, 7, 1]),
        ({"filter": "nearest"}, [1, 1, 5, 7, 1]),
        ({"address": "repeat"}, [1, 0.75, 3, 5, 1]),
        ({"address": "mirror"}, [1, 0.75, 3, 6, 1]),
        ({"mipmaps": True}, [1, 0.75, 3, 7, 3.5]),
    ],
)
def test_sampling(options, expected):
    points = (0.375, 0.25, 0), (0.3125, 0.25, 0), (0.375, 0.501, 0), (1.375, 0.75, 0)
    found = sample(sd.DeviceImage(RAMP, **options), *points, (0.375, 0.25, 2))
    assert_allclose(found, expected, atol=0.04)


def test_bytes_run_from_zero_to_one():
    assert_allclose(sample(sd.DeviceImage(np.uint8([[51]])), (0.5, 0.5, 0)), 0.2, rtol=1e-6)


def test_a_fragment_kernel_chooses_the_level():
    @sd.fragment
    def show(texture: sd.Texture2D[sd.f32]) -> sd.vec3:
        return sd.vec3(texture.sample(sd.uv()), texture.sample((sd.uv().x, 0), 0), texture[0, 1])

    stripes = sd.DeviceImage(np.float32([[0, 1] * 4] * 8), filter="nearest", mipmaps=True)
    assert_array_equal(show.render((8, 8), stripes)[0, :, 0], [0, 1] * 4)
    small = show.render((2, 2), stripes)
    assert_array_equal(small[..., 0], 0.5)
    assert set(small[..., 1].flat) <= {0, 1}
    assert_array_equal(small[..., 2], 1)


@sd.compute(workgroup_size=1)
def paint(image: sd.Image2D[sd.f32], y: int, x: sd.i64):
    image[y, x] = 9


def test_an_image_is_written_sampled_and_assigned_in_a_stream():
    image, stream, out = sd.DeviceImage(RAMP), sd.Stream(), sd.zeros(1, sd.f32)
    at = sd.to_device(np.float32([[0.5, 0.25, 0]]))
    with stream.record() as step:
        stream.launch(paint, 1, image, 0, 1)
        stream.launch(probe, 1, image, at, out)
    stream.replay(step)
    assert out.numpy()[0] == (9 + 2) / 2
    image.assign(-RAMP)
    stream.replay(step)
    assert image.numpy()[0].tolist() == [0, 9, -2, -3]
    assert out.numpy()[0] == (9 - 2) / 2
    stream.launch(paint, 1, image, 5, 0)
    with pytest.raises(sd.ShaderAbort):
        image.numpy()


@pytest.mark.parametrize("shape", [(3, 5), (1, 7), (6, 10), (13, 4)])
def test_mipmaps_of_odd_sizes_lose_no_texel(shape):
    texels = np.random.default_rng(0).random(shape, np.float32)
    image = sd.DeviceImage(texels, filter="nearest", mipmaps=True)
    height, width = (max(size // 2, 1) for size in shape)
    fine = texels.repeat(height, 0).repeat(width, 1)
    second = fine.reshape(height, shape[0], width, shape[1]).mean((1, 3))
    centers = [((x + 0.5) / width, (y + 0.5) / height, 1) for y, x in np.ndindex(height, width)]
    assert_allclose(sample(image, *centers), second.ravel(), rtol=1e-5)
    assert_allclose(sample(image, (0.5, 0.5, 9)), texels.mean(), rtol=1e-5)


def test_assigning_renews_mipmaps():
    image = sd.DeviceImage(RAMP, mipmaps=True)
    image.assign(RAMP * 2)
    assert sample(image, (0.5, 0.5, 2)) == 7


@pytest.mark.parametrize(
    ("y", "x", "message"),
    [
        (2, 0, "index 2 is out of bounds for dimension 0 of `image` of length 2"),
        (0, -1, "index -1 is out of bounds for dimension 1 of `image` of length 4"),
        (0, 2**32, "index 4294967296 is out of bounds for dimension 1"),
    ],
)
def test_a_texel_outside_aborts(y, x, message):
    image = sd.DeviceImage(RAMP)
    with pytest.raises(sd.ShaderAbort, match=message):
        paint.launch(1, image, y, x)
    assert_array_equal(image, RAMP)


def test_one_image_for_two_parameters():
    @sd.compute(workgroup_size=1, check="all")
    def twice(a: sd.Image2D[sd.f32], b: sd.Image2D[sd.f32], c: sd.Texture2D[sd.f32]):
        b[0, 0] = c[1, 1]
        b[0, 1] = a[0, 0] + 1

    image = sd.DeviceImage(RAMP)
    twice.launch(1, image, image, sd.DeviceImage(RAMP))
    assert image.numpy()[0].tolist() == [5, 6, 2, 3]
    with pytest.raises(ValueError, match="'b' and 'c' overlap"):
        twice.launch(1, sd.DeviceImage(RAMP), image, image)


def test_a_barrier_orders_images():
    @sd.compute(workgroup_size=4)
    def reverse(image: sd.Image2D[sd.f32]):
        x = sd.local_index()
        image[1, x] = image[0, x]
        sd.barrier()
        image[0, x] = image[1, 3 - x]

    image = sd.DeviceImage(RAMP)
    reverse.launch(4, image)
    assert image.numpy()[0].tolist() == [3, 2, 1, 0]
    assert "OpControlBarrier %uint_2 %uint_2 %uint_2376" in reverse.compile().ir("spvasm")


def test_a_copy_has_its_own_texels():
    image = sd.DeviceImage(RAMP, address="repeat")
    copies = copy.copy(image), copy.deepcopy(image)
    image.assign(RAMP * 0)
    assert [sample(each, (1.375, 0.75, 0))[0] for each in copies] == [5, 5]


def test_saving(tmp_path):
    for array, expected in [
        (np.uint8([[[1, 2, 3]]]), [1, 2, 3, 255]),
        (np.float16([[0.2]]), [51, 51, 51, 255]),
        (np.uint16([[[0, 257, 514, 65535]]]), [0, 1, 2, 255]),
    ]:
        sd.DeviceImage(array).save(tmp_path / "out.png")
        assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[expected]]


def test_wrong_arguments():
    def launch(argument):
        paint.launch(1, argument, 0, 0)

    for error, text, action in [
        (TypeError, "not float64", lambda: sd.DeviceImage(np.zeros((2, 2)))),
        (ValueError, r"not shape \(2, 2, 5\)", lambda: sd.DeviceImage(np.zeros((2, 2, 5), "f4"))),
        (ValueError, r"not shape \(4,\)", lambda: sd.DeviceImage(RAMP[0])),
        (ValueError, "cannot have the shape", lambda: sd.DeviceImage(RAMP[:0])),
        (ValueError, "1, 2 or 3 dimensions", lambda: sd.DeviceImage(RAMP, ndim=4)),
        (
            ValueError,
            "'nearest', 'linear', not 'cubic'",
            lambda: sd.DeviceImage(RAMP, filter="cubic"),
        ),
        (sd.DeviceError, "the width", lambda: sd.DeviceImage(np.zeros((1, 2**20), "u1"))),
        (TypeError, "of uint8 to an image", lambda: sd.DeviceImage(RAMP).assign(RAMP.astype("u1"))),
        (ValueError, "cannot assign shape", lambda: sd.DeviceImage(RAMP).assign(RAMP.T)),
        (ValueError, "not a picture", lambda: sd.DeviceImage(RAMP, ndim=1).save("unused.png")),
        (TypeError, "a texel is", lambda: sd.Image2D[sd.mat2]),
        (TypeError, "needs an sd.DeviceImage", lambda: launch(RAMP)),
        (TypeError, "ndim=2, not 1", lambda: launch(sd.DeviceImage(RAMP, ndim=1))),
        (TypeError, "not of i32", lambda: launch(sd.DeviceImage(RAMP.astype("i4")))),
        (ValueError, "without mipmaps", lambda: launch(sd.DeviceImage(RAMP, mipmaps=True))),
        (TypeError, "not DeviceImage", lambda: probe.launch(1, *[sd.DeviceImage(RAMP)] * 3)),
    ]:
        with pytest.raises(error, match=text):
            action()


REFUSALS = {
    "texture[0, 0] = 1": "annotate it as an sd.Image2D",
    "image[0, 0].r = 1": "a texel is written as a whole",
    "image[0] = 1": "one element",
    "x = image.sample(sd.vec2(0))": "only a whole texture",
    "x = texture[0].sample(0.5)": "only a whole texture",
    "x = numbers.sample(0.5)": "indexed but not sampled",
    "x = texture.sample(0.5)": "expected vector(2, f32), not float",
    "x = texture.sample(sd.global_id().xy)": "floats from 0 to 1",
    "x = OUTSIDE.sample(0.5)": "pass it as an argument",
    "x = texture.sample()": "wrong arguments",
    "x = texture[0.5, 0]": "an index is an integer",
    "sd.atomic_add(image, (0, 0, 0), 1)": "needs a buffer or a workgroup array",
    "takes_buffer(numbers)": "expected Buffer[i32], not the Texture1D[i32] 'numbers'",
}


@pytest.mark.parametrize("statement", REFUSALS)
def test_refusals_point_at_their_line(load, statement):
    module = load(f"""\
        OUTSIDE = sd.DeviceImage(np.zeros((1, 1), 'f4'))
        @sd.function
        def takes_buffer(a: sd.Buffer[int]): pass
        @sd.compute
        def kernel(texture: sd.Texture2D[sd.vec4], image: sd.Image2D[sd.vec4], numbers: sd.Texture1D[int]):
            {statement}
    """)
    with pytest.raises(sd.CompileError) as caught:
        module.kernel.compile()
    assert REFUSALS[statement] in caught.value.message
    assert caught.value.line == 9
