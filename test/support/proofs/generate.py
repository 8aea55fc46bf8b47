"""Writes each random shader twice: in GLSL, and in Python, which finds the indices that it uses.

A dispatch picks one `site` to make its accesses, and moves them by `bias`. So a wild index at one
site hides no other, and both ends of each site's range can be tried.
"""

import random
from collections.abc import Sequence

Both = tuple[str, ...]
"""A piece of code in GLSL and in Python."""
Operand = Both | str | int
"""Anything but a pair is the same in both."""

WORD = 0xFFFFFFFF
SIZE = (4, 2, 1)
PUSHED = ["a", "b", "c", "divisor", "multiplier", "shift"]

HEAD = f"""#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = {SIZE[0]}, local_size_y = {SIZE[1]}) in;
layout(binding = 0) buffer Data {{ uint data[]; }};
layout(push_constant) uniform Push {{ uvec2 ab; uint c, divisor, multiplier, shift, site, bias; }};
struct Pair {{ float weight; uint first; uvec2 rest; }};
#define USE(number, index) if (site == number) data[(index) + bias] += 1u
uint kept;
uint quick(uint n) {{
  uint high, low;
  umulExtended(n, multiplier, high, low);
  return (high + n) >> shift;
}}
void bump(inout uint value, uint amount) {{ if (amount > 6u) return; value += amount; }}
void keep(uint value) {{ kept = value; }}
void main() {{
uint x = 0u, y = 1u, list[2] = uint[](2u, 3u);
Pair pair = Pair(0.0, 1u, ab);
kept = 2u;
"""
PYTHON_HEAD = """def main(gx, gy, lx, ly, groups):
 x, y, l0, l1, first, r0, r1, kept = 0, 1, 2, 3, 1, a, b, 2
"""

IDS = [
    ("gl_WorkGroupID.x", "gx"),
    ("gl_WorkGroupID.y", "gy"),
    ("gl_LocalInvocationID.x", "lx"),
    ("gl_LocalInvocationIndex", f"(ly * {SIZE[0]} + lx)"),
    *[("gl_GlobalInvocationID.x", f"(gx * {SIZE[0]} + lx)")] * 3,
    ("gl_GlobalInvocationID.y", f"(gy * {SIZE[1]} + ly)"),
    ("gl_SubgroupID", "ly"),
    ("gl_SubgroupInvocationID", "lx"),
]
INPUTS = [("ab.x", "a"), ("ab.y", "b"), ("c", "c"), ("gl_NumWorkGroups.x", "groups"), *IDS]
VARIABLES = [
    *[("x", "x"), ("y", "y")] * 3,
    ("list[0]", "l0"),
    ("list[1]", "l1"),
    ("pair.first", "first"),
    ("pair.rest.y", "r1"),
    ("kept", "kept"),
]
CONSTANTS = [0, 1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 12, 16, 31, 2**31, WORD - 3, WORD]

# Each is GLSL and Python, with two operands and a small positive constant `k`.
OPERATIONS = [
    *[("({0} + {1})", "({0} + {1} & W)")] * 6,
    *[("({0} * {k}u + {1})", "({0} * {k} + {1} & W)")] * 3,
    *[("({0} - {1})", "({0} - {1} & W)")] * 2,
    ("({0} - {k}u)", "({0} - {k} & W)"),
    ("({0} * c)", "({0} * c & W)"),
    ("({0} * {1})", "({0} * {1} & W)"),
    ("({0} / {k}u)", "({0} // {k})"),
    ("({0} % {k}u)", "({0} % {k})"),
    ("({0} / divisor)", "({0} // divisor)"),
    ("({0} % divisor)", "({0} % divisor)"),
    ("({0} - {0} / divisor * divisor)", "({0} % divisor)"),
    ("({0} / ({1} % 5u + 1u))", "({0} // ({1} % 5 + 1))"),
    ("({0} % ({1} % 5u + 1u))", "({0} % ({1} % 5 + 1))"),
    *[("quick({0})", "((({0} * multiplier >> 32) + {0} & W) >> shift)")] * 3,
    ("({0} >> {k}u)", "({0} >> {k})"),
    ("({0} << {k}u)", "({0} << {k} & W)"),
    ("({0} >> ({1} & 3u))", "({0} >> ({1} & 3))"),
    ("({0} << ({1} & 3u))", "({0} << ({1} & 3) & W)"),
    ("(({0} * 4u + {k}u) % 12u)", "(({0} * 4 + {k} & W) % 12)"),
    ("({0} & {k}u)", "({0} & {k})"),
    ("({0} & ~{k}u)", "({0} & ~{k})"),
    ("({0} & {1})", "({0} & {1})"),
    ("({0} | {1})", "({0} | {1})"),
    ("({0} * 8u | {1})", "({0} * 8 & W | {1})"),
    ("({0} ^ {k}u)", "({0} ^ {k})"),
    ("({0} * 2u ^ {1})", "({0} * 2 & W ^ {1})"),
    ("({0} ^ {1})", "({0} ^ {1})"),
    *[("min({0}, {1})", "min({0}, {1})")] * 2,
    ("max({0}, {1})", "max({0}, {1})"),
    ("uint(max(int({0}), int({1})))", "(max(signed({0}), signed({1})) & W)"),
    ("uint(clamp(int({0}), 0, {k}))", "min(max(signed({0}), 0), {k})"),
    ("uint(int({0}) >> {k})", "(signed({0}) >> {k} & W)"),
    ("uint(int({0}) / {k})", "(int(signed({0}) / {k}) & W)"),
    ("({0} - uint(int({0}) / {k} * {k}))", "({0} - int(signed({0}) / {k}) * {k} & W)"),
    ("({0} << 31 == 0u ? {0} : 0u)", "(0 if {0} & 1 else {0})"),
    ("uint(int({0} - 1u) / 2 * 2 - int({0}))", "(int(signed({0} - 1 & W) / 2) * 2 - {0} & W)"),
    ("uint(uint8_t({0}))", "({0} & 255)"),
    ("uint(int(int8_t({0} * 40u)))", "((({0} * 40 + 128 & 255) - 128) & W)"),
    ("uint((uint64_t({0}) + uint64_t({1})) >> 1)", "({0} + {1} >> 1)"),
    ("uint(uint64_t({0}) * uint64_t(multiplier) >> 31)", "({0} * multiplier >> 31 & W)"),
    ("(uvec2({0}, {1}) + ab).yx.x", "({1} + b & W)"),
    ("list[{0} & 1u]", "(l1 if {0} & 1 else l0)"),
]
# Each is the first value, the test and the step of a counter `i`, for a bound `n`.
LOOPS = [
    *[(("{s}", "{i} < {n}", "{i} += {k}u"), ("{s}", "{i} < {n}", "{i} + {k} & W"))] * 4,
    (("{s}", "{i} <= {n}", "{i} += divisor"), ("{s}", "{i} <= {n}", "{i} + divisor & W")),
    (("0u", "{i} != {n}", "++{i}"), ("0", "{i} != {n}", "{i} + 1 & W")),
    (("{n}", "{i} > 0u", "--{i}"), ("{n}", "{i} > 0", "{i} - 1")),
    (("{n}", "int({i}) >= 0", "{i} -= {k}u"), ("{n}", "signed({i}) >= 0", "{i} - {k} & W")),
    (("{n}", "int({i}) > -2", "--{i}"), ("{n}", "signed({i}) > -2", "{i} - 1 & W")),
    (("{n}", "{i} > 0u", "{i} >>= 1"), ("{n}", "{i} > 0", "{i} >> 1")),
    (("1u", "{i} < {n}", "{i} *= 2u"), ("1", "{i} < {n}", "{i} * 2 & W")),
]


def fill(templates: Both, *operands: Operand, **named: Operand) -> Both:
    def pick(value: Operand, side: int) -> str | int:
        return value[side] if isinstance(value, tuple) else value

    return tuple(
        template.format(
            *(pick(operand, side) for operand in operands),
            **{name: pick(value, side) for name, value in named.items()},
        )
        for side, template in enumerate(templates)
    )


class Shader:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.loops, self.sites = rng, 0, 0
        self.counters: list[Both] = []
        self.glsl, self.python, self.indent = HEAD, PYTHON_HEAD, 1
        for _ in range(4):
            self.probe()
        self.loop(0)
        self.block(3, rng.randint(1, 4))
        self.access(self.number(2))
        for variable in dict.fromkeys(VARIABLES):
            self.access(variable)
        self.glsl += "}\n"

    def write(self, templates: Both, *operands: Operand, **named: Operand) -> None:
        glsl, python = fill(templates, *operands, **named)
        self.glsl += glsl + "\n"
        self.python += "".join(" " * self.indent + line + "\n" for line in python.splitlines())

    def number(self, depth: int) -> Both:
        rng = self.rng
        if depth > 0 and rng.random() < 0.08:
            operands = [self.condition(depth - 1), self.number(depth - 1), self.number(depth - 1)]
            return fill(("({0} ? {1} : {2})", "({1} if {0} else {2})"), *operands)
        if depth > 0 and rng.random() < 0.75:
            operands = [self.number(depth - 1), self.number(depth - 1)]
            return fill(rng.choice(OPERATIONS), *operands, k=rng.randint(1, 8))
        constant = rng.choice(CONSTANTS)
        kinds: list[Sequence[Both]] = [INPUTS, INPUTS, VARIABLES, [(f"{constant}u", str(constant))]]
        return rng.choice(rng.choice(kinds + [self.counters] * 3 * bool(self.counters)))

    def condition(self, depth: int, left: Both | None = None) -> Both:
        rng = self.rng
        if depth > 0 and rng.random() < 0.3:
            both = rng.choice([("&&", "and"), ("||", "or"), ("^^", "!=")])
            operands = [self.condition(depth - 1, left), self.condition(depth - 1)]
            return fill(("({0} {op} {1})",) * 2, *operands, op=both)
        return self.compare(left or self.number(depth), self.number(min(depth, 1)))

    def compare(self, *operands: Both) -> Both:
        cast = ("int", "signed") if self.rng.random() < 0.25 else ""
        test = self.rng.choice(["<", "<", "<", "<=", ">", ">=", "==", "!="])
        return fill(("({cast}({0}) {op} {cast}({1}))",) * 2, *operands, op=test, cast=cast)

    def access(self, index: Operand) -> None:
        self.sites += 1
        self.write(("USE({0}u, {1});", "use({0}, {1})"), self.sites, index)

    def guarded(self, value: Both) -> None:
        self.write(("if {0} {{", "if {0}:"), self.condition(1, left=value))
        self.nested(0, value)

    def near_edge(self) -> Both:
        """A few values in a row, which may end just at or past a limit of 32 bits."""
        rng = self.rng
        times = rng.choice([1] * 8 + [2, 3, 4, 2**31])
        start = rng.choice([0] * 6 + [1, 2, 3, 5, WORD, WORD, WORD - 1, 2**31 - 1, 2**31 - 3])
        return fill(("({0} * {1}u + {2}u)", "({0} * {1} + {2} & W)"), rng.choice(IDS), times, start)

    def probe(self) -> None:
        """Many ops on values whose ranges are exact, so that a bound which is off by one shows."""
        rng = self.rng
        value, other = self.near_edge(), self.near_edge()
        limit = rng.choice([other, *[(f"{k}u", str(k)) for k in rng.sample(range(12), 3)]])
        results = [
            fill(
                operation, *rng.choice([(value, other)] * 2 + [(other, value)]), k=rng.randint(1, 4)
            )
            for operation in rng.sample(OPERATIONS, 10)
        ]
        self.write(("if {0} {{", "if {0}:"), self.compare(value, limit))
        self.nested(0, value, *results)

    def nested(self, depth: int, *indices: Both) -> None:
        """Ends a block with accesses at `indices`, and with statements unless `depth` is 0."""
        self.indent += 1
        for index in indices:
            self.access(index)
        if depth:
            self.block(depth - 1, self.rng.randint(1, 2))
        self.indent -= 1
        self.glsl += "}\n"

    def loop(self, depth: int) -> None:
        rng = self.rng
        self.loops += 1
        name = f"i{self.loops}"
        start, bound = (self.number(1) if depth else rng.choice(INPUTS) for _ in range(2))
        named: dict[str, Operand] = {"i": name, "s": start, "n": bound, "k": rng.randint(1, 5)}
        self.write(("uint {i}_turns = 0u;", "{i}_turns = 0"), i=name)
        first, test, step = (fill(part, **named) for part in zip(*rng.choice(LOOPS), strict=True))
        self.write(
            (
                "for (uint {i} = {0}; {1}; {2}) {{",
                "for {i}_turn in turns():\n {i} = {2} if {i}_turn else {0}\n if not {1}: break",
            ),
            first,
            test,
            step,
            i=name,
        )
        self.counters.append((name, name))
        self.write(("++{i}_turns;", " {i}_turns += 1"), i=name)
        self.nested(depth, (name, name))
        self.counters.pop()
        self.access(f"{name}_turns")

    def statement(self, depth: int) -> None:
        rng = self.rng
        kind = rng.choice("aaagg==+++bklj" + "iilllls" * (depth > 0))
        variable, value = rng.choice(VARIABLES), self.number(rng.randint(0, 2))
        if kind == "a":
            self.access(value)
        elif kind == "g":
            self.guarded(value)
        elif kind == "=":
            self.write(("{0} = {1};", "{0} = {1}"), variable, value)
        elif kind == "+":
            amount = rng.choice([value, ("3u", "3"), ("c", "c")])
            self.write(("{0} += {1};", "{0} = {0} + {1} & W"), variable, amount)
        elif kind == "b":
            self.write(("bump({0}, {1});", "if {1} <= 6: {0} = {0} + {1} & W"), variable, value)
        elif kind == "k" and rng.random() < 0.5:
            self.write(("keep({0});", "kept = {0}"), value)
        elif kind == "k":
            self.write(("list[{0} & 1u] = 9u;", "l0, l1 = (l0, 9) if {0} & 1 else (9, l1)"), value)
        elif kind == "j":
            jump = rng.choice(["return"] + ["break", "continue"] * bool(self.counters))
            self.write(("if {0} {1};", "if {0}: {1}"), self.condition(1), jump)
        elif kind == "i":
            self.write(("if {0} {{", "if {0}:"), self.condition(2))
            self.nested(depth)
            if rng.random() < 0.5:
                self.write(("else {{", "else:"))
                self.nested(depth)
        elif kind == "s":
            self.write(
                (
                    "switch ({1}) {{ case 1u: {0} += 2u; case 3u: {0} += 5u; break; "
                    "default: {0} /= 2u; }}",
                    "{0} = {{1: {0} + 7, 3: {0} + 5}}.get({1}, {0} // 2) & W",
                ),
                variable,
                value,
            )
        elif depth > 0:
            self.loop(depth)
        else:
            self.access(value)

    def block(self, depth: int, count: int) -> None:
        for _ in range(count):
            self.statement(depth)
