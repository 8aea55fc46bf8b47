"""Views of device arrays, copies between them, and DLPack."""

import contextlib
import random
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaderdialect as sd


@dataclass
class Particle:
    position: sd.vec3
    mass: sd.f32


class Tensor:
    """Another library's array: it speaks DLPack and nothing else."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **options):
        if self.device != (1, 0) and options.get("dl_device") != (1, 0):
            raise BufferError("this is on a GPU")
        return self.array.__dlpack__(**options)


@sd.compute(workgroup_size=4)
def number(data: sd.Buffer[sd.i32], count: int):
    i = sd.i32(sd.global_id().x)
    if i < count:
        data[i] += 100 * len(data) + i


@sd.compute(workgroup_size=4)
def add(out: sd.Buffer[sd.i32], other: sd.Buffer[sd.i32]):
    i = sd.global_id().x
    if i < len(out):
        out[i] += other[i]


@pytest.mark.parametrize("check", [None, "race"])
@pytest.mark.parametrize(
    "part", [np.s_[:5], np.s_[64:70], np.s_[1:8], np.s_[7:7], np.s_[3::9], np.s_[::-1]], ids=str
)
def test_a_slice_shares_memory_and_has_its_own_length(part, check, request):
    sd.set_default_checks(check)
    request.addfinalizer(lambda: sd.set_default_checks(None))
    binary = number.compile().binary
    expected = np.arange(80, dtype=np.int32)
    array = sd.to_device(expected)
    view, count = array[part], len(expected[part])
    with pytest.raises(sd.ShaderAbort, match=f"index {count} .* `data` of length {count}\n"):
        number.launch(count + 1, view, count + 1)
    expected[part] += 100 * count + np.arange(count, dtype=np.int32)
    assert_array_equal(array, expected)
    assert number.compile().binary == binary


@pytest.mark.filterwarnings("ignore::shaderdialect.ShaderWarning")
@pytest.mark.parametrize(
    "options", [{}, {"bounds": "clamp"}, {"on_failure": "continue"}, {"robust": "buffer"}], ids=str
)
def test_no_index_reaches_the_neighbours_of_a_slice(options):
    @sd.compute(workgroup_size=1, **options)
    def put(data: sd.Buffer[sd.u8], at: int):
        data[at] = 1

    array = sd.zeros(16, np.uint8)
    for at in (-1, 4):
        with contextlib.suppress(sd.ShaderAbort):
            put.launch(1, array[3:7], at)
    assert not array[:3].numpy().any() and not array[7:].numpy().any()


@pytest.mark.parametrize("start", range(8))
def test_rows_and_vectors_at_any_offset(start, monkeypatch):
    @sd.compute(workgroup_size=(2, 2))
    def spread(points: sd.Buffer[sd.ivec3, 2], table: sd.Buffer[sd.i32, 2]):
        x, y, _ = sd.global_id()
        points[y, x].z += table[y, x] + len(points)
        sd.atomic_add(table, (y, x), 1)

    expected = np.arange(80, dtype=np.int32)
    array = sd.to_device(expected)
    parts = [
        (a[start:][:12].reshape(2, 2, 3), a[start:][13:17].reshape(2, 2)) for a in (array, expected)
    ]
    if start % 3 == 0:
        # Whole elements of the array itself are never copied.
        monkeypatch.setattr(sd.pipelines, "gather", None)
    spread.launch((2, 2), *parts[0])
    points, table = parts[1]
    points[..., 2] += table + 2
    table += 1
    assert_array_equal(array, expected)


def test_slices_of_one_array_in_one_launch():
    array = sd.to_device(np.arange(10, dtype=np.int32))
    add.launch(5, array[1::2], array[::2])
    add.launch(3, array[:3], array[7:])
    add.launch(2, array[5:7], array[3:][2:4])
    assert array.numpy().tolist() == [13, 9, 19, 5, 4, 18, 12, 13, 8, 17]
    with pytest.raises(ValueError, match="'out' and 'other' overlap"):
        add.launch(5, array[1:], array[:-1])


def draw_index(rng, shape):
    def draw(size):
        if size and rng.random() < 0.15:
            return rng.randrange(-size, size)
        start, stop = (rng.choice([None, None, rng.randint(-size, size)]) for _ in range(2))
        return slice(start, stop, rng.choice([1, 1, 2, -1, -2]))

    return (*map(draw, shape), ...)


@pytest.mark.parametrize("dtype", ["u1", "f2", "i4", "f8", "u1,u2"])
def test_random_views_act_as_in_numpy(dtype):
    rng = random.Random(dtype)
    for _ in range(40):
        shape = [rng.randint(2, 5) for _ in range(rng.randint(1, 6))]
        expected = (np.arange(np.prod(shape)) % 251).astype(dtype).reshape(shape)
        array = sd.to_device(expected)
        index = draw_index(rng, shape)
        view, model = array[index], expected[index]
        if rng.random() < 0.3:
            view, model = view.T, model.T
        assert_array_equal(view.copy().numpy(), model, strict=True)
        match rng.randrange(3):
            case 0:
                view[...] = model[...] = 7
            case 1:
                view[...] = model[...] = np.arange(model.shape[-1]) if model.ndim else 9
            case 2:
                backwards = (np.s_[::-1],) * model.ndim + (...,)
                view[...], model[...] = view[backwards], model[backwards].copy()
        assert_array_equal(array.numpy(), expected, strict=True)


def test_reshape_view_and_elements():
    array = sd.to_device(np.arange(12, dtype=np.int32))
    table = array.reshape(3, -1)
    table[1] = -1
    array[1:] = array[:-1]
    assert table.reshape((2, 6)).numpy().tolist() == [[0, 0, 1, 2, 3, -1], [-1, -1, -1, 8, 9, 10]]
    assert (table[2, -1], type(array[0]), list(table[:, 0])) == (10, np.int32, [0, 3, -1])
    assert array.view(np.uint32)[5] == 2**32 - 1
    with pytest.raises(ValueError, match="copy"):
        table.T.reshape(12)
    with pytest.raises(ValueError, match="cannot reshape"):
        array.reshape(5)
    with pytest.raises(IndexError, match="out of bounds"):
        array[12]
    with pytest.raises(IndexError, match="not list"):
        array[[1, 2]]
    with pytest.raises(ValueError, match=r"shape \(3,\) to shape \(3, 4\)"):
        table[...] = [1, 2, 3]
    with pytest.raises(TypeError, match="float32 to one of int32"):
        array[:2] = sd.zeros(2, np.float32)
    with pytest.raises(OverflowError):
        array.fill(2**40)


def test_structs_vectors_and_fields():
    @sd.compute
    def lift(points: sd.Buffer[sd.vec3]):
        if sd.global_id().x < len(points):
            points[sd.global_id().x].z += 1

    particles = sd.zeros(3, Particle)
    particles.fill(Particle(sd.vec3(1, 2, 3), 5))
    particles["position"][0] = sd.vec3(0, 0, 9)
    lift.launch(3, particles[:2]["position"])
    assert particles["position"].numpy().tolist() == [[0, 0, 10], [1, 2, 4], [1, 2, 3]]
    assert particles[2]["mass"] == 5
    with pytest.raises(ValueError, match="read-only"):
        particles[2]["mass"] = 1


def test_a_copy_is_its_own_and_may_cross_devices():
    array = sd.to_device([1, 2, 3])
    other = sd.to_device(array[1:], sd.Device(array.device.name))
    copy = array.copy()
    array[:2] = other
    assert [each.numpy().tolist() for each in (array, other, copy)] == [
        [2, 3, 3],
        [2, 3],
        [1, 2, 3],
    ]
    with pytest.raises(ValueError, match="on one device"):
        add.launch(1, array.view(np.int32), other.view(np.int32))


@pytest.mark.parametrize("dtype", ["?", "u1", "f2", "f4", "i8"])
def test_dlpack_there_and_back(dtype):
    start = (np.arange(24) % 5).astype(dtype).reshape(4, 6)
    array = sd.from_dlpack(Tensor(start.T))
    assert_array_equal(np.from_dlpack(array[1:, ::2]), start.T[1:, ::2], strict=True)
    assert_array_equal(sd.from_dlpack(np.from_dlpack(array)).numpy(), start.T, strict=True)
    assert_array_equal(sd.from_dlpack(Tensor(start, (2, 0))).numpy(), start, strict=True)
    assert np.from_dlpack(array[:0]).shape == (0, 4)


def test_dlpack_shares_the_memory_of_a_cpu_device():
    array = sd.to_device([1, 2, 3], sd.Device("cpu"))
    shared, copy = np.from_dlpack(array[1:], copy=False), np.from_dlpack(array, copy=True)
    array[1] = 7
    del array
    assert (shared.tolist(), copy.tolist()) == ([7, 3], [1, 2, 3])


def test_a_tensor_serves_as_a_numpy_array():
    @sd.compute(workgroup_size=1)
    def keep(out: sd.Buffer[sd.vec2], value: sd.vec2):
        out[0] = value

    data, fixed = np.arange(8, dtype=np.int32), np.full(4, 10, np.int32)
    fixed.flags.writeable = False
    references = sys.getrefcount(data)
    add.launch(4, Tensor(data[::2]), Tensor(fixed))
    assert data.tolist() == [10, 1, 12, 3, 14, 5, 16, 7]
    with sd.Stream() as stream:
        array = sd.to_device(Tensor(fixed))
        array.assign(Tensor(data[:4]))
        stream.copy(Tensor(data[4:]), array)
    assert data.tolist() == [10, 1, 12, 3] * 2
    assert sys.getrefcount(data) == references
    pair = np.zeros((1, 2), np.float32)
    keep.launch(1, pair, Tensor(np.array([1.5, 2])))
    assert pair.tolist() == [[1.5, 2]]
    with pytest.raises(ValueError, match="read-only"):
        add.launch(4, Tensor(fixed), data)
    with pytest.raises(TypeError, match=r"'other'.*sd\.from_dlpack"):
        add.launch(4, data, Tensor(fixed, (2, 0)))
    with pytest.raises(TypeError, match="__dlpack__"):
        sd.from_dlpack([1])


def test_a_tensor_that_only_copies_itself_is_read_and_never_written():
    class Remote(Tensor):
        def __array__(self, dtype=None, copy=None):
            return self.array.copy()

    tensor = Remote(np.int32([1, 2]), (2, 0))
    array = sd.to_device(tensor)
    assert array.numpy().tolist() == [1, 2]
    for write in (lambda: add.launch(2, tensor, array), lambda: sd.Stream().copy(tensor, array)):
        with pytest.raises(TypeError, match="does not lend its memory"):
            write()


def test_a_tensor_needs_only_the_method_that_lends_it():
    class Bare:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    data, structs = np.arange(4, dtype=np.int32), np.ones(2, sd.dtype(Particle))
    assert_array_equal(sd.from_dlpack(Bare(data[::-1])).numpy(), data[::-1], strict=True)
    assert_array_equal(sd.from_dlpack(structs).numpy(), structs, strict=True)
    # The library's own reason, and no advice about GPUs.
    with pytest.raises(TypeError, match="to the host: DLPack only supports"):
        sd.from_dlpack(Bare(structs))


def test_a_view_takes_the_types_that_zeros_does():
    start = np.arange(12, dtype=np.float32)
    array = sd.to_device(start)
    assert_array_equal(array.view(sd.vec3), start.reshape(4, 3), strict=True)
    assert_array_equal(array.view(sd.mat2), start.reshape(3, 2, 2), strict=True)
    assert array.view(sd.vec3).view(sd.ivec3).shape == (4, 3)
    assert array.view(Particle)[1]["mass"] == 7
    for type in (int, float, np.complex64, "u2"):
        assert array.view(type).dtype == sd.zeros(1, type).dtype
    with pytest.raises(ValueError, match="size 10"):
        array[:10].view(sd.vec3)


def test_iterating_reads_once(monkeypatch):
    array, reads = sd.to_device(np.arange(6)), []
    read = sd.DeviceArray.numpy
    monkeypatch.setattr(sd.DeviceArray, "numpy", lambda self: reads.append(self) or read(self))
    assert list(array) == [0, 1, 2, 3, 4, 5] and len(reads) == 1
    for row in array.reshape(3, 2):
        row[0] = 9
    assert list(array) == [9, 1, 9, 3, 9, 5]
    with pytest.raises(TypeError, match="no length"):
        iter(array[0, ...])


def test_storing_takes_what_numpy_does():
    array, particles = sd.zeros(4, np.int32), sd.zeros(2, Particle)
    array[:2] = [[1, 2]]
    array[2:] = array[None, None, :2]
    assert list(array) == [1, 2, 1, 2]
    with pytest.raises(ValueError, match=r"shape \(2, 4\) to shape \(4,\)"):
        array.fill(np.zeros((2, 4)))
    particles[:] = [Particle(sd.vec3(0), 3), Particle(sd.vec3(1), 4)]
    assert list(particles["mass"]) == [3, 4]


def test_messages_give_advice_that_can_be_followed():
    @sd.compute
    def pair(numbers: sd.Buffer[sd.f32, 2], vectors: sd.Buffer[sd.vec2]):
        numbers[0, 0] = vectors[0].x

    texels = np.zeros((2, 2), np.float32)
    with pytest.raises(ValueError, match=r"the other a Buffer.*so pass a copy"):
        pair.launch(1, texels, texels)
    with pytest.raises(TypeError, match="keeps the dtype"):
        number.launch(1, sd.zeros(1, np.int64), 1)
    for make in (sd.to_device, sd.from_dlpack, sd.DeviceImage):
        with pytest.raises(TypeError, match=r"such as sd\.Device"):
            make(texels, device="cpu")


@pytest.mark.parametrize("place", [np.array, sd.to_device])
def test_views_of_the_same_elements_are_one_array(place):
    array = place(np.int32([1, 2, 3]))
    add.launch(1, array[1:2], array[1::5])
    assert list(array) == [1, 4, 3]
