import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shaderdialect as sd
from shaderdialect import randomness

pytestmark = pytest.mark.filterwarnings("error")
MANY = np.arange(200_000)


def test_the_generator_is_threefry():
    assert sd.random_bits(0, 0, 0) == 0x6B200159
    assert sd.random_bits(-1, -1, -1) == 0x1CB996FC
    assert sd.random_bits(0x03707344_13198A2E, 0x243F6A88, 0x85A308D3) == 0xC4923A9C


@pytest.mark.parametrize(
    ("type", "seed"), [("int", -5), ("sd.u32", 2**32 - 2), ("sd.i8", -3), ("sd.u64", 2**63 + 9)]
)
def test_a_kernel_draws_the_same_bits_as_python(load, type, seed):
    module = load(f"""
        @sd.function
        def draw(seed, i):
            return sd.uvec4(
                sd.random_bits(seed, i) ^ sd.random_bits(2**40 + 1, -3, draw=i),
                sd.random_uniform(seed, i, 1).view(sd.u32),
                sd.random_normal(seed, i, sd.ivec2(2, -3)).y.view(sd.u32),
                sd.random_integer(seed, i, 4, low=-2**31, high=i).view(sd.u32),
            )

        @sd.compute
        def kernel(seed: {type}, out: sd.Buffer[sd.uvec4]):
            out[sd.global_id().x] = draw(seed, sd.global_id().x)
    """)
    out, index = np.zeros((2**14, 4), np.uint32), np.arange(2**14)
    module.kernel.launch(len(out), seed, out)
    assert_array_equal(out[:20], [module.draw(seed, i) for i in range(20)])
    assert_array_equal(out[:, 1].view(np.float32), sd.random_uniform(seed, index, 1))
    assert_array_equal(out[:, 2].view(np.float32), sd.random_normal(seed, index, -3))
    integers = sd.random_integer(seed, index, 4, low=-(2**31), high=index)
    assert_array_equal(out[:, 3].view(np.int32), integers)


def test_the_normal_numbers_are_those_of_box_and_muller():
    zero = np.zeros(1, np.uint32)
    x, y = (
        (word >> 8 | 1) * 2.0**-24
        for word in randomness._threefry(zero, zero, MANY.astype(np.uint32), zero)
    )
    exact = np.sqrt(-2 * np.log(x)) * np.sin(np.pi * (y - 0.5))
    assert_allclose(sd.random_normal(0, MANY), exact, rtol=1e-6)


def test_distributions():
    def distance(sample, cumulative):
        return np.abs(cumulative(np.sort(sample)) - MANY / len(MANY)).max() * math.sqrt(len(MANY))

    uniform, normal = sd.random_uniform(1, MANY), sd.random_normal(1, 7, MANY)
    assert (uniform.dtype, normal.dtype) == (np.float32, np.float32)
    # Kolmogorov's test, which one fair sample in a thousand fails.
    assert distance(uniform, lambda x: x) < 1.95
    assert distance(normal, np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)) < 1.95
    assert abs(np.corrcoef(uniform, sd.random_uniform(2, MANY))[0, 1]) < 0.01
    values, counts = np.unique(sd.random_integer(1, MANY, low=-2, high=3), return_counts=True)
    assert values.tolist() == [-2, -1, 0, 1, 2]
    assert_allclose(counts, len(MANY) / 5, rtol=0.02)


def test_integers_scale_both_words():
    zero, index = np.zeros(1, np.uint32), np.arange(500, dtype=np.uint32)
    words = zip(*(w.tolist() for w in randomness._threefry(zero, zero, index, zero)), strict=True)
    exact = [((x << 32 | y) * (2**32 - 1) >> 64) - 2**31 for x, y in words]
    assert sd.random_integer(0, index, low=-(2**31), high=2**31 - 1).tolist() == exact


def test_a_vector_gives_a_vector():
    assert sd.random_uniform(0, 1, sd.uvec2(0, 7)).y == sd.random_uniform(0, 1, 7)
    assert sd.random_integer(0, 1, low=sd.ivec2(0, 5), high=6).y == 5


def test_wrong_arguments():
    with pytest.raises(TypeError, match="seed is an integer"):
        sd.random_uniform(0.5, 1)
    with pytest.raises(TypeError, match="up to 64 bits"):
        sd.random_uniform(2**64, 1)
    with pytest.raises(OverflowError, match="must fit in int32"):
        sd.random_integer(0, 1, high=2**31)
    with pytest.raises(ValueError, match="no integer is at least 0 and less than 0"):
        sd.random_integer(0, 1, high=0)

    @sd.compute(workgroup_size=1)
    def kernel(high: int, out: sd.Buffer[int]):
        out[0] = sd.random_integer(0, 1, high=high)

    with pytest.raises(sd.ShaderAbort, match="no integer is at least 0 and less than 0"):
        kernel.launch(1, 0, np.zeros(1, np.int32))


@pytest.mark.parametrize("call", ["random.random()", "random.randint(0, 9)", "np.random.rand()"])
def test_other_generators_are_refused_with_advice(load, call):
    kernel = load(f"""
        import random
        @sd.compute
        def draw(out: sd.Buffer[sd.f32]):
            out[0] = {call}
    """).draw
    with pytest.raises(sd.CompileError, match=r"come from sd\.random_uniform"):
        kernel.compile()
