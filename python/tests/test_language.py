import dataclasses
import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shaderdialect as sd

INTEGER_CASES = "x + y|x - y|x * y|x // (y or 1)|x % (y or 1)|x << y|x >> y|x ** abs(y >> 1)|-x|~x|abs(x)|x & y ^ 5|x < y|x == y|x >= -1|min(x, y)"
FLOAT_CASES = "x + y|x * y|x // y|x % y|-x|abs(x)|x < y|x != y|max(x, y)|np.minimum(x, y)|np.sign(x)|np.floor(x)|x > 0 and y"


def edge_values(dtype):
    if np.dtype(dtype).kind == "f":
        return np.array([0, 1, -1, 0.1, -7.5, 2, 100.25, np.inf, np.nan], dtype)
    info = np.iinfo(dtype)
    values = {info.min, info.max, info.bits, 0, 1, 2, 7, -1, -7}
    return np.array(sorted(v for v in values if v >= info.min), dtype)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        pair.split()
        for pair in (
            "i32 i32",
            "u32 u32",
            "i32 u32",
            "i8 u8",
            "u8 u8",
            "i64 i64",
            "u64 u16",
            "f32 f32",
            "f64 f32",
        )
    ],
)
def test_operators_mean_what_they_do_in_numpy(load, left, right):
    cases = (FLOAT_CASES if left[0] == "f" else INTEGER_CASES).split("|")
    wide = {"f": "f64", "i": "i64", "u": "u64"}[left[0]]
    stores = "".join(f"    out[i, {k}] = sd.{wide}({case})\n" for k, case in enumerate(cases))
    stores = stores.replace("x > 0 and y", "y if x > 0 else 0")
    module = load(
        f"@sd.function\ndef apply(i, x, y, out):\n{stores}"
        "@sd.compute(workgroup_size=1)\n"
        f"def kernel(xs: sd.Buffer[sd.{left}], ys: sd.Buffer[sd.{right}], out: sd.Buffer[sd.{wide}, 2]):\n"
        "    i = sd.global_id().x\n"
        "    apply(i, xs[i], ys[i], out)\n"
    )
    pairs = list(itertools.product(edge_values(getattr(sd, left)), edge_values(getattr(sd, right))))
    xs, ys = map(np.array, zip(*pairs, strict=True))
    got, expected = np.zeros((2, len(pairs), len(cases)), getattr(sd, wide))
    module.kernel.launch(len(pairs), xs, ys, got)
    with np.errstate(all="ignore"):
        for i, (x, y) in enumerate(pairs):
            module.apply(i, x, y, expected)
    for k, case in enumerate(cases):
        assert_array_equal(got[:, k], expected[:, k], case)


@sd.function
def linear_algebra(v, m):
    w = (m @ v + v @ m.T * 2).copy()
    w.zx = sd.cross(v, sd.vec3(1, v.yx)).xy
    w[int(v.x)] -= (m @ m)[1, 2]
    w += sd.reflect(sd.normalize(v), m[2]) + np.where(v > 1.5, np.sqrt(v), sd.fract(-v / 3))
    return sd.mix(w, sd.clamp(w, -1, 40), 0.25) + (sum(v) if all(v > 0) else sd.length(v))


@sd.function
def mathematics(x):
    whole = math.floor(-x) + math.ceil(x) * round(x) + int(x)
    other = math.hypot(x, 3) + math.atan2(x, -1) + math.log(x, 2) + math.tanh(x) + math.erf(x)
    return sd.vec3(whole, other, math.degrees(math.sqrt(x)) + math.isnan(x) + 2.0**-whole)


def test_vectors_matrices_and_math():
    @sd.compute(workgroup_size=1)
    def kernel(vs: sd.Buffer[sd.vec3], m: sd.mat3, out: sd.Buffer[sd.vec3, 2]):
        i = sd.global_id().x
        out[i, 0] = linear_algebra(vs[i], m)
        out[i][1] = mathematics(vs[i].z)

    vs = np.array([[0, 2, 2.5], [1, 0.5, 3.25], [2, 4, 1.5]], np.float32)
    m = sd.mat3(range(9))
    out = np.zeros((3, 2, 3), np.float32)
    kernel.launch(3, vs, m, out)
    assert_allclose(
        out, [[linear_algebra(sd.vec3(v), m), mathematics(v[2])] for v in vs], rtol=1e-5
    )


@dataclass
class Inner:
    flag: bool
    wide: sd.f64 = 0.5


@dataclass
class Particle:
    tag: sd.u8
    position: sd.vec3
    inner: Inner
    frame: sd.mat2


def test_structs_in_buffers_and_arguments():
    # These arguments are too large for push constants.
    @sd.compute(workgroup_size=2)
    def move(particles: sd.Buffer[Particle], by: Particle, big: sd.mat4, other: sd.mat4):
        i = sd.local_index()
        shared = sd.workgroup_array(Particle, 2)
        shared[i] = particles[i]
        sd.barrier()
        p = dataclasses.replace(shared[1 - i].copy(), inner=Inner(flag=i == 0))
        p.position.y += by.position.y + big[3, 2] * other[3, 3]
        particles[i] = p
        particles[i].frame[i][1] = by.inner.wide
        particles[i].position.zx = by.frame[1]

    particles = np.zeros(2, sd.dtype(Particle))
    particles["tag"], particles["position"] = [1, 2], [[1, 2, 3], [4, 5, 6]]
    by = Particle(9, sd.vec3(10), Inner(True, 7), sd.mat2(1, 2, 3, 4))
    move.launch(2, particles, by, sd.mat4(range(16)), np.eye(4))
    assert particles["tag"].tolist() == [2, 1]
    assert particles["position"].tolist() == [[4, 29, 3], [4, 26, 3]]
    assert particles["inner"].tolist() == [(True, 0.5), (False, 0.5)]
    assert particles["frame"].tolist() == [[[0, 7], [0, 0]], [[0, 0], [0, 7]]]


def test_atomics():
    @sd.compute(workgroup_size=32)
    def kernel(n: sd.Buffer[int], total: sd.Buffer[float, 2], winners: sd.Buffer[sd.u32]):
        i = sd.i32(sd.global_id().x)
        sd.atomic_add(n, 0, 2)
        sd.atomic_min(n, 1, 10 - i)
        sd.atomic_max(n, 2, i - 10)
        sd.atomic_or(n, 3, 1 << i % 8)
        sd.atomic_xor(n, 4, i * i)
        sd.atomic_and(n, 5, ~(i & 3))
        sd.atomic_exchange(n, 6, 4)
        sd.atomic_add(total, (0, 1), 0.5)
        if sd.atomic_compare_exchange(n, 7, 0, 9) == 0:
            sd.atomic_add(winners, 0, 1)

    n = np.array([0, 0, 0, 0, 0, 15, 0, 0], np.int32)
    total, winners = np.zeros((1, 2), np.float32), np.zeros(1, np.uint32)
    kernel.launch(64, n, total, winners)
    assert n.tolist() == [128, -53, 53, 255, np.bitwise_xor.reduce(np.arange(64) ** 2), 12, 4, 9]
    assert (total.tolist(), winners.tolist()) == ([[0, 32]], [1])


@sd.function
def walk(start: int, stop: int, step: int) -> tuple[int, int]:
    count, last = 0, -1
    for last in range(start, stop, step):  # noqa: B007
        count += 1
        if count == 5:
            break
    else:
        count = -count
    return count, last


def test_ranges_and_local_arrays():
    @sd.compute(workgroup_size=1)
    def kernel(given: sd.Buffer[int, 2], out: sd.Buffer[int, 2]):
        i = sd.global_id().x
        for _ in range(2):
            sums = sd.local_array(int, 2)
            count, last = walk(given[i, 0], given[i, 1], given[i, 2])
            sums[i % 2] += count
            out[i, 0], out[i, 1] = sums[0] + sums[1], (last, 0)[i // 100]

    top = 2**31 - 1
    cases = [(0, 0, 1), (0, 9, 1), (5, -5, -3), (3, 1, 2), (top - 5, top, 3), (-top, -top - 1, -9)]
    out = np.zeros((len(cases), 2), np.int32)
    kernel.launch(len(cases), np.array(cases, np.int32), out)
    assert_array_equal(out, [walk(*case) for case in cases])


ABORTS = {
    "a[n] = 1": "index -1 is out of bounds for `a` of length 4",
    "a[0] = a[sd.i64(1) << 32]": "index 4294967296 is out of bounds for `a` of length 4",
    "a[0] = sd.ivec2(1)[n + 3]": "index 2 is out of bounds for a vector of length 2",
    "a[0] = a[1] // a[2]": "attempt to divide 0 by zero",
    "a[0] = 5 % 0": "attempt to divide 5 by zero",
    "a[0] = a[1] ** n": "an integer to the negative power -1",
    "a[0] = sd.u32(1) + n": "the integer -1 is out of bounds for uint32",
    "a[0] = (n - 70000) * 70000": "-70001 * 70000 overflows an int of 32 bits; give it a type such as sd.i64",
    "a[0] = int(n * 1e20)": "cannot convert -1e+20 to an int of 32 bits",
    "for k in range(0, 1, n + 1): pass": "the step of range() is zero",
    "assert 0 <= n < 4": "assertion failed: 0 <= n < 4",
    "assert n < 0, a[99]; assert n > 0, f'{n=} {n / 2}'": "n=-1 -0.5",
    "raise ValueError(f'bad {n}')": "ValueError: bad -1",
}


def test_aborts(load):
    branches = "".join(f"    if case == {k}:\n        {text}\n" for k, text in enumerate(ABORTS))
    module = load(
        f"@sd.compute(workgroup_size=1)\ndef kernel(case: int, n: int, a: sd.Buffer[int]):\n{branches}"
    )
    for case, message in enumerate(ABORTS.values()):
        with pytest.raises(sd.ShaderAbort) as caught:
            module.kernel.launch(1, case, -1, np.zeros(4, np.int32))
        assert (str(caught.value), caught.value.frames[0].line) == (message, 7 + 2 * case)


REFUSALS = {
    "x = [k for k in a]": "does not have a comprehension",
    "x = a[1:]": "does not have a slice",
    "x = lambda: 1": "does not have `lambda`",
    "with a: pass": "does not have `with`",
    "for x in a: pass": "goes over range",
    "x = missing": "name 'missing' is not defined",
    "x = y; y = 1": "'y' is not assigned on every path",
    "x = sometimes": "'sometimes' is not assigned on every path",
    "x = mixed": "'mixed' is f32 on one path and i32 on another",
    "x = -1 if a[0] else sd.global_id().x": "give both one type",
    "a[0] = 1.5": "convert it with sd.i32()",
    "a[0.5] = 1": "an index is an integer",
    "a[0] = a[0] + 2**40": "out of bounds for int32",
    "a[0, 0] = 1": "cannot index i32",
    "x = v; x.y = 1": "assign from .copy() first",
    "v.x = 1": "assign from .copy() first",
    "x = v + sd.vec2(1)": "cannot combine",
    "x = v.w": "no attribute 'w'",
    "if v: pass": "use any() or all()",
    "x = (a[0] > 0) + (a[1] > 0)": "ambiguous",
    "x = plain(1)": "decorate it with @sd.function",
    "x = math.sin(v)": "expected a number",
    "x = math.sin(v.x, 1)": "wrong arguments",
    "x = min(v.x, v.y, key=abs)": "wrong arguments",
    "x = sd.uv()": "only a fragment kernel",
    "x = sd.workgroup_array(int, len(a))": "constant",
    "TABLE[0] = 1": "captured",
    "print(f'{v.x:d}')": "Unknown format code",
    "print(a)": "cannot show",
    "raise 5": "exception class",
    "x = a[[0]]": "an index is an integer, not list[int]",
    "k = [0] if a[0] else [1]; sd.atomic_add(a, k, 1)": "not list[int]",
    "x = sd.vec3(1); x.xy[0] = 2": "would change nothing",
    "x, *y = 1, 2, 3": "unpacking with `*`",
    "x = a[0] in range(3)": "only in a `for`",
    "x = max(())": "an empty tuple",
    "x = sd.i32(math.inf)": "cannot convert inf",
    "x = sd.length(v.x)": "cannot take length(f32)",
    "x = sd.smoothstep(None, 1, v)": "cannot take smoothstep",
    "x = np.cross(v.xyzz, v.xyzz)": "three components",
    "x = sd.local_array(sd.mat4, 2**17)": "more than the limit",
    "x = 1 if sd.__dict__ else 0": "neither true nor false",
    "print(f'{v.x!s:5}')": "cannot follow !r or !s",
    "x = v.x.bit_count()": "only an integer's bits",
    "x = a[0].bit_length(1)": "wrong arguments",
    "x = a[0].view(sd.f64)": "the sizes must match",
    "x = a[0].view(float)": "such as sd.u32, not 'float'",
    "x = a.view(sd.f32)": "no 'view'",
    "x = a.sample(0.5)": "only a whole texture",
    "sd.atomic_and(sd.workgroup_array(float, 1), 0, 1)": "takes integers of 32 or 64 bits",
    "x = sd.subgroup_and(v)": "needs integers or booleans",
    "x = sd.subgroup_sum(a)": "expected a number",
    "x = sd.subgroup_any(v > 0)": "use any() or all()",
    "x = sd.subgroup_shuffle(a, 0)": "not the array 'a'",
    "x = sd.subgroup_shuffle(v, 0.5)": "a lane is an integer",
    "x = sd.random_uniform(0, v.x)": "index is an integer, not f32",
    "x = sd.random_uniform(2**64, 0)": "up to 64 bits",
    "x = sd.random_integer(0, 0)": "wrong arguments",
    "x = sd.random_bits(0, sd.ivec2(0), sd.ivec3(0))": "cannot combine",
}


@pytest.mark.parametrize("statement", REFUSALS)
def test_refusals_point_at_their_line(load, statement):
    module = load(f"""\
        TABLE = np.zeros(3)
        def plain(x): return x
        @sd.compute
        def kernel(a: sd.Buffer[int], v: sd.vec3):
            mixed = a[0]
            if a[1]:
                sometimes = mixed = v.x
            {statement}
    """)
    with pytest.raises(sd.CompileError) as caught:
        module.kernel.compile()
    assert REFUSALS[statement] in caught.value.message
    assert (caught.value.file, caught.value.line) == (module.__file__, 11)


AGREEMENTS = [
    "np.linalg.norm(sd.ivec2(n, 0))",
    "float(sd.i64(n) * n + 1) - 4.9e9",
    "math.fabs(sd.i64(n) * n + 1) - 4.9e9",
    "int(sd.i64(n) * n + 1) / 1 - 4.9e9",
    "int(sd.i64(n) * n + 1) > 4.9e9",
    "(n > 0) * (n > 1) + 2 * ((n > 0) * (n < 0))",
    "math.hypot(n * math.nan, math.inf)",
    "SETTINGS.count * SETTINGS.count",
    "SETTINGS.step * sd.f64(n)",
    "SETTINGS.half + HUGE.count",
    "missing if SETTINGS.is_on or ONE > 2 else 3",
    "same(function=n)",
    "fail() + 1 if n < 0 else n",
]


@pytest.mark.filterwarnings("ignore:.* is promoted to f64")
def test_expressions_agree_with_python(load):
    stores = "\n".join(f"            out[{k}] = {text}" for k, text in enumerate(AGREEMENTS))
    module = load(f"""
        @dataclasses.dataclass
        class Settings:
            count: int
            step: float = 0.1
            is_on: bool = False
            half = property(lambda self: self.count / 2)
        SETTINGS, HUGE, ONE = Settings(100_000), Settings(2**40), np.int64(1)
        @sd.function
        def same(function): return function
        @sd.function
        def fail() -> sd.i32: raise ValueError
        def fill(n: sd.i32, out: sd.Buffer[sd.f64]):\n{stores}
    """)
    got, expected = np.zeros((2, len(AGREEMENTS)))
    sd.compute(workgroup_size=1)(module.fill).launch(1, 70000, got)
    module.fill(np.int32(70000), expected)
    assert dict(zip(AGREEMENTS, got, strict=True)) == dict(zip(AGREEMENTS, expected, strict=True))


def test_large_constants_need_no_64_bits():
    @sd.compute
    def kernel(n: int, out: sd.Buffer[sd.vector(2, float)]):
        out[0] = sd.vec2(float(n) / 2**32, math.hypot(n, 2**32))

    assert "Float64" not in kernel.compile().ir("spvasm")


def test_large_local_arrays_are_cleared_by_a_loop():
    @sd.compute(workgroup_size=1)
    def kernel(a: sd.Buffer[int]):
        for k in range(2):
            counts = sd.local_array(sd.ivec2, 100)
            counts[a[2]].y += 1
            a[k] = counts[99].y + counts[0].x

    a = np.array([0, 0, 99], np.int32)
    kernel.launch(1, a)
    assert a.tolist() == [1, 1, 99]
    assert "OpConstantNull" not in kernel.compile().ir("spvasm")


def test_the_largest_captured_array():
    table = np.zeros(65532, np.int32)

    @sd.compute
    def kernel(a: sd.Buffer[int]):
        a[0] = table[a[0]]

    table[0] = 1
    assert kernel.compile().binary
    table = np.zeros(65533, np.int32)
    with pytest.raises(sd.CompileError, match="pass 'table' as an argument"):
        kernel.compile()


def test_recursion_is_refused():
    @sd.function
    def forever(n: int) -> int:
        return forever(n)

    @sd.compute
    def kernel(n: int):
        forever(n)

    with pytest.raises(sd.CompileError, match="forever calls forever"):
        kernel.compile()
