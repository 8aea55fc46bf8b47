# RUN: %python %s
"""Every subgroup op, against what each lane should see."""

import functools
import operator

import numpy as np

from support.tables import WORKGROUP, Table, check, run, shape_of, signed, width_of

random = np.random.default_rng(1)
SIZE = int(run([Table("%r = gpu.subgroup_size : index", ["i32"], ["index"], [((0,), ())])])[0, 0])
LANES = range(SIZE)
tables = []


def draw(type_):
    if "f" not in type_:
        return random.integers(-4, 5, shape_of(type_)).astype(object) % (1 << width_of(type_))
    return random.choice([-2, -1, -0.0, -0.0, 0.0, 0.0, 0.5, 3], shape_of(type_))


def add(body, type_, results, reference, special=()):
    """`reference` takes the operand of every lane and one lane's number."""
    groups = [[draw(type_) for _ in LANES] for _ in range(2 * WORKGROUP // SIZE)]
    for position, values in enumerate(special):
        groups[position] = [values[lane % len(values)] for lane in LANES]
    rows = [((group[lane],), reference(group, lane)) for group in groups for lane in LANES]
    rows = [(x, y if isinstance(y, tuple) else (y,)) for x, y in rows]
    tables.append(Table(body, [type_], results, rows, signed_zeros="imumf" in body))


def integer_kinds(w):
    as_signed = functools.partial(signed, width=w)
    return {
        "add": (operator.add, 0),
        "mul": (operator.mul, 1),
        "minui": (min, (1 << w) - 1),
        "maxui": (max, 0),
        "minsi": (functools.partial(min, key=as_signed), (1 << w - 1) - 1),
        "maxsi": (functools.partial(max, key=as_signed), 1 << w - 1),
        "and": (operator.and_, -1),
        "or": (operator.or_, 0),
        "xor": (operator.xor, 0),
    }


def extremum(f):
    return lambda a, b: np.nan if a != a or b != b else f(a, b, key=lambda x: (x, ~np.signbit(x)))


FLOAT_KINDS = {
    "add": (operator.add, 0),
    "mul": (operator.mul, 1),
    "minnumf": (np.fmin, np.inf),
    "maxnumf": (np.fmax, -np.inf),
    "minimumf": (extremum(min), np.inf),
    "maximumf": (extremum(max), -np.inf),
}
SPECIAL = [[np.nan], [np.nan, 1.0], [2.0, np.nan, -1.0], [0.0, -0.0], [-0.0, 0.0], [-0.0], [np.inf]]


def add_kind(t, kind, f, identity):
    def fold(values):
        return functools.reduce(f, values) if values else identity

    add(
        f"""%r = shader.subgroup_reduce {kind} %a : {t}
            %s = shader.subgroup_inclusive_scan {kind} %a : {t}
            %t = shader.subgroup_exclusive_scan {kind} %a : {t}""",
        t,
        [t] * 3,
        lambda g, i: (fold(g), fold(g[: i + 1]), fold(g[:i])),
        SPECIAL * ("f" in t),
    )
    if t in ("i32", "f32"):
        add(
            f"""%r = gpu.subgroup_reduce {kind} %a : ({t}) -> {t}
                %s = gpu.subgroup_reduce {kind} %a cluster(size = 2) : ({t}) -> {t}
                %t = gpu.subgroup_reduce {kind} %a cluster(size = 2, stride = 2) : ({t}) -> {t}""",
            t,
            [t] * 3,
            lambda g, i: (fold(g), f(g[i], g[i ^ 1]), f(g[i], g[i ^ 2])),
            SPECIAL * ("f" in t),
        )


for t in ("i1", "i8", "i16", "i32", "i64", "f16", "f32", "f64"):
    for kind, (f, identity) in (FLOAT_KINDS if "f" in t else integer_kinds(width_of(t))).items():
        add_kind(t, kind, f, identity)
for t in ("vector<1xi32>", "vector<3xf32>", "vector<5xi32>"):
    add(f"%r = gpu.subgroup_reduce add %a : ({t}) -> {t}", t, [t], lambda g, i: sum(g))

add(
    """%r = shader.subgroup_elect
       %s = shader.subgroup_all %a
       %t = shader.subgroup_any %a
       %u = shader.subgroup_ballot %a : vector<4xi32>""",
    "i1",
    ["i1", "i1", "i1", "vector<4xi32>"],
    lambda g, i: (i == 0, all(g), any(g), [sum(b << n for n, b in enumerate(g)), 0, 0, 0]),
    [[0], [1]],
)
add(
    """%odd = arith.trunci %a : i32 to i1
       %r = scf.if %odd -> i32 {
         %sum = shader.subgroup_reduce add %a : i32
         scf.yield %sum : i32
       } else {
         %sum = shader.subgroup_reduce add %a : i32
         scf.yield %sum : i32
       }
       %s = gpu.lane_id""",
    "i32",
    ["i32", "index"],
    lambda g, i: (sum(x for x in g if x % 2 == g[i] % 2), i),
)

CONSTANTS = """%1 = arith.constant 1 : i32
    %4 = arith.constant 4 : i32
    %id = gpu.lane_id
    %lane = index.castu %id : index to i32
    %partner = arith.xori %lane, %1 : i32
"""
for t in ("i1", "i8", "i64", "f16", "f32", "vector<2xf32>", "vector<5xi32>"):
    add(
        f"""{CONSTANTS}
            %r = shader.subgroup_broadcast_first %a : {t}
            %s = shader.subgroup_broadcast %a, %1 : {t}
            %t = shader.subgroup_shuffle %a, %partner : {t}
            %u = gpu.subgroup_broadcast %a, specific_lane %1 : {t}""",
        t,
        [t] * 4,
        lambda g, i: (g[0], g[1], g[i ^ 1], g[1]),
    )
for mode, source in [
    ("xor", lambda i: i ^ 1),
    ("up", lambda i: i - 1),
    ("down", lambda i: i + 1),
    ("idx", lambda i: 1),
]:
    add(
        f"{CONSTANTS} %r, %s = gpu.shuffle {mode} %a, %1, %4 : f32",
        "f32",
        ["f32", "i1"],
        lambda g, i, f=source: (g[f(i)], True) if 0 <= f(i) < 4 else (None, False),
    )
add(
    "%r, %s = gpu.rotate %a, 3, 4 : i32",
    "i32",
    ["i32", "i1"],
    lambda g, i: (g[(i + 3) % 4], True) if i < 4 else (None, False),
)

check(tables, per_shader=16)
