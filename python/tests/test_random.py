"""Seeded random kernels, against the same source run by CPython over NumPy scalars.

SHADER_PYTHON_SEEDS=500 runs more of them.
"""

import os
import random

import numpy as np
import pytest

import shaderdialect as sd

INVOCATIONS = 24
VARIABLES = {"i32": ["a", "b"], "u32": ["u", "w"], "f32": ["f"]}
UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum}
BITWISE = {"prod": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
STAGES = 3


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters, self.helpers = [], []
        #: For each stage, its subgroup operation, and what that does to the active lanes' values.
        self.stages = []

    def expression(self, type, depth=2):
        choose, smaller = self.random.choice, lambda t=type: self.expression(t, depth - 1)
        if depth <= 0:
            return choose([*VARIABLES[type] * 3, f"sd.{type}({self.random.randrange(1, 40)})"])
        plain = choose([*self.counters, "3", "7", "-2" if type != "u32" else "2"])

        def counter():
            return f"{smaller('i32')}, {smaller('u32')}, {plain}"

        def cell():
            return f"(i, {smaller('u32')} % {choose('22223')})"

        forms = [
            lambda: f"({smaller()} {choose('+-')} {smaller()})",
            lambda: f"({smaller()} {choose('+-*')} {plain})",
            lambda: f"({smaller()} if {self.condition(depth - 1)} else {smaller()})",
            lambda: f"{choose(['min', 'max'])}({smaller()}, {smaller()})",
            lambda: f"{choose(['-', 'abs'])}({smaller()})",
            lambda: f"({smaller()} {choose(['and', 'or'])} {smaller()})",
        ]
        if type == "f32":
            forms += [
                lambda: f"({smaller()} {choose(['//', '%'])} {choose(['1.5', '-4', '0.75'])})",
                lambda: f"sd.f32({smaller('i32')} % 100 * {smaller()} % 64)",
                lambda: f"({smaller('u32')} & 0x3F0000 | 0x41000000).view(sd.f32)",
                lambda: f"sd.random_{choose(['uniform', 'normal'])}({counter()})",
                lambda: f"sd.atomic_{choose(['min', 'max'])}(cells, {cell()}, {smaller()})",
            ]
        else:
            forms += [
                lambda: f"({smaller()} {choose(['*', '&', '|', '^', '<<', '>>'])} {smaller()})",
                lambda: f"({smaller()} {choose(['//', '%'])} ({smaller()} | {choose('01111')}))",
                lambda: f"sd.{type}({smaller('i32')} {choose('+-')} {smaller('u32')})",
                lambda: f"sd.{type}(table[{smaller()} % {choose('88889')}])",
                lambda: f"sd.{type}(image[{cell()}])",
                lambda: f"sd.{type}({smaller(choose(['i32', 'u32']))}.bit_count())",
                lambda: f"sd.{type}(int({smaller()} >> 1).bit_length())",
                lambda: f"({smaller('f32')} or sd.f32(1)).view(sd.{type})",
                lambda: f"sd.random_bits({counter()}).view(sd.{type})",
                lambda: f"sd.{type}(sd.random_integer({counter()}, low=-9, high={smaller('i32')}))",
            ]
        if self.helpers and type == "i32":
            forms += [lambda: f"{choose(self.helpers)}(memory, {smaller()}, b, u, w, f)"] * 2
        return choose(forms)()

    def condition(self, depth=1):
        choose = self.random.choice
        if depth > 0 and self.random.random() < 0.4:
            joint = choose(["and", "or", "and not"])
            return f"({self.condition(depth - 1)} {joint} {self.condition(depth - 1)})"
        text = self.expression(choose(list(VARIABLES)), depth)
        for _ in range(choose([1, 1, 2])):
            other = choose([self.expression(choose(list(VARIABLES)), 0), "-3", *self.counters])
            text += f" {choose(['<', '<=', '>', '>=', '!=', '=='])} {other}"
        return f"({text})"

    def block(self, depth, in_loop):
        count = self.random.randint(1, 3) + (depth == 2)
        return ["    " + line for _ in range(count) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        choose = self.random.choice
        kinds = ["assign"] * 4 + ["store", "leave"] + ["if", "if", "for", "while"] * depth
        kind, type = choose(kinds), choose(list(VARIABLES))
        if kind == "assign":
            return [f"{choose(VARIABLES[type])} {choose(['=', '+='])} {self.expression(type)}"]
        if kind == "store":
            target = choose([f"table[{choose(range(8))}]", f"image[i, {choose('01')}]"])
            return [f"{target} {choose(['=', '^='])} {self.expression('i32', 1)}"]
        if kind == "leave":
            ways = [
                "return a ^ b",
                "assert a % 4, f'a is {a}'",
                *["break", "continue"] * 2 * in_loop,
            ]
            return [f"if {self.condition(0)}:", "    " + choose(ways)]
        counter = f"k{len(self.counters)}"
        if kind == "if":
            lines = [f"if {self.condition()}:", *self.block(depth - 1, in_loop)]
        else:
            span = choose(["3", "u % 4", "b % 3, 7, 2", "4, a % 3, -1"])
            lines = [f"for {counter} in range({span}):"]
            if kind == "while":
                test = f"{counter} < 3 and {self.condition(0)}"
                lines = [f"{counter} = 0", f"while {test}:", f"    {counter} += 1"]
            self.counters.append(counter)
            lines += self.block(depth - 1, True)
            self.counters.pop()
        return lines + (["else:", *self.block(depth - 1, in_loop)] if choose([0, 0, 1]) else [])

    def stage(self):
        """A function with one subgroup operation, which nothing aborts before."""
        choose, type = self.random.choice, self.random.choice(list(VARIABLES))
        name = choose([*UFUNCS, *BITWISE] if type != "f32" else [*UFUNCS])
        ufunc, mask = (UFUNCS | BITWISE)[name], choose([1, 2, 3])
        limit = self.expression(type, 0)
        condition = f"{self.expression('i32', 0)} % 3"

        def scan(values, lane):
            return ufunc.reduce(
                [x for k, x in values.items() if k <= lane], dtype=values[lane].dtype
            )

        def before(values, lane):
            return 0 * values[lane] + sum(x for k, x in values.items() if k < lane)

        operation, call, meaning = choose(
            [
                (name, "{}({})", lambda values, lane: scan(values, max(values))),
                (f"inclusive_{name}", "{}({})", scan),
                ("exclusive_sum", "{}({})", before),
                ("broadcast_first", "{}({})", lambda values, lane: values[min(values)]),
                ("shuffle_xor", f"{{}}({{}}, {mask})", lambda values, lane: values[lane ^ mask]),
                ("shuffle_up", "{}({}, 1)", lambda values, lane: values[max(lane - 1, 0)]),
                ("any", f"{{}}({{}} > {limit})", lambda values, lane: any(values.values())),
                ("all", f"{{}}({{}} != {limit})", lambda values, lane: all(values.values())),
                (
                    "ballot",
                    f"{{}}({{}} < {limit}).x",
                    lambda values, lane: sd.uvec4(sum(int(x) << k for k, x in values.items())),
                ),
            ]
        )
        self.stages.append((f"subgroup_{operation}", meaning))
        result = call.format(f"sd.subgroup_{operation}", self.expression(type, 0))
        return [
            "@sd.function",
            f"def stage{len(self.stages) - 1}(a, b, u, w, f):",
            f"    if {True if 'shuffle' in operation else condition}:",
            f"        {choose(VARIABLES[type])} = sd.{type}({result})",
            "    return a, b, u, w, f",
        ]

    def program(self):
        lines = [line for _ in range(STAGES) for line in self.stage()]
        for name, depth in (("helper", 1), ("body", 2)):
            lines += [
                "@sd.function",
                f"def {name}(memory, a: sd.i32, b: sd.i32, u: sd.u32, w: sd.u32, f: sd.f32) -> sd.i32:",
                "    i, table, cells, image = memory",
                *self.block(depth, False),
                "    return a + b * 3 + sd.i32(u ^ w) + sd.i32(f % 1024 * 4)",
            ]
            self.helpers.append(name)
        return "\n".join(lines) + MAIN


MAIN = """
@sd.function
def start(row):
    return row[0], row[1], sd.u32(row[2]), sd.u32(row[3]), sd.f32(row[4] % 64) * 0.25

@sd.function
def step(memory, variables, given, out):
    i, table = memory[0], memory[1]
    for k in range(8):
        table[k] = given[i, k]
    a, b, u, w, f = variables
    out[i, 8] = body(memory, a, b, u, w, f)
    for k in range(8):
        out[i, k] = table[k]

@sd.compute(workgroup_size=8)
def kernel(
    given: sd.Buffer[sd.i32, 2], out: sd.Buffer[sd.i32, 2], cells: sd.Buffer[sd.f32, 2],
    image: sd.Image2D[sd.i32], places: sd.Buffer[sd.uvec3],
):
    i, table = sd.global_id().x, sd.local_array(sd.i32, 8)
    places[i] = sd.uvec3(sd.workgroup_id().x, sd.subgroup_id(), sd.subgroup_lane())
    for k in range(8):
        table[k] = given[i, k]
    a, b, u, w, f = start(table)
    a, b, u, w, f = stage0(a, b, u, w, f)
    a, b, u, w, f = stage1(a, b, u, w, f)
    step((i, table, cells, image), stage2(a, b, u, w, f), given, out)
"""


def run_stage(monkeypatch, stage, operation, meaning, variables, places):
    """Runs each invocation twice: to learn its operand, and then with its subgroup's result."""
    operands, results = {}, []

    def note(value, *_):
        operands.setdefault((group, subgroup), {})[lane] = value
        return sd.uvec4(0) if operation == "subgroup_ballot" else value

    monkeypatch.setattr(sd, operation, note)
    for own, (group, subgroup, lane) in zip(variables, places, strict=True):  # noqa: B007
        stage(*own)
    monkeypatch.setattr(sd, operation, lambda *_: meaning(operands[group, subgroup], lane))
    for own, (group, subgroup, lane) in zip(variables, places, strict=True):  # noqa: B007
        results.append(stage(*own))
    return results


def atomic(ufunc):
    def update(array, index, value):
        old = array[index]
        array[index] = ufunc(old, value)
        return old

    return update


@pytest.mark.filterwarnings("ignore:.* is promoted to f64")
@pytest.mark.parametrize("seed", range(int(os.environ.get("SHADER_PYTHON_SEEDS", 25))))
def test_random_kernel(load, monkeypatch, seed):
    generator = Generator(seed)
    source = generator.program()
    module = load(source)
    numbers = np.random.default_rng(seed)
    given = numbers.integers(-(2**31), 2**31, (INVOCATIONS, 8), np.int32)
    given >>= numbers.choice(np.array([0, 24, 28], np.int32), given.shape)
    got, expected = np.zeros((2, INVOCATIONS, 9), np.int32)
    cells, expected_cells = np.float32([given[:, 5:7] % 16 - 8] * 2)
    image, texels = sd.DeviceImage(given[:, 6:]), given[:, 6:].copy()
    places = np.zeros((INVOCATIONS, 3), np.uint32)

    failures = aborts = 0
    try:
        module.kernel.launch(INVOCATIONS, given, got, cells, image, places)
    except sd.ShaderAbort as error:
        aborts = error.report.abort_count

    monkeypatch.setattr(sd, "atomic_min", atomic(np.minimum))
    monkeypatch.setattr(sd, "atomic_max", atomic(np.maximum))
    with np.errstate(all="ignore", divide="raise"):
        variables = [module.start(row) for row in given]
        for k, stage in enumerate(generator.stages):
            function = getattr(module, f"stage{k}")
            variables = run_stage(monkeypatch, function, *stage, variables, places.tolist())
        for i, own in enumerate(variables):
            try:
                memory = i, np.zeros(8, np.int32), expected_cells, texels
                module.step(memory, own, given, expected)
            except (AssertionError, IndexError, FloatingPointError, ValueError):
                failures += 1
    np.testing.assert_array_equal(got, expected, source)
    np.testing.assert_array_equal(cells, expected_cells, source)
    np.testing.assert_array_equal(image, texels, source)
    assert aborts == failures, source
