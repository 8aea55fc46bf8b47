"""Subgroup operations, against NumPy over the lanes that the device itself reports."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaderdialect as sd

COUNT = 64
UFUNCS = {
    "sum": np.add,
    "prod": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def run(load, type, values, cases, active="True", result=None):
    """Gives each case's results, and for each subgroup its active invocations by lane."""
    result = result or type
    stores = "".join(f"        out[{k}, i] = {case}\n" for k, case in enumerate(cases))
    module = load(
        f"@sd.compute(workgroup_size={COUNT})\n"
        f"def kernel(xs: sd.Buffer[{type}], out: sd.Buffer[{result}, 2], places: sd.Buffer[sd.uvec4]):\n"
        "    i, lane, size = sd.local_index(), sd.subgroup_lane(), sd.subgroup_size()\n"
        "    x = xs[i]\n"
        f"    if {active}:\n"
        "        places[i] = sd.uvec4(sd.subgroup_id(), lane, size, sd.num_subgroups())\n" + stores
    )
    out = np.zeros((len(cases), COUNT), sd.dtype(eval(result)))
    places = np.zeros((COUNT, 4), np.uint32)
    module.kernel.launch(COUNT, values, out, places)
    groups = {}
    for i, (group, lane, size, count) in sorted(enumerate(places.tolist()), key=lambda p: p[1]):
        if size:
            assert size * count >= COUNT
            groups.setdefault(group, {})[lane] = i
    assert max(map(len, groups.values())) > 1
    return out, list(groups.values()), int(places[:, 2].max())


def identity(name, dtype):
    if name in ("min", "max") and dtype.kind != "b":
        info = np.iinfo(dtype) if dtype.kind != "f" else None
        ends = (info.max, info.min) if info else (np.inf, -np.inf)
        return ends[name == "max"]
    return ~dtype.type(0) if name in ("and", "min") else int(name == "prod")


@pytest.mark.parametrize("type", ["sd.i32", "sd.u32", "sd.f32", "sd.i8", "sd.u64", "bool"])
def test_reductions_and_scans_over_the_active_lanes(load, type):
    dtype = sd.dtype(eval(type))
    values = np.random.default_rng(1).integers(-3, 4, COUNT).astype(dtype)
    if dtype.kind == "f":
        values = np.random.default_rng(1).choice(np.float32([-2, -1, 0.5, 1, 2]), COUNT)
        values[13] = np.nan
    names = [*UFUNCS][2 * (dtype.kind == "b") : 4 if dtype.kind == "f" else None]
    prefixes = ["", "inclusive_", "exclusive_"]
    cases = [f"sd.subgroup_{prefix}{name}(x)" for name in names for prefix in prefixes]
    out, groups, _ = run(load, type, values, cases, active="i % 3")
    for name, (total, inclusive, exclusive) in zip(names, out.reshape(-1, 3, COUNT), strict=True):
        for group in groups:
            at = list(group.values())
            scan = UFUNCS[name].accumulate(values[at], dtype=dtype)
            assert_array_equal(total[at], scan[-1], name)
            assert_array_equal(inclusive[at], scan, name)
            assert_array_equal(
                exclusive[at], np.array([identity(name, dtype), *scan[:-1]], dtype), name
            )


def test_votes_and_counts(load):
    values = np.arange(COUNT, dtype=np.int32) // 12
    cases = {
        "sd.subgroup_all(x)": lambda xs, lanes: xs.all(),
        "sd.subgroup_any(x == 2)": lambda xs, lanes: (xs == 2).any(),
        "sd.subgroup_all_equal(sd.ivec2(7, x))": lambda xs, lanes: len(set(xs)) == 1,
        "sd.subgroup_elect()": lambda xs, lanes: lanes == lanes[0],
        "sd.subgroup_ballot(x & 1).x & 0xFFFF": lambda xs, lanes: sum((xs & 1) << lanes) & 0xFFFF,
        "sum(sd.subgroup_ballot(x > 1).bit_count())": lambda xs, lanes: (xs > 1).sum(),
        "sd.subgroup_sum(x > 1)": lambda xs, lanes: (xs > 1).sum(),
        "sd.subgroup_exclusive_sum(1)": lambda xs, lanes: np.arange(len(xs)),
        "sd.subgroup_sum(sd.ivec2(1, x)).y": lambda xs, lanes: xs.sum(),
        "sd.subgroup_broadcast_first((3, x))[1]": lambda xs, lanes: xs[0],
    }
    out, groups, _ = run(load, "sd.i32", values, cases, active="i % 4")
    for got, (case, expected) in zip(out, cases.items(), strict=True):
        for group in groups:
            at = list(group.values())
            assert_array_equal(got[at], expected(values[at], np.array(list(group))), case)


def test_shuffles(load):
    values = np.random.default_rng(2).random((COUNT, 2), np.float32)
    cases = {
        "sd.subgroup_broadcast(x, 1)": lambda lane, size: 1,
        "sd.subgroup_shuffle(x, size - 1 - lane)": lambda lane, size: size - 1 - lane,
        "sd.subgroup_shuffle_xor(x, 3)": lambda lane, size: lane ^ 3,
        "sd.subgroup_shuffle_up(x, 2)": lambda lane, size: lane - 2 * (lane >= 2),
        "sd.subgroup_shuffle_down(x, 3)": lambda lane, size: lane + 3 * (lane + 3 < size),
        "sd.subgroup_shuffle_down(x, 2**32 - 1)": lambda lane, size: lane,
    }
    out, groups, size = run(load, "sd.vec2", values, cases)
    for got, (case, source) in zip(out, cases.items(), strict=True):
        for group in groups:
            for lane, i in group.items():
                assert_array_equal(got[i], values[group[source(lane, size)]], case)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("sd.subgroup_shuffle(x, size)", "out of bounds for the subgroup"),
        ("sd.subgroup_broadcast(x, -1)", "index -1 is out of bounds for the subgroup"),
        ("sd.subgroup_shuffle_xor(x, 128)", "out of bounds for the subgroup"),
        ("sd.subgroup_shuffle_up(x, -x)", "out of bounds for uint32"),
        ("sd.subgroup_sum(int(x))", "overflows an int of 32 bits"),
        ("sd.subgroup_prod(int(x))", "overflows an int of 32 bits"),
    ],
)
def test_aborts(load, case, message):
    with pytest.raises(sd.ShaderAbort, match=message) as caught:
        run(load, "sd.i32", np.full(COUNT, 2**30, np.int32), [case])
    assert caught.value.frames[0].line == 10


def test_a_product_of_ints_with_a_zero_does_not_overflow(load):
    case = "sd.subgroup_prod(0 if lane == size - 1 else int(x))"
    out, _, _ = run(load, "sd.i32", np.full(COUNT, 2**30, np.int32), [case])
    assert not out.any()


def test_a_subgroup_barrier_orders_stores():
    @sd.compute(workgroup_size=COUNT)
    def swap(out: sd.Buffer[sd.u32]):
        tile = sd.workgroup_array(sd.u32, COUNT)
        i = sd.local_index()
        tile[i] = i
        partner = sd.subgroup_shuffle_xor(i, 1)
        sd.subgroup_barrier()
        out[i] = tile[partner] ^ partner | 8

    out = np.zeros(COUNT, np.uint32)
    swap.launch(COUNT, out)
    assert_array_equal(out, 8)
    assert "OpControlBarrier %uint_3 %uint_3 %uint_2376" in swap.compile().ir("spvasm")


def test_in_a_fragment_kernel():
    @sd.fragment
    def lanes() -> sd.vec3:
        return sd.vec3(sd.subgroup_lane() < sd.subgroup_size(), sd.subgroup_max(0.5), 0)

    assert (lanes.render((4, 4)) == [1, 0.5, 0, 1]).all()


@pytest.mark.parametrize("call", ["sum(1)", "any(True)", "lane()", "barrier()"])
def test_vulkan_1_0_is_refused_at_the_line(load, call):
    kernel = load(f"""\
        @sd.function
        def helper():
            sd.subgroup_{call}
        @sd.compute(target_env="vulkan1.0")
        def kernel():
            helper()
    """).kernel
    with pytest.raises(sd.CompileError, match=r"vulkan1\.1") as caught:
        kernel.launch(1)
    assert (caught.value.line, caught.value.column) == (6, 5)
    assert kernel.compile(target_env="vulkan1.1").binary
