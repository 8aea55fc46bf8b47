"""Writes GLSL compute shaders that share memory, from a seed.

A program is made of idioms, each of which is correct and leaves memory free for the next. Every
barrier, initialization and uniform condition in it is a *site* with a faulty form. An odd seed
takes that form at one site. That may do no harm; only the interpreter says.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

SIZES = ((4, 1), (6, 1), (8, 1), (16, 1), (4, 3))
FAULTS = ("barrier", "barrier", "initialization", "initialization", "condition")
DEEPEST = 2

HEADER = """#version 450
layout(local_size_x = {x}, local_size_y = {y}) in;
layout(binding = 0) readonly buffer Src {{ uint src[256]; }};
layout(binding = 1) buffer Dst {{ uint dst[64], mail[64], counts[64], own[64]; }};
#define N {n}u
#define L gl_LocalInvocationIndex
#define GROUP gl_WorkGroupID.x
#define ID (GROUP * N + L)
struct Pair {{ uint first, second; }};
"""


@dataclass
class Program:
    source: str
    groups: int
    fault: str
    """The kind of site that is faulty, or "none"."""


class _Writer:
    """Statements may read and change `x`, which differs between invocations."""

    def __init__(self, random: Random, invocations: int) -> None:
        self.random = random
        self.invocations = invocations
        self.sites: list[tuple[str, str, str]] = []
        self.declarations: list[str] = []
        self.helpers: list[str] = []
        self.tiles: list[str] = []
        self.names = 0
        self.depth = 0
        self.leave = "return;"

    def site(self, kind: str, correct: str, faulty: str = "") -> str:
        self.sites.append((kind, correct, faulty))
        return f"@{len(self.sites) - 1}@"

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def declare(self, kind: str, prefix: str, length: str = "") -> str:
        name = self.name(prefix)
        self.declarations.append(f"{kind} {name}{length};")
        return name

    def tile(self) -> str:
        """Idioms share these, so that a fault in one may show in the next."""
        if not self.tiles or self.random.random() < 0.5:
            self.tiles.append(self.declare("shared uint", "tile", "[N]"))
        return self.random.choice(self.tiles)

    def barrier(self, buffers: bool = False) -> str:
        if not buffers:
            return self.site("barrier", "barrier();")
        fence = self.random.choice(["memoryBarrierBuffer();", "groupMemoryBarrier();"])
        return f"{self.site('barrier', fence)} {self.site('barrier', 'barrier();')}"

    def initialize(self, statement: str) -> str:
        return self.site("initialization", statement, ";")

    def number(self, below: int = 9) -> str:
        return f"{self.random.randrange(1, below)}u"

    def value(self) -> str:
        k = self.number()
        return self.random.choice([f"x + {k}", f"src[ID + {k}]", f"L * {k}", "x ^ L", "x * 3u + L"])

    def neighbour(self) -> str:
        """An index that each invocation has to itself."""
        k = self.number(self.invocations)
        return self.random.choice([f"(L + {k}) % N", "N - 1u - L", "L ^ 1u", "L"])

    def anywhere(self) -> str:
        return self.random.choice([self.neighbour(), self.neighbour(), "x % N", "L / 2u"])

    def divergent(self) -> str:
        k = self.number(self.invocations)
        return self.random.choice([f"L < {k}", f"L == {k}", f"L >= {k}", "(x & 1u) == 0u"])

    def agreed(self) -> str:
        """A number that is the same for the workgroup, whether an analysis can tell or not."""
        k = self.number(64)
        group = self.random.choice(["GROUP", "GROUP", "ID / N", "(L + 1u) / (N + 1u)"])
        return self.site("condition", f"src[{group} + {k}]", f"src[L + {k}]")

    def uniform(self) -> str:
        if self.random.random() < 0.2:
            return self.site("condition", self.random.choice(["L < N", "L >= N"]), self.divergent())
        return f"{self.agreed()} % 3u {self.random.choice(['==', '!='])} 0u"

    def use(self, value: str) -> str:
        return self.random.choice(
            [
                f"x += {value};",
                f"x = x * 5u ^ {value};",
                f"x += src[{value} % 256u];",
                f"if ({value} % 3u == 1u) x += 7u;",
                f"own[ID] += {value};",
            ]
        )

    # Idioms with barriers

    def exchange(self) -> str:
        tile = self.tile()
        write = self.initialize(f"{tile}[{self.neighbour()}] = {self.value()};")
        read = self.use(f"{tile}[{self.anywhere()}]")
        return f"{write}\n{self.barrier()}\n{read}\n{self.barrier()}"

    def mail(self) -> str:
        write = f"mail[GROUP * N + ({self.neighbour()})] = {self.value()};"
        read = self.use(f"mail[GROUP * N + ({self.anywhere()})]")
        return f"{write}\n{self.barrier(True)}\n{read}\n{self.barrier(True)}"

    def reduction(self) -> str:
        tile, s = self.tile(), self.name("s")
        add = f"if (L % (2u * {s}) == 0u && L + {s} < N) {tile}[L] += {tile}[L + {s}];"
        return (
            f"{self.initialize(f'{tile}[L] = {self.value()};')}\n{self.barrier()}\n"
            f"for (uint {s} = 1u; {s} < N; {s} *= 2u) {{\n{add}\n{self.barrier()}\n}}\n"
            f"{self.use(f'{tile}[0]')}\n{self.barrier()}"
        )

    def counter(self) -> str:
        buffers = self.random.random() < 0.3
        cell = "counts[GROUP]" if buffers else self.declare("shared uint", "count")
        update = self.random.choice(["atomicAdd", "atomicXor"])
        return (
            f"if (L == {self.number(self.invocations)}) {self.initialize(f'{cell} = 1u;')}\n"
            f"{self.barrier(buffers)}\n{update}({cell}, {self.value()});\n"
            f"{self.barrier(buffers)}\n{self.use(cell)}\n{self.barrier(buffers)}"
        )

    def components(self) -> str:
        kind, one, two = self.random.choice([("uvec2", "x", "y"), ("Pair", "first", "second")])
        pairs = self.declare(f"shared {kind}", "pairs", "[N / 2u]")
        first, second = (
            self.initialize(f"{pairs}[L / 2u].{part} = {self.value()};") for part in (one, two)
        )
        copy = self.name("copy")
        return (
            f"if (L % 2u == 0u) {first}\nelse {second}\n{self.barrier()}\n"
            f"{kind} {copy} = {pairs}[({self.anywhere()}) / 2u];\n"
            f"{self.use(f'{copy}.{self.random.choice([one, two])}')}\n{self.barrier()}"
        )

    def broadcast(self) -> str:
        flag, copy = self.declare("shared uint", "flag"), self.name("told")
        return (
            f"if (L == 0u) {self.initialize(f'{flag} = {self.value()};')}\n{self.barrier()}\n"
            f"uint {copy} = {flag};\n{self.barrier()}\nif ({copy} % 3u != 0u) {self.nested()}"
        )

    # Idioms with variables

    def local(self) -> str:
        t = self.name("t")
        part = self.random.choice(["", "", ".y", ".second"])
        kind = {"": "uint", ".y": "uvec3", ".second": "Pair"}[part]
        first, second = (f"{t}{part} = {self.value()};" for _ in range(2))
        copy = self.name("copy")
        match self.random.randrange(3):
            case 0:
                fill = self.initialize(first)
            case 1:
                fill = f"if ({self.divergent()}) {self.initialize(first)}\n"
                fill += f"else {self.initialize(second)}"
            case _:
                fill = f"{self.initialize(first)}\nif ({self.divergent()}) {second}"
        return f"{kind} {t};\n{fill}\n{kind} {copy} = {t};\n{self.use(copy + part)}"

    def guarded(self) -> str:
        """The variable is read everywhere, but counts only where it was written."""
        t, has = self.name("t"), self.name("has")
        use = self.random.choice(
            [
                self.use(f"({has} ? {t} : 2u)"),
                self.use(f"mix(3u, {t}, {has})"),
                f"if ({has} && {t} > 9u) x += 1u;",
                f"if (!{has} || {t} > 9u) x += 2u;",
            ]
        )
        write = self.initialize(f"{t} = {self.value()};")
        return f"uint {t};\nbool {has} = {self.divergent()};\nif ({has}) {write}\n{use}"

    def array(self) -> str:
        t, i = self.name("t"), self.name("i")
        return (
            f"uint {t}[4];\n{self.initialize(f'{t}[0] = {self.value()};')}\n"
            f"for (uint {i} = 1u; {i} < 3u; ++{i}) "
            f"{self.initialize(f'{t}[{i}] = {t}[{i} - 1u] + {self.number()};')}\n"
            f"{self.use(f'{t}[x % 3u]')}"
        )

    def elsewhere(self) -> str:
        """A helper writes an `out` parameter or a private variable."""
        function, t = self.name("fill"), self.name("t")
        if self.random.random() < 0.5:
            write = self.initialize(f"result = {self.value()};")
            self.helpers.append(f"void {function}(uint x, out uint result) {{\n{write}\n}}")
            return f"uint {t};\n{function}(x, {t});\n{self.use(t)}"
        kept = self.declare("uint", "kept")
        write = self.initialize(f"{kept} = {self.value()};")
        self.helpers.append(f"void {function}(uint x) {{\n{write}\n}}")
        return f"{function}(x);\n{self.use(kept)}"

    # Control flow

    def nested(self) -> str:
        self.depth += 1
        body = self.statements(self.random.choice([1, 1, 2]))
        self.depth -= 1
        return f"{{\n{body}\n}}"

    def branch(self) -> str:
        if self.random.random() < 0.25:
            return (
                f"switch ({self.agreed()} % 3u) {{\ncase 0u: {self.nested()} break;\n"
                f"case 2u: x += 1u; break;\ndefault: {self.nested()}\n}}"
            )
        other = self.random.choice(["", " else x += 3u;", None])
        return f"if ({self.uniform()}) {self.nested()}" + (
            f" else {self.nested()}" if other is None else other
        )

    def loop(self) -> str:
        i = self.name("i")
        count = self.random.choice(["2u", f"{self.agreed()} % 3u", f"{self.agreed()} % 2u + 1u"])
        parts = [self.nested()]
        if self.random.random() < 0.5:
            jump = self.random.choice(["break;", "continue;", self.leave])
            test = f"if ({i} == {self.random.randrange(2)}u && {self.uniform()}) {jump}"
            parts.insert(self.random.randrange(2), test)
        if self.random.random() < 0.3:
            parts.append(f"if ({self.divergent()}) continue;\nx += {i};")
        body = "\n".join(parts)
        if self.random.random() < 0.25:
            return f"uint {i} = 0u;\ndo {{\n{body}\n}} while (++{i} < {count});"
        return f"for (uint {i} = 0u; {i} < {count}; ++{i}) {{\n{body}\n}}"

    def call(self) -> str:
        function, outer = self.name("helper"), self.leave
        self.leave = "return x + 1u;"
        body = self.nested()
        self.leave = outer
        end = self.random.choice(["", f"if ({self.divergent()}) return x * 3u;\n"])
        self.helpers.append(f"uint {function}(uint x) {{\n{body}\n{end}return x;\n}}")
        one = f"x = {function}(x);"
        either = f"if ({self.uniform()}) {one}\nelse x = {function}(x + 1u);"
        return self.random.choice([one, f"{one}\n{one}", either])

    def early_exit(self) -> str:
        return f"if ({self.uniform()}) {{\nown[ID] += x;\n{self.leave}\n}}\n{self.exchange()}"

    def parting(self) -> str:
        """Invocations go different ways around a barrier, but it is not reached meanwhile."""
        i = self.name("i")
        match self.random.randrange(3):
            case 0:
                never = self.site("condition", "src[ID] > 65535u", self.divergent())
                return f"if ({self.divergent()}) {{\nx += 2u;\nif ({never}) {self.nested()}\n}}"
            case 1:
                first = self.site("condition", "0u", "1u")
                test = f"if ({i} == {first}) {self.nested()}"
                return f"for (uint {i} = 0u; {i} <= L % 3u; ++{i}) {{\nx += {i};\n{test}\n}}"
            case _:
                last = self.site("condition", "1u", "0u")
                return (
                    f"for (uint {i} = 0u; {i} < 3u; ++{i}) {{\n"
                    f"if ({i} >= {last} && {self.divergent()}) "
                    f"{self.random.choice(['break;', 'continue;'])}\n"
                    f"if ({i} == 0u) {self.nested()}\nx += {i};\n}}"
                )

    def statements(self, count: int) -> str:
        sharing = [self.exchange, self.exchange, self.mail, self.reduction, self.counter]
        idioms: list[Callable[[], str]] = [*sharing, self.components]
        if self.random.random() < 0.3:
            idioms = [self.local, self.local, self.guarded, self.array, self.elsewhere]
        control = [self.branch, self.loop, self.call, self.early_exit, self.parting, self.broadcast]
        chance = 0.6 - 0.3 * self.depth if self.depth < DEEPEST else 0
        return "\n".join(
            self.random.choice(control if self.random.random() < chance else idioms)()
            for _ in range(count)
        )


def generate(seed: int, size: int) -> Program:
    random = Random(seed)
    x, y = random.choice(SIZES)
    fault = random.choice(FAULTS) if seed % 2 else "none"
    while True:
        writer = _Writer(random, x * y)
        body = writer.statements(size)
        main = f"void main() {{\nuint x = src[ID];\n{body}\ndst[ID] = x;\n}}\n"
        text = "\n".join([*writer.declarations, *writer.helpers, main])
        used = map(int, re.findall(r"@(\d+)@", text))
        candidates = [site for site in used if writer.sites[site][0] == fault]
        if fault == "none" or candidates:
            break
    faulty = random.choice(candidates) if candidates else -1
    text = re.sub(r"@(\d+)@", lambda at: writer.sites[int(at[1])][1 + (int(at[1]) == faulty)], text)
    return Program(HEADER.format(x=x, y=y, n=x * y) + text, random.choice([1, 1, 2]), fault)
