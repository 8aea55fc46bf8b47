"""Writes a GLSL program and, line by line, the Python that means the same.

A line has at most one access that can fail, so the order of failures is defined.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from .contract import ADDRESS, CELLS, INVOCATIONS, WORD, AbortError, Invocation

Step = Callable[[Invocation], object]
Locate = Callable[[Invocation, bool], int | None]
"""Judges an access, given whether it writes."""

PRELUDE = f"""\
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = {INVOCATIONS}) in;
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes {{ uint8_t at[]; }};
layout(buffer_reference, buffer_reference_align = 4) buffer Words {{ uint at[]; }};
layout(buffer_reference, buffer_reference_align = 4) buffer Word {{ uint value; }};
layout(buffer_reference, buffer_reference_align = 16) buffer Quads {{ uvec4 at[]; }};
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node {{
  Node next; Words words; uvec2 pairs[2];
}};
layout(push_constant) uniform Push {{ Words words; Node node; uint number; }} push;
layout(binding = 0) buffer Cells {{ uint64_t cells[]; }};
layout(binding = 1) buffer Block {{ uint head[4]; uint tail[]; }} blocks[];
layout(binding = 2) uniform utexture2D textures[];
// glslang would give a length to an array that has only constant indices.
uint unused(int i) {{ return blocks[i].head[0] + textureSize(textures[i], 0).x; }}
uint fold(uvec4 v) {{ return v.x ^ v.y ^ v.z ^ v.w; }}
uint get(Words p, int i) {{
  return p.at[i];
}}
Node follow(Node p) {{
  return p.next;
}}
void main() {{
  uint id = gl_LocalInvocationIndex, own = {CELLS} * id;
  Words a = Words(cells[own]), b = Words(cells[own + 1]), u = push.words;
  Node m = Node(cells[own + 2]), n = Node(cells[own + 3]), v = push.node;
  uint x = uint(cells[own + 4]), y = uint(cells[own + 5]), z = push.number;""".splitlines()
GET_LINE = PRELUDE.index("  return p.at[i];") + 1
FOLLOW_LINE = PRELUDE.index("  return p.next;") + 1
INPUTS = "abmnxy"
PUSHED = "uvz"
"""These are the same in all invocations, and nothing is stored through them."""


class Value(NamedTuple):
    text: str
    of: Callable[[Invocation], int]


class Access(NamedTuple):
    text: str
    size: int
    locate: Locate


@dataclass
class Program:
    text: str
    body: Step

    def run(self, invocation: Invocation) -> None:
        for cell, name in enumerate(INPUTS):
            invocation.variables[name] = invocation.load(8 * (CELLS * invocation.number + cell), 8)
        invocation.variables.update(zip(PUSHED, invocation.world.push, strict=True))
        invocation.variables["id"] = invocation.number
        with suppress(AbortError):
            self.body(invocation)


def _variable(name: str) -> Value:
    return Value(name, lambda run: run.variables[name])


def _constant(number: int) -> Value:
    return Value(str(number), lambda _: number)


def _signed(word: int) -> int:
    return word - WORD * (word >= WORD // 2)


def _fold(bits: int) -> int:
    return (bits ^ bits >> 32 ^ bits >> 64 ^ bits >> 96) % WORD


def _element(pointer: Value, index: Value, size: int, text: str) -> Access:
    return Access(
        f"{text}.at[{index.text}]",
        size,
        lambda run, writes: run.reach(pointer.of(run), index.of(run) * size, size, size, writes),
    )


def _member(node: Value, name: str, offset: int) -> Access:
    return Access(
        f"{node.text}.{name}", 8, lambda run, writes: run.reach(node.of(run), offset, 8, 8, writes)
    )


def _called(access: Access, text: str, line: int) -> Access:
    """The same access, made at that line of a helper."""

    def locate(run: Invocation, writes: bool) -> int | None:
        run.lines = (line, *run.lines)
        return access.locate(run, writes)

    return Access(text, access.size, locate)


def _load(access: Access) -> Value:
    return Value(access.text, lambda run: run.load(access.locate(run, False), access.size))


class _Generator:
    def __init__(self, seed: int, size: int) -> None:
        self.random = Random(seed)
        self.lines = list(PRELUDE)
        self.budget = size
        self.depth = 1
        self.counters: list[str] = []

    def write(self, text: str) -> None:
        self.lines.append("  " * self.depth + text)

    def line(self, text: str, step: Step) -> Step:
        self.write(text)
        number = len(self.lines)

        def run_line(run: Invocation) -> None:
            run.lines = (number,)
            step(run)

        return run_line

    def assign(self, name: str, value: Value) -> Step:
        return self.line(
            f"{name} = {value.text};", lambda run: run.variables.update({name: value.of(run)})
        )

    def pick(self, names: str) -> Value:
        return _variable(self.random.choice(names))

    def below(self, limit: int) -> Value:
        value = self.pick("xxyyz")
        return Value(f"int({value.text} % {limit}u)", lambda run: value.of(run) % limit)

    def index(self, limit: int) -> Value:
        """Mostly from 0 to below `limit`."""
        chance = self.random.random()
        if self.counters and chance < 0.6:
            inner = _variable(self.random.choice(self.counters))
        elif chance < 0.25:
            inner = _constant(self.random.randrange(limit))
        elif chance < 0.95:
            inner = self.below(limit)
        else:
            return Value("int(y)", lambda run: _signed(run.variables["y"]))
        if inner.text.isdigit() or self.random.random() < 0.7:
            return inner
        scale, shift = self.random.choice([1, 1, 2, -1]), self.random.choice([-2, -1, 0, 1, 3])
        return Value(
            f"({scale} * {inner.text} + {shift})", lambda run: scale * inner.of(run) + shift
        )

    def condition(self) -> Value:
        if self.random.random() < 0.3:
            pointer = self.pick("abmnv")
            return Value(f"uint64_t({pointer.text}) != 0", lambda run: pointer.of(run) != 0)
        number, bit = self.pick("xyz"), self.random.choice([1, 2, 4])
        return Value(f"({number.text} & {bit}u) != 0", lambda run: number.of(run) & bit)

    def moved(self, pointer: Value, type_name: str) -> Value:
        """A new pointer, by integer arithmetic."""
        steps, stride = self.index(4), self.random.choice([1, 2, 4, 4, 4, 8, 8, 16, 32])
        return Value(
            f"{type_name}(uint64_t({pointer.text}) + uint64_t(int64_t({steps.text}) * {stride}))",
            lambda run: (pointer.of(run) + steps.of(run) * stride) % ADDRESS,
        )

    def addressed(self, writes: bool) -> Access:
        words = self.pick("ab" if writes else "aabbu")
        match self.random.choice(["word"] * 5 + ["moved", "step", "byte", "quad", "pair", "call"]):
            case "moved":
                moved = self.moved(words, "Words")
                return _element(moved, self.index(3), 4, moved.text)
            case "step":
                steps = self.index(6)
                return Access(
                    f"(Word({words.text}) + {steps.text}).value",
                    4,
                    lambda run, writes: run.reach(
                        (words.of(run) + 4 * steps.of(run)) % ADDRESS, 0, 4, 4, writes
                    ),
                )
            case "byte":
                return _element(words, self.index(40), 1, f"Bytes({words.text})")
            case "quad":
                return _element(words, self.index(3), 16, f"Quads({words.text})")
            case "pair":
                return self.pair(self.pick("mn" if writes else "mnv"))
            case "call" if not writes:
                index = self.index(8)
                text = f"get({words.text}, {index.text})"
                return _called(_element(words, index, 4, words.text), text, GET_LINE)
        return _element(words, self.index(8), 4, words.text)

    def pair(self, node: Value) -> Access:
        index = self.below(self.random.choice([2, 2, 3]))

        def locate(run: Invocation, writes: bool) -> int | None:
            if not run.is_index(index.of(run), 2):
                return None
            return run.reach(node.of(run), 16 + 8 * index.of(run), 8, 8, writes)

        return Access(f"{node.text}.pairs[{index.text}]", 8, locate)

    def described(self, writes: bool) -> Access:
        """Each invocation has words of its own in a tail, and none writes a head."""
        index = self.index(4)
        is_head = not writes and self.random.random() < 0.4
        word = row = self.below(4)
        if not is_head:
            word = Value(
                f"{row.text} * {INVOCATIONS} + int(id)",
                lambda run: row.of(run) * INVOCATIONS + run.number,
            )
        return Access(
            f"blocks[nonuniformEXT({index.text})].{'head' if is_head else 'tail'}[{word.text}]",
            4,
            lambda run, _: run.reach_block(index.of(run), word.of(run), is_head),
        )

    def access(self, writes: bool) -> Access:
        return self.described(writes) if self.random.random() < 0.25 else self.addressed(writes)

    def mix(self, read: Value) -> Step:
        return self.assign(
            "x",
            Value(
                f"3u * x + {read.text}", lambda run: (3 * run.variables["x"] + read.of(run)) % WORD
            ),
        )

    def read(self) -> Step:
        access = self.access(writes=False)
        form = {1: "uint({})", 4: "{}", 8: "fold(uvec4({}, 0, 0))", 16: "fold({})"}[access.size]
        read = Value(form.format(access.text), lambda run: _fold(_load(access).of(run)))
        return self.assign("y", read) if self.random.random() < 0.25 else self.mix(read)

    def fetch(self) -> Step:
        index = self.index(4)
        text = f"texelFetch(textures[nonuniformEXT({index.text})], ivec2(0), 0).x"
        return self.mix(Value(text, lambda run: run.fetch(index.of(run))))

    def store(self) -> Step:
        access = self.access(writes=True)
        if access.size == 4 and self.random.random() < 0.25:

            def add(run: Invocation) -> int:
                at = access.locate(run, True)
                old = run.load(at, 4)
                run.store(at, 4, old + 5)
                return old

            return self.mix(Value(f"atomicAdd({access.text}, 5u)", add))
        value = {1: "uint8_t(x)", 4: "x", 8: "uvec2(x)", 16: "uvec4(x)"}[access.size]
        repeat = sum(WORD**part for part in range(4))
        return self.line(
            f"{access.text} = {value};",
            lambda run: run.store(
                access.locate(run, True), access.size, run.variables["x"] * repeat
            ),
        )

    def link(self) -> Step:
        node, target = self.pick("mn"), self.pick("abmn")
        access = _member(node, "words", 8) if target.text in "ab" else _member(node, "next", 0)
        return self.line(
            f"{access.text} = {target.text};",
            lambda run: run.store(access.locate(run, True), 8, target.of(run)),
        )

    def chase(self, name: str, node: Value) -> Step:
        access = _member(node, "next", 0) if name in "mnv" else _member(node, "words", 8)
        if name in "mnv" and self.random.random() < 0.2:
            access = _called(access, f"follow({node.text})", FOLLOW_LINE)
        return self.assign(name, _load(access))

    def repoint(self) -> Step:
        name = self.random.choice("aabbmnuv")
        type_name = "Words" if name in "abu" else "Node"
        source = self.pick("uv" if name in PUSHED else "abmn")
        match self.random.choice(["chase", "chase", "move", "select", "cast"]):
            case "chase":
                return self.chase(name, self.pick("v" if name in PUSHED else "mn"))
            case "move":
                return self.assign(name, self.moved(source, type_name))
            case "select":
                holds, old = self.condition(), _variable(name)
                text = f"{holds.text} ? {type_name}({source.text}) : {name}"
                return self.assign(
                    name, Value(text, lambda run: (source if holds.of(run) else old).of(run))
                )
        return self.assign(name, Value(f"{type_name}(uvec2({source.text}))", source.of))

    def keep(self, name: str, cell: int) -> Step:
        return self.line(
            f"cells[own + {cell}] = uint64_t({name});",
            lambda run: run.store(8 * (CELLS * run.number + cell), 8, run.variables[name]),
        )

    def nested(self, opening: str, *last: Callable[[], Step]) -> Step:
        self.write(opening + " {")
        self.depth += 1
        body = self.block(self.random.randint(1, 3), *last)
        self.depth -= 1
        self.write("}")
        return body

    def branch(self) -> Step:
        holds = self.condition()
        body = self.nested(f"if ({holds.text})")
        return lambda run: holds.of(run) and body(run)

    def loop(self) -> Step:
        """Counts, walks a list to its end, or steps a pointer up to another."""
        counter = f"i{len(self.lines)}"
        count = self.random.choice([self.below(9), _constant(self.random.randint(2, 5))])
        holds, last = Value("true", lambda _: 1), []
        match self.random.choice(["count", "count", "walk", "step"]):
            case "walk":
                node = self.pick("mnv")
                holds = Value(f"uint64_t({node.text}) != 0", node.of)
                last.append(lambda: self.chase(node.text, node))
            case "step":
                holds = Value(
                    "uint64_t(a) < uint64_t(b)", lambda run: run.variables["a"] < run.variables["b"]
                )
                after = Value("Words(Word(a) + 1)", lambda run: (run.variables["a"] + 4) % ADDRESS)
                last.append(lambda: self.assign("a", after))
        test = f"{counter} < end" + f" && {holds.text}" * bool(last)
        self.counters.append(counter)
        body = self.nested(
            f"for (int {counter} = 0, end = {count.text}; {test}; ++{counter})", *last
        )
        self.counters.pop()

        def run_loop(run: Invocation) -> None:
            for number in range(count.of(run)):
                run.variables[counter] = number
                if not holds.of(run):
                    return
                body(run)

        return run_loop

    def statement(self) -> Step:
        self.budget -= 1
        choices: dict[Callable[[], Step], float] = {
            self.read: 6,
            self.store: 4,
            self.repoint: 3,
            self.link: 0.7,
            self.fetch: 0.7,
            lambda: self.keep("x", 6): 1,
        }
        if self.depth < 3 and self.budget > 0:
            choices |= {self.loop: 3, self.branch: 1.5}
        return self.random.choices(list(choices), list(choices.values()))[0]()

    def block(self, length: int, *last: Callable[[], Step]) -> Step:
        steps = [self.statement()]
        while len(steps) < length and self.budget > 0:
            steps.append(self.statement())
        steps += [make() for make in last]
        return lambda run: [step(run) for step in steps]


def generate(seed: int, size: int) -> Program:
    """A program of about `size` statements."""
    generator = _Generator(seed, size)
    body = generator.block(
        size,
        lambda: generator.keep("x", 6),
        lambda: generator.keep(generator.random.choice("abmnuvy"), 7),
    )
    return Program("\n".join([*generator.lines, "}", ""]), body)
