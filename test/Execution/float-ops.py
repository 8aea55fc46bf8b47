# Without AVX-512, lavapipe rounds `f64` wrongly in vectors of its usual width.
# RUN: env LP_NATIVE_VECTOR_WIDTH=128 %python %s
"""Every float op of `arith` and `math`, at every width, against NumPy in extended precision.

The tolerances here are those of docs/numerics.md.
"""

import itertools
import math
import operator

import numpy as np

from support.tables import FLOATS, Table, check, in_vectors, signed, tabulate

L = np.longdouble
random = np.random.default_rng(1)


def numbers(t, magnitudes):
    """Both signs of each, as numbers of the type. Vulkan may read a subnormal one as zero."""
    with np.errstate(over="ignore"):
        rounded = np.unique(np.array(magnitudes).astype(FLOATS[t]))
    kept = [L(x) for x in rounded if x == 0 or x >= np.finfo(FLOATS[t]).tiny]
    return [*kept, *(-x for x in kept), L("nan")]


def edges(t):
    info = np.finfo(FLOATS[t])
    return numbers(t, [0, info.tiny, 0.1, 0.5, 1, 2, 2.5, 3, 1000.3, info.max, np.inf])


def samples(t):
    info = np.finfo(FLOATS[t])
    whole = 2.0**info.nmant
    return numbers(
        t,
        [
            *(float(abs(x)) for x in edges(t) if x == x),
            *(0.5 - float(info.eps) / 4, 1 - float(info.eps) / 2, 1 + float(info.eps), 1.5),
            *(whole - 0.5, whole + 1, 8, 27, 100, math.pi / 2, math.pi, 88.5, 89.2, 709.5, 710.3),
            *random.uniform(0, 1, 40),
            *random.uniform(1, 30, 40),
            *2.0 ** random.uniform(-30, 10, 40),
            *2.0 ** random.uniform(info.minexp, info.maxexp - 1, 40),
        ],
    )


def round_away(x):
    whole = np.trunc(x)
    return whole + np.sign(x) if abs(x - whole) >= 0.5 else whole


def extremum(f):
    def reference(a, b):
        return L("nan") if a != a or b != b else f(a, b, key=lambda x: (x, not np.signbit(x)))

    return reference


EXACT = {
    "arith.negf": operator.neg,
    "math.absf": abs,
    "math.floor": np.floor,
    "math.ceil": np.ceil,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
    "math.round": round_away,
}
FUNCTIONS = {
    **{name: getattr(np, name) for name in ("sqrt", "cbrt", "exp", "exp2", "expm1", "log")},
    **{name: getattr(np, name) for name in ("log2", "log10", "log1p", "sin", "cos", "tan")},
    **{name: getattr(np, name) for name in ("sinh", "cosh", "tanh")},
    **{f"a{n}": getattr(np, f"arc{n}") for n in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": math.erf,
    "erfc": math.erfc,
}
# In f32 these are the device's own, whose error Vulkan bounds only so far: the largest finite
# argument, the units in the last place, and the absolute error.
DEVICE = {
    "exp": (80, 170, 0),
    "exp2": (120, 240, 0),
    **dict.fromkeys(("log", "log2", "log10"), (np.inf, 4, 2**-21)),
    **dict.fromkeys(("sin", "cos"), (np.inf, 0, 2**-11)),
    "tan": (1, 0, 2**-9),
}
ULPS = {"f16": 1, "f32": 5, "f64": 5}


def function_tables(t):
    for name, f in FUNCTIONS.items():
        limit, ulps, slack = (np.inf, ULPS[t], 0)
        if name in DEVICE and t != "f64":
            limit, ulps, slack = DEVICE[name]
            ulps = ulps if t == "f32" else 1
        inputs = [(x,) for x in samples(t) if not limit < abs(x) < np.inf]
        yield Table(f"%r = math.{name} %a : {t}", [t], [t], tabulate(f, inputs), ulps, slack)
    angles = [(L(x),) for x in (0.0, -0.0, 0.5, -2, 3, np.inf)]
    rows = tabulate(lambda x: (np.sin(x), np.cos(x)), angles)
    slack = 0 if t == "f64" else 2**-11
    yield Table(f"%r, %s = math.sincos %a : {t}", [t], [t, t], rows, ULPS[t], slack)

    pairs = list(itertools.product(edges(t), repeat=2))
    pairs += [(L(FLOATS[t](a)), L(FLOATS[t](b))) for a, b in random.uniform(-20, 20, (100, 2))]
    rows = tabulate(np.arctan2, pairs)
    yield Table(f"%r = math.atan2 %a, %b : {t}", [t, t], [t], rows, ULPS[t])
    near_one = [(L(FLOATS[t](1.001)), L(n)) for n in (5000, -5000)]
    rows = tabulate(np.power, pairs + near_one)
    yield Table(f"%r = math.powf %a, %b : {t}", [t, t], [t], rows, ULPS[t])
    rows = tabulate(np.power, itertools.product(numbers(t, [0, 0.5, 1, 3, np.inf]), repeat=2))
    yield Table(f"%r = math.powf %a, %b fastmath<afn> : {t}", [t, t], [t], rows, 16)
    for i in ("i8", "i32", "i64"):
        bases = numbers(t, [0, 0.5, 1, 3, np.inf])
        rows = tabulate(lambda a, n: a ** L(n), itertools.product(bases, [0, 1, 2, 7, -1, -4, 20]))
        rows.append(((L(-1), -(1 << int(i[1:]) - 1)), (1,)))
        yield Table(f"%r = math.fpowi %a, %b : {t}, {i}", [t, i], [t], rows, ULPS[t])


def exact_tables(t):
    singles = [(x,) for x in samples(t)]
    pairs = list(itertools.product(edges(t), repeat=2))
    tiny = np.finfo(FLOATS[t]).tiny

    def in_type(f):
        return lambda a, b: f(FLOATS[t](a), FLOATS[t](b))

    for op, f in EXACT.items():
        yield Table(f"%r = {op} %a : {t}", [t], [t], tabulate(f, singles))
    for name, f in [
        ("isnan", np.isnan),
        ("isinf", np.isinf),
        ("isfinite", np.isfinite),
        ("isnormal", lambda x: tiny <= abs(x) < np.inf),
    ]:
        yield Table(f"%r = math.{name} %a : {t}", [t], ["i1"], tabulate(f, [*singles, (tiny / 2,)]))
    for op, f in [
        ("arith.addf", in_type(operator.add)),
        ("arith.subf", in_type(operator.sub)),
        ("arith.mulf", in_type(operator.mul)),
        ("arith.divf", in_type(operator.truediv)),
        ("arith.remf", np.fmod),
        ("arith.minimumf", extremum(min)),
        ("arith.maximumf", extremum(max)),
        ("math.copysign", np.copysign),
    ]:
        yield Table(f"%r = {op} %a, %b : {t}", [t, t], [t], tabulate(f, pairs))
    for op, f in [("minnumf", np.fmin), ("maxnumf", np.fmax)]:
        rows = tabulate(f, pairs)
        yield Table(f"%r = arith.{op} %a, %b : {t}", [t, t], [t], rows, signed_zeros=False)

    predicates = {"false": lambda a, b: False, "true": lambda a, b: True}
    predicates |= {"ord": lambda a, b: a == a and b == b, "uno": lambda a, b: a != a or b != b}
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        f = getattr(operator, name)
        predicates[f"o{name}"] = lambda a, b, f=f: a == a and b == b and f(a, b)
        predicates[f"u{name}"] = lambda a, b, f=f: a != a or b != b or f(a, b)
    for name, f in predicates.items():
        yield Table(f"%r = arith.cmpf {name}, %a, %b : {t}", [t, t], ["i1"], tabulate(f, pairs))

    triples = list(itertools.product(numbers(t, [0, 1.5, np.inf]), repeat=3))
    rows = tabulate(lambda a, b, c: a * b + c, triples)
    if t == "f16":
        # 3 * 683 is halfway between two f16s, so only a single rounding sees the addend.
        rows += [((3, 683, 2**-14), (2050,)), ((3, 683, -(2**-14)), (2048,))]
        rows += [((1 + 2**-5, 1 - 2**-10, -1), (2**-5 - 2**-10 - 2**-15,))]
    yield Table(f"%r = math.fma %a, %b, %c : {t}", [t] * 3, [t], rows)
    rows = tabulate(lambda a, b, c: extremum(max)(extremum(min)(a, c), b), triples)
    yield Table(f"%r = math.clampf %a to [%b, %c] : {t}", [t] * 3, [t], rows)


def constant_tables(t):
    """A driver is tempted to simplify an op whose operand it knows."""
    singles = [(x,) for x in edges(t)]
    for op, f in [
        ("arith.addf", operator.add),
        ("arith.subf", operator.sub),
        ("arith.mulf", operator.mul),
        ("arith.divf", operator.truediv),
        ("arith.minimumf", extremum(min)),
        ("arith.maximumf", extremum(max)),
        ("math.atan2", np.arctan2),
    ]:
        for zero in (L(0.0), L(-0.0)):
            body = f"""%k = arith.constant {zero} : {t}
                %r = {op} %a, %k : {t}
                %s = {op} %k, %a : {t}
                %t = {op} %a, %a : {t}"""
            rows = tabulate(lambda a, f=f, k=zero: (f(a, k), f(k, a), f(a, a)), singles)
            # lavapipe rewrites this one into a minimum with +0, even in a mode that forbids it.
            keeps_sign = (op, t) != ("arith.minimumf", "f16")
            yield Table(body, [t], [t] * 3, rows, ulps=1, signed_zeros=keeps_sign)


def truncate(x, to, mode):
    """The one of the two neighbours of `x` in the type that `mode` picks."""
    near = FLOATS[to](np.float64(x))
    if x != x or near == x or mode == "to_nearest_even":
        return near
    other = np.nextafter(near, FLOATS[to](np.inf if near < x else -np.inf))
    if mode == "to_nearest_away":
        return (
            max(near, other, key=abs) if L(near) + L(other) == 2 * x and np.isfinite(near) else near
        )
    if mode == "toward_zero":
        return min(near, other, key=abs)
    return max(near, other) if mode == "upward" else min(near, other)


def conversion_tables(t):
    singles = [(x,) for x in samples(t)]
    for to in FLOATS:
        if to > t:
            rows = tabulate(lambda x: x, singles)
            yield Table(f"%r = arith.extf %a : {t} to {to}", [t], [to], rows)
        if to >= t:
            continue
        info = np.finfo(FLOATS[to])
        half = float(info.eps) / 2
        ties = [1 + half, 1 + 3 * half, 1 + half + 2**-40, float(info.max) * (1 + half / 4)]
        inputs = singles + [(x,) for x in numbers(t, ties)]
        for mode in ("", "to_nearest_even", "to_nearest_away", "upward", "downward", "toward_zero"):
            rows = tabulate(
                lambda x, to=to, m=mode: truncate(x, to, m or "to_nearest_even"), inputs
            )
            yield Table(f"%r = arith.truncf %a {mode} : {t} to {to}", [t], [to], rows)
    for w in (1, 8, 16, 32, 64):
        integers = {v % (1 << w) for v in (0, 1, 77, -1, -77, 1 << w - 1, 0x9E3779B97F4A7C15)}
        for sign, low in (("s", -(1 << w - 1)), ("u", 0)):

            def to_float(a, w=w, low=low):
                return FLOATS[t](float(signed(a, w) if low else a))

            def to_integer(x, w=w, low=low):
                return int(x) if np.isfinite(x) and 0 <= int(x) - low < 1 << w else None

            rows = tabulate(to_float, [(a,) for a in sorted(integers)])
            yield Table(f"%r = arith.{sign}itofp %a : i{w} to {t}", [f"i{w}"], [t], rows)
            ends = [(x,) for x in numbers(t, [2.0 ** (w - 1), 2.0**w * 0.99])]
            rows = tabulate(to_integer, singles + ends)
            yield Table(f"%r = arith.fpto{sign}i %a : {t} to i{w}", [t], [f"i{w}"], rows)


def choice_tables(t):
    """A choice between the two numbers compared looks like a minimum, but may choose a NaN."""
    pairs = list(itertools.product(numbers(t, [1.0, 2.0, np.nan]), repeat=2))
    for predicate, f in [
        ("olt", lambda a, b: a if a < b else b),
        ("ugt", lambda a, b: b if a <= b else a),
    ]:
        body = f"%c = arith.cmpf {predicate}, %a, %b : {t}\n%r = arith.select %c, %a, %b : {t}"
        yield Table(body, [t, t], [t], tabulate(f, pairs), signed_zeros=False)


def approximate_tables():
    """With `afn` a function is the device's own."""
    for name, f in FUNCTIONS.items():
        inputs = [(L(x + (name == "acosh")),) for x in (0.25, 0.75)]
        body = f"%r = math.{name} %a fastmath<fast> : f32"
        yield Table(body, ["f32"], ["f32"], tabulate(f, inputs), slack=2**-9)


if __name__ == "__main__":
    simple = [table for t in FLOATS for table in (*exact_tables(t), *conversion_tables(t))]
    functions = [table for t in FLOATS for table in function_tables(t)]
    vectors = [in_vectors(table, (2, 3, 5)[i % 3]) for i, table in enumerate(simple)]
    vectors += [in_vectors(table, 2) for table in functions[::7]]
    constants = [table for t in FLOATS for table in (*constant_tables(t), *choice_tables(t))]
    check([*simple, *functions, *vectors, *constants, *approximate_tables()], per_shader=20)
