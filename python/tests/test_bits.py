"""Counting and viewing bits, and the atomics on floats that rest on that."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaderdialect as sd


@pytest.mark.parametrize("type", ["i8", "u16", "i32", "u32", "i64", "u64"])
def test_bits_are_counted_as_python_does(load, type):
    module = load(f"""
        N = 100
        @sd.compute(workgroup_size=1)
        def kernel(xs: sd.Buffer[sd.{type}], out: sd.Buffer[sd.ivec4]):
            i = sd.global_id().x
            folded = len(sd.local_array(int, N.bit_length()))
            out[i] = sd.ivec4(xs[i].bit_count(), xs[i].bit_length(), np.bitwise_count(xs[i]), folded)
    """)
    info = np.iinfo(getattr(sd, type))
    edges = {info.min, info.max, info.max // 2 + 1, 0, 1, 6, -1, -5, 2**32, 2**32 - 1, -(2**40)}
    numbers = sorted(n for n in edges if info.min <= n <= info.max)
    out = np.zeros((len(numbers), 4), np.int32)
    module.kernel.launch(len(numbers), np.array(numbers, info.dtype), out)
    assert out.tolist() == [[n.bit_count(), n.bit_length(), n.bit_count(), 7] for n in numbers]


@pytest.mark.parametrize("pair", ["f32 u32", "i32 f32", "f16 i16", "u64 f64", "i8 u8"])
def test_view(load, pair):
    source, target = pair.split()
    module = load(f"""
        @sd.compute(workgroup_size=1)
        def kernel(xs: sd.Buffer[sd.{source}], out: sd.Buffer[sd.{target}]):
            i = sd.global_id().x
            out[i] = xs[i].view(sd.{target})
    """)
    xs = np.array([0, 1, -2.5, 100, -0.0]).astype(
        source[0].replace("u", "i") + str(int(source[1:]) // 8)
    )
    xs = xs.view(getattr(sd, source))
    out = np.zeros(len(xs), getattr(sd, target))
    module.kernel.launch(len(xs), xs, out)
    assert out.tobytes() == xs.tobytes()


@sd.function
def of_vectors(v):
    bits = v.view(sd.u32)
    return bits.bit_count() * 100 + (bits >> 20).bit_length() + (-v).view(sd.i32).z


def test_vectors_in_a_kernel_and_in_python():
    @sd.compute(workgroup_size=1)
    def kernel(v: sd.vec3, out: sd.Buffer[sd.ivec3]):
        out[0] = of_vectors(v)

    v, out = sd.vec3(0, -1.5, 3), np.zeros((1, 3), np.int32)
    kernel.launch(1, v, out)
    assert_array_equal(out[0], of_vectors(v))


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_atomic_extremes_of_floats_are_numpys(load, type):
    module = load(f"""
        @sd.compute(workgroup_size=1)
        def kernel(cells: sd.Buffer[sd.{type}, 2], values: sd.Buffer[sd.{type}], old: sd.Buffer[sd.{type}, 2]):
            i = sd.global_id().x
            old[0, i] = sd.atomic_min(cells, (0, i), values[i])
            old[1, i] = sd.atomic_max(cells, (1, i), values[i])
    """)
    edges = [0.0, -0.0, 1, -1, 2.5, -2.5, 1e-40, np.inf, -np.inf, np.nan, -np.nan]
    start, values = np.array([*itertools.product(edges, edges)], getattr(sd, type)).T.copy()
    cells, old = np.stack([start, start]), np.zeros((2, len(start)), start.dtype)
    module.kernel.launch(len(start), cells, values, old)
    assert_array_equal(cells, [np.minimum(start, values), np.maximum(start, values)])
    assert old.tobytes() == start.tobytes() * 2
    features = module.kernel.compile().reflection["requirements"]["features"]
    assert not [name for name in features if "Float" in name and "Atomic" in name]


@dataclass
class Summary:
    count: sd.u32
    range: sd.vec2
    total: sd.f32


@sd.function
def summarize(into, x):
    sd.atomic_add(into, (0, 2), x)
    sd.atomic_min(into, (0, 0), x)
    sd.atomic_max(into, (0, 1), x)


def test_atomics_of_floats_under_contention_and_beside_other_accesses():
    @sd.compute(workgroup_size=64, check="all")
    def kernel(xs: sd.Buffer[sd.f32], whole: sd.Buffer[sd.vec3], parts: sd.Buffer[Summary]):
        own = sd.workgroup_array(sd.vec3, 1)
        if sd.local_index() == 0:
            own[0] = sd.vec3(np.inf, -np.inf, 0)
        sd.barrier()
        summarize(own, xs[sd.global_id().x])
        summarize(whole, xs[sd.global_id().x])
        sd.barrier()
        if sd.local_index() == 0:
            parts[sd.workgroup_id().x] = Summary(64, own[0].xy, own[0].z)

    xs = np.random.default_rng(0).integers(-4000, 4000, (16, 64)).astype(np.float32) / 4
    whole, parts = np.float32([[np.inf, -np.inf, 0]]), np.zeros(16, sd.dtype(Summary))
    kernel.launch(xs.size, xs.ravel(), whole, parts)
    assert whole.tolist() == [[xs.min(), xs.max(), xs.sum()]]
    assert_array_equal(parts["range"].T, [xs.min(1), xs.max(1)])
    assert_array_equal(parts["total"], xs.sum(1))
