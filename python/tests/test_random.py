"""Seeded random kernels, against the same source run by CPython over NumPy scalars.

SHADER_PYTHON_SEEDS=500 runs more of them.
"""

import os
import random

import numpy as np
import pytest

INVOCATIONS = 24
VARIABLES = {"i32": ["a", "b"], "u32": ["u", "w"], "f32": ["f"]}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters, self.helpers = [], []

    def expression(self, type, depth=2):
        choose, smaller = self.random.choice, lambda t=type: self.expression(t, depth - 1)
        if depth <= 0:
            return choose([*VARIABLES[type] * 3, f"sd.{type}({self.random.randrange(1, 40)})"])
        plain = choose([*self.counters, "3", "7", "-2" if type != "u32" else "2"])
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
            ]
        else:
            forms += [
                lambda: f"({smaller()} {choose(['*', '&', '|', '^', '<<', '>>'])} {smaller()})",
                lambda: f"({smaller()} {choose(['//', '%'])} ({smaller()} | {choose('01111')}))",
                lambda: f"sd.{type}({smaller('i32')} {choose('+-')} {smaller('u32')})",
                lambda: f"sd.{type}(table[{smaller()} % {choose('88889')}])",
            ]
        if self.helpers and type == "i32":
            forms += [lambda: f"{choose(self.helpers)}(table, {smaller()}, b, u, w, f)"] * 2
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
            return [f"table[{choose(range(8))}] {choose(['=', '^='])} {self.expression('i32', 1)}"]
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

    def program(self):
        lines = []
        for name, depth in (("helper", 1), ("body", 2)):
            lines += [
                "@sd.function",
                f"def {name}(table, a: sd.i32, b: sd.i32, u: sd.u32, w: sd.u32, f: sd.f32) -> sd.i32:",
                *self.block(depth, False),
                "    return a + b * 3 + sd.i32(u ^ w) + sd.i32(f % 1024 * 4)",
            ]
            self.helpers.append(name)
        return "\n".join(lines) + MAIN


MAIN = """
@sd.function
def step(i, table, given, out):
    for k in range(8):
        table[k] = given[i, k]
    a, b, u, w = table[0], table[1], sd.u32(table[2]), sd.u32(table[3])
    out[i, 8] = body(table, a, b, u, w, sd.f32(table[4] % 64) * 0.25)
    for k in range(8):
        out[i, k] = table[k]

@sd.compute(workgroup_size=8)
def kernel(given: sd.Buffer[sd.i32, 2], out: sd.Buffer[sd.i32, 2]):
    step(sd.global_id().x, sd.local_array(sd.i32, 8), given, out)
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHADER_PYTHON_SEEDS", 25))))
def test_random_kernel(load, seed):
    source = Generator(seed).program()
    module = load(source)
    numbers = np.random.default_rng(seed)
    given = numbers.integers(-(2**31), 2**31, (INVOCATIONS, 8), np.int32)
    given >>= numbers.choice(np.array([0, 24, 28], np.int32), given.shape)
    got, expected = np.zeros((2, INVOCATIONS, 9), np.int32)

    failures = aborts = 0
    with np.errstate(all="ignore", divide="raise"):
        for i in range(INVOCATIONS):
            try:
                module.step(i, np.zeros(8, np.int32), given, expected)
            except (AssertionError, IndexError, FloatingPointError):
                failures += 1
    try:
        module.kernel.launch(INVOCATIONS, given, got)
    except module.sd.ShaderAbort as error:
        aborts = error.report.abort_count
    np.testing.assert_array_equal(got, expected, source)
    assert aborts == failures, source
