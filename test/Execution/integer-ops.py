# RUN: %python %s
"""Every integer op of `arith`, `math` and `index`, at every width, against Python's integers."""

import itertools
import operator

from support.tables import Table, check, in_vectors, signed, tabulate, width_of

TYPES = ["i1", "i8", "i16", "i32", "i64", "index"]


def edges(width):
    top = 1 << width - 1
    values = [0, 1, 2, 3, 7, width - 1, -1, -2, -3, -7, top, top + 1, top - 1, 1 << width // 2]
    return sorted({v % (1 << width) for v in [*values, 0x9E3779B97F4A7C15, 0x5851F42D00000000]})


def binary_references(w):
    """Each takes unsigned operands, and gives None where the op is undefined."""

    def as_signed(f):
        return lambda a, b: f(signed(a, w), signed(b, w))

    def dividing(f):
        return lambda a, b: None if b == 0 or (a, b) == (-(1 << w - 1), -1) else f(a, b)

    def shifting(f):
        return lambda a, b: f(a, b) if b < w else None

    def quotient(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def power(a, b):
        if b >= 0:
            return pow(a, b, 1 << w)
        return None if a == 0 else a ** (b % 2) * (abs(a) == 1)

    # The names in `arith` or `math`, and in `index`.
    return [
        ("arith.addi", "add", operator.add),
        ("arith.subi", "sub", operator.sub),
        ("arith.muli", "mul", operator.mul),
        ("arith.andi", "and", operator.and_),
        ("arith.ori", "or", operator.or_),
        ("arith.xori", "xor", operator.xor),
        ("arith.divui", "divu", dividing(operator.floordiv)),
        ("arith.remui", "remu", dividing(operator.mod)),
        ("arith.ceildivui", "ceildivu", dividing(lambda a, b: -(-a // b))),
        ("arith.divsi", "divs", as_signed(dividing(quotient))),
        ("arith.remsi", "rems", as_signed(lambda a, b: a - quotient(a, b) * b if b else None)),
        ("arith.floordivsi", "floordivs", as_signed(dividing(operator.floordiv))),
        ("arith.ceildivsi", "ceildivs", as_signed(dividing(lambda a, b: -(-a // b)))),
        ("arith.minui", "minu", min),
        ("arith.maxui", "maxu", max),
        ("arith.minsi", "mins", as_signed(min)),
        ("arith.maxsi", "maxs", as_signed(max)),
        ("arith.shli", "shl", shifting(operator.lshift)),
        ("arith.shrui", "shru", shifting(operator.rshift)),
        ("arith.shrsi", "shrs", shifting(lambda a, b: signed(a, w) >> b)),
        ("math.ipowi", None, as_signed(power)),
    ]


def comparisons(w):
    yield from [("eq", operator.eq), ("ne", operator.ne)]
    for name in ("lt", "le", "gt", "ge"):
        f = getattr(operator, name)
        yield f"u{name}", f
        yield f"s{name}", lambda a, b, f=f: f(signed(a, w), signed(b, w))


def tables_for(t):
    w = width_of(t)
    singles = [(a,) for a in edges(w)]
    pairs = list(itertools.product(edges(w), repeat=2))
    for op, index_op, f in binary_references(w):
        yield Table(f"%r = {op} %a, %b : {t}", [t, t], [t], tabulate(f, pairs))
        if t == "index" and index_op:
            yield Table(f"%r = index.{index_op} %a, %b", [t, t], [t], tabulate(f, pairs))
    for name, f in comparisons(w):
        yield Table(f"%r = arith.cmpi {name}, %a, %b : {t}", [t, t], ["i1"], tabulate(f, pairs))
        if t == "index":
            yield Table(f"%r = index.cmp {name}(%a, %b)", [t, t], ["i1"], tabulate(f, pairs))
    for op, second, f in [
        (f"addui_extended %a, %b : {t}, i1", "i1", operator.add),
        (f"mului_extended %a, %b : {t}", t, operator.mul),
        (f"mulsi_extended %a, %b : {t}", t, lambda a, b: signed(a, w) * signed(b, w)),
    ]:
        rows = tabulate(lambda a, b, f=f: (f(a, b), f(a, b) >> w), pairs)
        yield Table(f"%r, %s = arith.{op}", [t, t], [t, second], rows)
    for op, f in [
        ("absi", lambda a: abs(signed(a, w))),
        ("ctpop", int.bit_count),
        ("ctlz", lambda a: w - a.bit_length()),
        ("cttz", lambda a: (a & -a).bit_length() - 1 if a else w),
    ]:
        yield Table(f"%r = math.{op} %a : {t}", [t], [t], tabulate(f, singles))
    for to in TYPES:
        if to == t:
            continue
        if "index" in (t, to):
            casts = ["arith.index_castui", "arith.index_cast", "index.castu", "index.casts"]
        else:
            casts = ["arith.trunci"] if width_of(to) < w else ["arith.extui", "arith.extsi"]
        for op, f in zip(casts, itertools.cycle([int, lambda a: signed(a, w)])):
            yield Table(f"%r = {op} %a : {t} to {to}", [t], [to], tabulate(f, singles))


def other_tables():
    numbers = [(a,) for a in range(-20, 21)]

    def table(body, f, results=1):
        return Table(body, ["index"], ["index"] * results, tabulate(f, numbers))

    for name, f in [
        ("mod", lambda a: a % 3),
        ("floordiv", lambda a: a // 3),
        ("ceildiv", lambda a: -(-a // 3)),
    ]:
        yield table(f"%r = affine.apply affine_map<(d) -> (d {name} 3)>(%a)", f)
    for f in (min, max):
        body = f"%r = affine.{f.__name__} affine_map<(d) -> (d, 4 - d)>(%a)"
        yield table(body, lambda a, f=f: f(a, 4 - a))
    yield table(
        "%r, %s = affine.delinearize_index %a into (3) : index, index", lambda a: divmod(a, 3), 2
    )
    yield table("%r = affine.linearize_index [%a, %a] by (7) : index", lambda a: 8 * a)
    yield table(
        """%sum = affine.parallel (%i, %j) = (0, 1) to (symbol(%a), 5) step (1, 2)
               reduce ("addi") -> i32 {
             %product = arith.muli %i, %j : index
             %term = index.casts %product : index to i32
             affine.yield %term : i32
           }
           %r = index.casts %sum : i32 to index""",
        lambda a: 4 * sum(range(a)),
    )
    yield table(
        """%r = affine.for %i = 0 to %a iter_args(%sum = %a) -> index {
             %next = affine.if affine_set<(d) : (d mod 3 == 0)>(%i) -> index {
               %more = arith.addi %sum, %i : index
               affine.yield %more : index
             } else {
               affine.yield %sum : index
             }
             affine.yield %next : index
           }""",
        lambda a: a + sum(range(0, a, 3)),
    )
    # Constants wrap before anything is folded.
    yield table(
        """%big = index.constant 65536
           %zero = index.mul %big, %big
           %r = index.divu %zero, %big
           %top = arith.constant 2147483648 : index
           %s = arith.minsi %top, %big : index
           %t = index.sizeof
           %far = arith.constant 4294967303 : index
           %u, %rest = affine.delinearize_index %far into (3) : index, index""",
        lambda a: (0, 1 << 31, 32, 2),
        4,
    )
    yield table(
        """%r = scf.index_switch %a -> index
           case -3 { %x = index.constant 10
                     scf.yield %x : index }
           case 4294967298 { %x = index.constant 20
                             scf.yield %x : index }
           default { scf.yield %a : index }""",
        lambda a: {-3: 10, 2: 20}.get(a, a),
    )


scalars = [table for t in TYPES for table in tables_for(t)]
elementwise = [table for table in scalars if "index." not in table.body]
vectors = [in_vectors(table, (2, 3, 5)[i % 3]) for i, table in enumerate(elementwise)]
check([*scalars, *vectors, *other_tables()])
