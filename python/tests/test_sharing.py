"""Setting a part of a vector or struct does what it does in Python, or is refused."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shaderdialect as sd

PROGRAM = """
@dataclasses.dataclass
class Pair:
    x: sd.f32
    v: sd.vec2
    w: sd.vec2
ORIGIN = sd.vec2(0)
@sd.function
def same(a): return a
@sd.function
def origin(): return ORIGIN
@sd.function
def wrap(a): return Pair(0, a, a * 2)
@sd.function
def twice(a):
    made = a * 2
    return made, made
@sd.function
def bumped(a):
    a = a.copy()
    a.x += 1
    return a
def body(n: int, out: sd.Buffer[sd.vec2]):
    a, b = sd.vec2(1, 2), sd.vec2(3, 4)
    p, q = Pair(1, a * 5, a * 7), Pair(2, b * 5, b * 7)
    {}
    out[0], out[1], out[2], out[3], out[4], out[5] = a, b, p.v, p.w, q.v, q.w
    out[6], out[7] = sd.vec2(p.x, q.x), ORIGIN
"""


def check(load, lines):
    module = load(PROGRAM.format("\n    ".join(lines)))
    got, expected = np.zeros((2, 8, 2), np.float32)
    sd.compute(workgroup_size=1)(module.body).launch(1, 2, got)
    module.body(2, expected)
    assert_array_equal(got, expected, "\n".join(lines))


@pytest.mark.parametrize(
    "text",
    [
        "p = Pair(0, a, b); a.x = 9",
        "p = Pair(0, w=a, v=a); p.v.x = 9",
        "p.v = a; a.x = 9",
        "p.v = a; p.v.x = 9",
        "q = dataclasses.replace(p, x=2); q.v.x = 9",
        "b = same(a); a.x = 9",
        "b = origin(); b.x = 9",
        "p = wrap(a); p.v.x = 9",
        "a, b = twice(a); a.x = 9",
        "a = out[0]; a.x = 9",
        "for k in range(n): a.x += 1; b = a",
        "if n: b = a|a.x = 9",
    ],
)
def test_refused(load, text):
    with pytest.raises(sd.CompileError, match="shares its value"):
        check(load, text.split("|"))


@pytest.mark.parametrize(
    "text",
    [
        "a.x = 9; b = a",
        "b = a; b = b.copy(); b.x = 9",
        "b = a.yx; b.x = 9; x, y = a; a.y = x",
        "b = bumped(a); b.y = 9; a.y = 8; a = sd.normalize(a * sd.vec2(1, 0)); a.x += 1",
        "p = Pair(0, a, b); p.x = 9; q = dataclasses.replace(q, x=3); q.v.x = 9",
        "for k in range(n): c = a * k; c.x = 9; b = c",
    ],
)
def test_accepted(load, text):
    check(load, [text])


def statement(rng):
    def place():
        return rng.choice(["a", "b", "p.v", "p.w", "q.v", "q.w"])

    def vector():
        forms = "{}|{} + 1|{}.yx|same({})|bumped({})|({} if n else {})|twice({})[0]|origin()"
        return rng.choice(forms.split("|")).format(place(), place())

    first, second = rng.choices("pq", k=2)
    text = rng.choice(
        [
            f"{place()}.x += 1",
            f"{place()}.y += 1",
            f"{first}.x += 1",
            f"{place()} = {vector()}",
            f"{place()}, {place()} = {vector()}, {vector()}",
            f"{place()}, {place()} = twice({place()})",
            f"{first} = {rng.choice([second, f'same({second})', f'wrap({vector()})'])}",
            f"{first} = Pair(0, {vector()}, {vector()})",
            f"{first} = dataclasses.replace({second}, v={vector()})",
        ]
    )
    return rng.choice(["", "", "if n: ", "for k in range(n): "]) + text


def test_random_programs(load):
    rng, agreed = random.Random(1), 0
    for _ in range(60):
        lines = [statement(rng) for _ in range(4)]
        lines.append(f"{rng.choice(['a', 'b', 'p.v', 'q.w'])}.x += 1")
        try:
            check(load, lines)
            agreed += 1
        except sd.CompileError as error:
            assert "shares its value" in error.message
    assert agreed >= 10
