# RUN: %python %s
"""Every op of the `vector` dialect against NumPy, on the shapes that SPIR-V has and on others."""

import functools
import itertools

import numpy as np

from support.tables import FLOATS, Table, check, element_of, shape_of, tabulate, width_of

random = np.random.default_rng(1)
tables = []


def draw(type_):
    """Small numbers, so that float arithmetic is exact. An index is from 0 to 2."""
    low, high = {"i1": (0, 2), "index": (0, 3)}.get(element_of(type_), (-4, 5))
    return random.integers(low, high, shape_of(type_))


def add(body, operands, results, reference):
    """Types are written without `vector<>`, with spaces between them."""

    def spell(types):
        return [f"vector<{t}>" if t[0].isdigit() else t for t in types.split()]

    inputs = [[draw(type_) for type_ in spell(operands)] for _ in range(32)]
    # {0} is the type of the first operand, and {r} that of the first result.
    for key, type_ in [*enumerate(spell(operands)), ("r", spell(results)[0])]:
        body = body.replace(f"{{{key}}}", type_)
    rows = tabulate(reference, inputs)
    tables.append(Table(body, spell(operands), spell(results), rows, signed_zeros=False))


def put(array, at, value):
    array = array.copy()
    array[at] = value
    return array


# Ops that move elements.
for n in (1, 3, 4, 7):
    v = f"{n}xi32"
    add("%r = vector.broadcast %a : i32 to {r}", "i32", v, lambda a, n=n: np.full(n, a))
    add("%r = vector.broadcast %a : {0} to {r}", v, f"2x{v}", lambda a: np.stack([a, a]))
    add("%r = vector.extract %a[1] : {r} from {0}", f"2x{v}", v, lambda a: a[1])
    add("%r = vector.extract %a[%b] : {r} from {0}", f"3x{v} index", v, lambda a, b: a[b])
    add(
        "%r = vector.insert %a, %b[%c] : {0} into {1}",
        f"{v} 3x{v} index",
        f"3x{v}",
        lambda a, b, c: put(b, c, a),
    )
    add("%r = vector.insert %a, %b[0] : i32 into {1}", f"i32 {v}", v, lambda a, b: put(b, 0, a))
    add(
        "%r = vector.interleave %a, %b : {0} -> {r}",
        f"{v} {v}",
        f"{2 * n}xi32",
        lambda a, b: np.stack([a, b], -1).ravel(),
    )
    add(
        "%r, %s = vector.deinterleave %a : {0} -> {r}",
        f"{2 * n}xi32",
        f"{v} {v}",
        lambda a: (a[::2], a[1::2]),
    )
    add(
        f"%r = vector.shuffle %a, %b [{n + 1}, 0, {n}] : {{0}}, {{1}}",
        f"{v} 2xi32",
        "3xi32",
        lambda a, b: [b[1], a[0], b[0]],
    )
    add("%r = vector.step : {r}", "i32", f"{n}xindex", lambda a, n=n: np.arange(n))
    add("%r = arith.select %a, %b, %c : {1}", f"i1 {v} {v}", v, np.where)
    add("%r = arith.select %a, %b, %c : {0}, {1}", f"{n}xi1 {v} {v}", v, np.where)
    add("%r = vector.fma %a, %b, %c : {0}", f"{n}xf32 " * 3, f"{n}xf32", lambda a, b, c: a * b + c)
for v in ("3xf16", "4xi1", "6xi64"):
    e = element_of(v)
    add("%r = vector.extract %a[%b] : {r} from {0}", f"{v} index", e, lambda a, b: a[b])
    add(
        "%r = vector.insert %a, %b[%c] : {0} into {1}",
        f"{e} {v} index",
        v,
        lambda a, b, c: put(b, c, a),
    )
add(
    "%r = vector.extract %a[%b, 1, %c] : i8 from {0}",
    "3x2x3xi8 index index",
    "i8",
    lambda a, b, c: a[b, 1, c],
)
add("%r, %s, %t = vector.to_elements %a : {0}", "3xi32", "i32 i32 i32", tuple)
add("%r, %s = vector.to_elements %a : {0}", "2x1xi32", "i32 i32", lambda a: tuple(a.ravel()))
add(
    "%r = vector.broadcast %a : {0} to {r}",
    "3x1xi32",
    "2x3x2xi32",
    lambda a: np.broadcast_to(a, (2, 3, 2)),
)
add("%r = vector.broadcast %a : {0} to {r}", "vector<i32>", "2xi32", lambda a: [a, a])
add("%r = arith.addi %a, %a : {0}", "vector<i32>", "vector<i32>", lambda a: 2 * a)
add(
    "%r = vector.shuffle %a, %b [1, 0] : {0}, {1}",
    "vector<i32> vector<i32>",
    "2xi32",
    lambda a, b: [b, a],
)
add(
    "%r = vector.shuffle %a, %b [2, 0] : {0}, {1}",
    "2x2xi32 1x2xi32",
    "2x2xi32",
    lambda a, b: [b[0], a[0]],
)
add("%r = vector.shape_cast %a : {0} to {r}", "4xi32", "2x2xi32", lambda a: a.reshape(2, 2))
add(
    "%r = vector.transpose %a, [1, 2, 0] : {0} to {r}",
    "2x3x4xi32",
    "3x4x2xi32",
    lambda a: a.transpose(1, 2, 0),
)
SLICE = (
    "%r = vector.extract_strided_slice %a {offsets = [1], sizes = [2], strides = [1]} : {0} to {r}"
)
add(SLICE, "4xi32", "2xi32", lambda a: a[1:3])
add(SLICE, "3x2xi32", "2x2xi32", lambda a: a[1:3])
add(
    "%r = vector.insert_strided_slice %a, %b {offsets = [1, 2], strides = [1]} : {0} into {1}",
    "2xi32 2x5xi32",
    "2x5xi32",
    lambda a, b: put(b, np.s_[1, 2:4], a),
)
add(
    "%k = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : {0}\n%r = arith.muli %a, %k : {0}",
    "2x3xi32",
    "2x3xi32",
    lambda a: a * [[1, 2, 3], [4, 5, 6]],
)
add("%r = arith.constant sparse<[[1]], [9]> : {r}", "i32", "3xi32", lambda a: [0, 9, 0])
add(
    "%p = ub.poison : {r}\n%q = vector.insert %a, %p[0] : {0} into {r}\n%r = vector.insert %a, %q[1] : {0} into {r}",
    "3xi32",
    "2x3xi32",
    lambda a: [a, a],
)
add(
    """%one = index.constant 1
       %end = index.constant 3
       %r = scf.for %i = %b to %end step %one iter_args(%v = %a) -> {0} {
         %twice = arith.addi %v, %v : {0}
         scf.yield %twice : {0}
       }""",
    "5xi32 index",
    "5xi32",
    lambda a, b: a << 3 - b,
)
for source, target in [
    ("4xi8", "1xi32"),
    ("2xi32", "4xi16"),
    ("2xi64", "16xi8"),
    ("2x4xi16", "2x2xi32"),
    ("2xi32", "2xi32"),
]:
    before, after = (f"i{width_of(t) // 8}" for t in (source, target))
    add(
        "%r = vector.bitcast %a : {0} to {r}",
        source,
        target,
        lambda a, x=before, y=after: a.astype(x).view(y),
    )
add("%r = vector.bitcast %a : {0} to {r}", "2xf16", "1xi32", lambda a: a.astype("f2").view("i4"))
add(
    "%r = vector.bitcast %a : {0} to {r}",
    "16xi1",
    "2xi8",
    lambda a: np.packbits(a, bitorder="little"),
)

# Masks.
add(
    "%r = vector.create_mask %a, %b : {r}",
    "index index",
    "2x3xi1",
    lambda a, b: np.outer(np.arange(2) < a, np.arange(3) < b),
)
add(
    "%n = index.casts %a : i32 to index\n%r = vector.create_mask %n : {r}",
    "i32",
    "3xi1",
    lambda a: np.arange(3) < a,
)
add("%r = vector.create_mask %a : {r}", "index", "vector<i1>", lambda a: a > 0)
add("%r = vector.constant_mask [1, 2] : {r}", "i32", "2x3xi1", lambda a: [[1, 1, 0], [0, 0, 0]])
add(
    "%r = vector.mask %a, %b { vector.yield %c : {1} } : {0} -> {1}",
    "3xi1 3xi32 3xi32",
    "3xi32",
    lambda a, b, c: np.where(a, c, b),
)

# Ops that combine elements. Each kind has a function and its identity.
INTEGER_KINDS = {
    "add": (np.add, 0),
    "mul": (np.multiply, 1),
    "minsi": (np.minimum, 2**31 - 1),
    "maxsi": (np.maximum, -(2**31)),
    "minui": (lambda a, b: np.minimum(a % 2**32, b % 2**32), -1),
    "maxui": (lambda a, b: np.maximum(a % 2**32, b % 2**32), 0),
    "and": (np.bitwise_and, -1),
    "or": (np.bitwise_or, 0),
    "xor": (np.bitwise_xor, 0),
}
FLOAT_KINDS = {
    "add": (np.add, 0),
    "mul": (np.multiply, 1),
    "minnumf": (np.fmin, np.nan),
    "maxnumf": (np.fmax, np.nan),
    "minimumf": (np.minimum, np.inf),
    "maximumf": (np.maximum, -np.inf),
}
MATMUL = """vector.contract {kind = #vector.kind<KIND>,
    iterator_types = ["parallel", "parallel", "reduction"],
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                     affine_map<(i, j, k) -> (j, i)>]} %a, %b, %c : {0}, {1} into {2}"""
DOT = """%r = vector.contract {iterator_types = ["reduction"],
    indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
    %a, %b, %c : {0}, {1} into {2}"""


def add_kind(e, kind, f, identity):
    fold = functools.partial(functools.reduce, f)
    add(f"%r = vector.reduction <{kind}>, %a : {{0}} into {e}", f"4x{e}", e, fold)
    add(f"%r = vector.reduction <{kind}>, %a, %b : {{0}} into {e}", f"5x{e} {e}", e, fold)
    add(
        f"%r = vector.mask %b {{ vector.reduction <{kind}>, %a : {{0}} into {e} }} : {{1}} -> {e}",
        f"2x{e} 2xi1",
        e,
        lambda a, b: fold(a[b == 1], identity),
    )
    add(
        f"%r = vector.multi_reduction <{kind}>, %a, %b [0, 2] : {{0}} to {{1}}",
        f"2x2x2x{e} 2x{e}",
        f"2x{e}",
        lambda a, b: fold([*a[0].T, *a[1].T], b),
    )
    add(
        f"%r = vector.outerproduct %a, %b, %c {{kind = #vector.kind<{kind}>}} : {{0}}, {{1}}",
        f"2x{e} 2x{e} 2x2x{e}",
        f"2x2x{e}",
        lambda a, b, c: f(c, np.outer(a, b)),
    )
    add(
        f"%r = {MATMUL.replace('KIND', kind)}",
        f"1x2x{e} 2x2x{e} 2x1x{e}",
        f"2x1x{e}",
        lambda a, b, c: fold(map(np.outer, b, a.T), c),
    )


for e, kinds in (("i32", INTEGER_KINDS), ("f32", FLOAT_KINDS)):
    for kind, (f, identity) in kinds.items():
        add_kind(e, kind, f, identity)
for e in ("i8", "i16", "i64", "index", *FLOATS):
    add(f"%r = vector.reduction <add>, %a : {{0}} into {e}", f"3x{e}", e, np.sum)
add("%r = vector.reduction <add>, %a : {0} into i1", "3xi1", "i1", np.sum)
for factor, total in [("4xi8", "i32"), ("3xi32", "i32"), ("8xi16", "i64"), ("2xf16", "f32")]:
    add(DOT, f"{factor} {factor} {total}", total, lambda a, b, c: a @ b + c)
add(
    f"%r = vector.mask %d {{ {MATMUL.replace('KIND', 'add')} }} : {{3}} -> {{2}}",
    "2x2xi32 2x3xi32 3x2xi32 2x3x2xi1",
    "3x2xi32",
    lambda a, b, c, d: c + np.einsum("ik,kj,ijk->ji", a, b, d),
)
add(
    "%r = vector.mask %c { vector.multi_reduction <add>, %a, %b [0, 1] : {0} to i32 } : {2} -> i32",
    "2x3xi32 i32 2x3xi1",
    "i32",
    lambda a, b, c: b + (a * c).sum(),
)
add("%r = vector.outerproduct %a, %b : {0}, {1}", "2xf32 3xf32", "2x3xf32", np.outer)
add(
    "%r = vector.outerproduct %a, %b, %c : {0}, i32",
    "3xi32 i32 3xi32",
    "3xi32",
    lambda a, b, c: a * b + c,
)
SCAN = "%r, %s = vector.scan <add>, %a, %b {inclusive = FLAG, reduction_dim = 1} : {0}, {1}"
for flag, f in [
    ("true", lambda a, b: a.cumsum(1)),
    ("false", lambda a, b: a.cumsum(1) - a + b[:, None]),
]:
    add(
        SCAN.replace("FLAG", flag),
        "2x3x2xi32 2x2xi32",
        "2x3x2xi32 2x2xi32",
        lambda a, b, f=f: (f(a, b), f(a, b)[:, -1]),
    )

# Memory. The memref %m starts as the first operand, and the result of a store is all of it.
M = "memref<3x6xi32>"


def add_access(op, operands, result, reference):
    body = f"""%m = memref.alloca() : {M}
        %0 = index.constant 0
        %pad = arith.constant 99 : i32
        vector.store %a, %m[%0, %0] : {M}, {{0}}
        {op}
        {"" if result else f"%r = vector.load %m[%0, %0] : {M}, {{0}}"}"""
    add(body, f"3x6xi32 index {operands}", result or "3x6xi32", reference)


def padded(a):
    return np.pad(a, (0, 6), constant_values=99)


def scatter(a, row, columns, mask, values):
    a = padded(a)
    for *at, on, value in zip(row, columns, mask, values, strict=False):
        if on:
            a[tuple(at)] = value
    return a[:3, :6]


def in_row(a, b, columns, mask, values):
    return scatter(a, itertools.repeat(b), columns, mask, values)


TRANSPOSED = "{permutation_map = affine_map<(i, j) -> (j, i)>}"
add_access(f"%r = vector.load %m[%b, %b] : {M}, {{r}}", "", "4xi32", lambda a, b: a[b, b : b + 4])
add_access(
    f"%r = affine.vector_load %m[1, symbol(%b) + 1] : {M}, {{r}}",
    "",
    "2xi32",
    lambda a, b: a[1, b + 1 : b + 3],
)
add_access(
    f"affine.vector_store %c, %m[1, symbol(%b)] : {M}, {{2}}",
    "2xi32",
    "",
    lambda a, b, c: put(a, np.s_[1, b : b + 2], c),
)
add_access(
    f"%r = vector.maskedload %m[%b, %b], %c, %d : {M}, {{2}}, {{3}} into {{3}}",
    "4xi1 4xi32",
    "4xi32",
    lambda a, b, c, d: np.where(c, a[b, b : b + 4], d),
)
add_access(
    f"vector.maskedstore %m[%b, %b], %c, %d : {M}, {{2}}, {{3}}",
    "4xi1 4xi32",
    "",
    lambda a, b, c, d: in_row(a, b, range(b, 6), c, d),
)
add_access(
    f"%r = vector.gather %m[%b, %b][%c], %d, %e : {M}, {{2}}, {{3}}, {{4}} into {{4}}",
    "3xindex 3xi1 3xi32",
    "3xi32",
    lambda a, b, c, d, e: np.where(d, a[b, b + c], e),
)
add_access(
    f"vector.scatter %m[%b, %b][%c], %d, %e : {M}, {{2}}, {{3}}, {{4}}",
    "3xindex 3xi1 3xi32",
    "",
    lambda a, b, c, d, e: in_row(a, b, b + c, d, e),
)
add_access(
    f"%r = vector.expandload %m[%b, %b], %c, %d : {M}, {{2}}, {{3}} into {{3}}",
    "4xi1 4xi32",
    "4xi32",
    lambda a, b, c, d: put(d, c == 1, a[b, b : b + c.sum()]),
)
add_access(
    f"vector.compressstore %m[%b, %b], %c, %d : {M}, {{2}}, {{3}}",
    "4xi1 4xi32",
    "",
    lambda a, b, c, d: in_row(a, b, b + c.cumsum() - 1, c, d),
)
add_access(
    f"%r = vector.transfer_read %m[%b, %b], %pad : {M}, {{r}}",
    "",
    "2x5xi32",
    lambda a, b: padded(a)[b : b + 2, b : b + 5],
)
add_access(
    f"%r = vector.transfer_read %m[%b, %b], %pad : {M}, {{r}}",
    "",
    "vector<i32>",
    lambda a, b: a[b, b],
)
add_access(
    f"%r = vector.transfer_read %m[%b, %b], %pad, %c {TRANSPOSED} : {M}, {{r}}",
    "2x3xi1",
    "3x2xi32",
    lambda a, b, c: np.where(c, padded(a)[b : b + 2, b : b + 3], 99).T,
)
add_access(
    f"%r = vector.transfer_read %m[%b, %b], %pad, %c {{permutation_map = affine_map<(i, j) -> (0, i)>}} : {M}, {{r}}",
    "3xi1",
    "2x3xi32",
    lambda a, b, c: [np.where(c, padded(a)[b : b + 3, b], 99)] * 2,
)
add_access(
    f"%r = vector.mask %c {{ vector.transfer_read %m[%b, %b], %pad : {M}, {{r}} }} : {{2}} -> {{r}}",
    "5xi1",
    "5xi32",
    lambda a, b, c: np.where(c, padded(a)[b, b : b + 5], 99),
)
add_access(
    f"vector.transfer_write %c, %m[%b, %b] {TRANSPOSED} : {{2}}, {M}",
    "3x2xi32",
    "",
    lambda a, b, c: put(padded(a), np.s_[b : b + 2, b : b + 3], c.T)[:3, :6],
)
add_access(
    f"vector.mask %c {{ vector.transfer_write %d, %m[%b, %b] : {{3}}, {M} }} : {{2}}",
    "5xi1 5xi32",
    "",
    lambda a, b, c, d: in_row(a, b, range(b, 9), c, d),
)
add_access(
    f"%whole = vector.type_cast %m : {M} to memref<{{0}}>\n%r = memref.load %whole[] : memref<{{0}}>",
    "",
    "3x6xi32",
    lambda a, b: a,
)
add(
    """%m = memref.alloca() : memref<3x{0}>
       vector.store %a, %m[%b] : memref<3x{0}>, {0}
       %r = vector.transfer_read %m[%b], %a : memref<3x{0}>, {r}""",
    "5xi32 index",
    "1x5xi32",
    lambda a, b: [a],
)

check(tables, per_shader=12)
