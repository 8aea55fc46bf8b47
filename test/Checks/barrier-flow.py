"""Random control flow around barriers, in the interpreter, which sees any divergent one.

With `--check=barrier` a program is reported exactly if glslang's binary has a divergent barrier,
otherwise keeps its results, and never runs one itself: not after aborts, nor in borrowed memory.
Without the check, a program that has no divergent barrier does the same, whether it aborts or not.
"""

# RUN: %python %s 0 60

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from support import tools
from support.correct.glslang import compile_glsl
from support.interpreter import Interpreter, ViolationError
from support.spirv import Module

HEADER = """#version 450
layout(local_size_x = 3) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
#define L gl_LocalInvocationIndex
shared uint own[3];
"""
SETTINGS = {
    "plain": ["--bounds=off"],
    "checked": [],
    "spirv-opt": [],
    "unoptimized": ["-O0"],
    "full": ["-O0", "--workgroup-memory-limit=12"],
}


def write(random):
    helpers, names = [], iter(range(1000))

    def number(counters):
        k = random.randrange(50)
        proven = [f"src[{k}]", *(f"({i} + {k}u)" for i in counters)]
        unproven = [f"src[L / 3u + {k}u]", *(f"({i} + L / 3u)" for i in counters)]
        return random.choice([*proven, *proven, *unproven, *unproven, "x", f"(L + {k}u)"])

    def statement(depth, counters, jumps):
        test = f"{number(counters)} % {random.choice('235')}u == 0u"
        i = f"i{next(names)}"
        inner = ([*counters, i], [jumps[0], "break;", "continue;"])
        match random.randrange(12 if depth < 3 else 6):
            case 0 | 1:
                return f"x = x * 3u + src[x % 7u]; dst[L] += x; own[L] = x; // {i}"
            case 2 | 3:
                return "barrier();"
            case 4:
                return f"if ({test}) {{ x += 5u; {random.choice(jumps)} }}"
            case 5 if helpers:
                return f"x += helper{random.randrange(len(helpers))}(x + {number(counters)});"
            case 5 | 6:
                return f"if ({test}) {block(depth, counters, jumps)}"
            case 7:
                one, other = (block(depth, counters, jumps) for _ in range(2))
                return f"if ({test}) {one} else {other}"
            case 8:
                one, other = (block(depth, counters, jumps) for _ in range(2))
                arms = f"case 0u: {one} break;\ncase 1u: x++; break;\ndefault: {other}"
                return f"switch ({number(counters)} % 3u) {{\n{arms}\n}}"
            case 9:
                end = f"{number(counters)} % 3u"
                return f"uint {i} = 0u;\ndo {block(depth, *inner)} while (++{i} < {end});"
            case _:
                end = f"{number(counters)} % 3u"
                return f"for (uint {i} = 0u; {i} < {end}; ++{i}) {block(depth, *inner)}"

    def block(depth, counters, jumps):
        count = random.randint(1, 3) + (depth < 0)
        return (
            "{\n" + "\n".join(statement(depth + 1, counters, jumps) for _ in range(count)) + "\n}"
        )

    for _ in range(random.randrange(3)):
        body = block(1, [], ["return x + 2u;"])
        helpers.append(f"uint helper{len(helpers)}(uint x) {{\n{body}\nreturn x;\n}}\n")
    main = f"void main() {{\nuint x = L;\n{block(-1, [], ['return;'])}\ndst[L + 3u] = x;\n}}\n"
    return HEADER + "".join(helpers) + main


def with_abort(source, random):
    """Some invocations index past the end of `src`, at one place."""
    places = list(re.finditer(r"src\[x % 7u\]", source))
    if not places:
        return source
    start, end = random.choice(places).span()
    return f"{source[:start]}src[x % {random.choice('1235')}u == 0u ? 999u : 0u]{source[end:]}"


def run(binary, seed):
    return tools.interpret(Interpreter(Module(binary), copies_undefined=True), 1, seed)


def is_correct_without_abort(source, path, seed):
    path.write_bytes(compile_glsl(source.replace("999u", "0u"), 2))
    try:
        run(path, seed)
    except ViolationError:
        return False
    return True


def check(seed, source, path, setting):
    """Returns what kind of program it was."""
    try:
        expected = run(path, seed).dst
        kind = "correct"
    except ViolationError as error:
        kind = "divergent" if str(error).startswith("divergent barrier") else "aborting"
        assert kind == "divergent" or str(error).startswith("out of bounds"), error
    ours = run(path.parent / setting / path.name, seed)
    assert (ours.word0 == 0) == (kind == "correct"), f"{kind}, with {ours.word0} failures"
    assert kind != "correct" or ours.dst == expected
    if is_correct_without_abort(source, path.with_suffix(".mended"), seed):
        unchecked = run(path.parent / "unchecked" / path.name, seed)
        assert (unchecked.dst, unchecked.word0) == (ours.dst, ours.word0), "without the check"
    return kind


first, count = map(int, sys.argv[1:])
kinds = Counter()
with tempfile.TemporaryDirectory() as folder:
    for offset, (setting, flags) in enumerate(SETTINGS.items()):
        sources = {}
        for seed in range(first + offset, first + count, len(SETTINGS)):
            random = Random(seed)
            sources[seed] = write(random)
            if setting != "plain" and random.random() < 0.5:
                sources[seed] = with_abort(sources[seed], random)
        paths = {seed: Path(folder, f"{seed}.spv") for seed in sources}
        for seed, path in paths.items():
            path.write_bytes(compile_glsl(sources[seed], 2))
            if setting == "spirv-opt":
                tools.optimize(path).replace(path)
        flags = [*flags, "--abort=report", tools.REPORT_BINDING]
        failures = tools.compile_all([*paths.values()], Path(folder, "unchecked"), flags)
        flags.append("--check=barrier")
        failures |= tools.compile_all([*paths.values()], Path(folder, setting), flags)
        for seed, path in paths.items():
            try:
                assert path not in failures, failures[path]
                kinds[check(seed, sources[seed], path, setting)] += 1
            except (AssertionError, ViolationError):
                print(f"seed {seed}, {setting}:\n{sources[seed]}")
                raise
print(kinds)
assert len(kinds) == 3, kinds
