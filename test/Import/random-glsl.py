"""Seeded GLSL with every kind of jump, and subgroup ops between them, keeps its results.

The expected values come from the driver running the binary that we were given.
"""

# RUN: rm -rf %t && %python %s %t 0 10

import os
import random
import sys
from pathlib import Path

from support import frontends, tools

HEADER = """#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
#define id gl_LocalInvocationIndex
"""


def generate(seed):
    choose = random.Random(seed)

    def value():
        return f"((src[(id * 5 + {choose.randrange(200)}) & 255] ^ {choose.choice('ab0')}) >> 2)"

    def condition():
        test = f"{value()} % {choose.randrange(2, 5)} == 0"
        return (
            test if choose.random() < 0.8 else f"{test} {choose.choice(['&&', '||'])} ++b % 3 == 0"
        )

    def block(depth, jumps, calls):
        text = "".join(statement(depth, jumps, calls) for _ in range(choose.randrange(1, 3)))
        return text + (choose.choice(jumps) if depth < 3 and choose.random() < 0.3 else "")

    def statement(depth, jumps, calls):
        def inner(*more):
            return block(depth - 1, [*jumps, *more], calls)

        counter = f"i{choose.randrange(10**6)}"
        match choose.randrange(10 if depth else 4):
            case 0:
                return f"a = a * 3 + {value()}; b += {choose.choice(calls)};\n"
            case 1:
                return "{ uint t = a; a = b; b = t + 1; }\n"
            case 2 | 3:
                slot = f"dst[id + {8 * choose.randrange(1, 32)}]"
                return f"{slot} = {slot} * 7 + subgroupAdd(1u << id);\n"
            case 4 | 5:
                return f"if ({condition()}) {{ {inner()} }}\n"
            case 6:
                return f"if ({condition()}) {{ {inner()} }} else {{ {inner()} }}\n"
            case 7:
                body = inner("break;", "continue;")
                return f"for (uint {counter} = id % 2; {counter} < 3; ++{counter}) {{ {body} }}\n"
            case 8:
                body = inner("break;", "continue;")
                return f"uint {counter} = id % 3; do {{ {body} }} while (++{counter} < 3);\n"
        labels = [*(f"case {key}:" for key in range(4)), "default:"]
        cases = [
            f"{label} {inner('break;')} {choose.choice(['break;', ''])}" if has_body else label
            for label in choose.sample(labels, choose.randrange(1, 5))
            for has_body in [choose.random() < 0.7]
        ]
        return f"switch ({value()} % 5) {{ {' '.join(cases)} break; }}\n"

    def function(name, calls):
        body = "".join(statement(3, ["return a ^ b;"], calls) for _ in range(3))
        return f"uint {name}(uint a, uint b) {{\n{body}return a + b;\n}}\n"

    functions = function("f", ["1"]) + function("g", ["f(b, a)", "2"])
    return HEADER + functions + "void main() { dst[id] = g(id, 1); }\n"


os.environ.setdefault("GALLIVM_PERF", "nopt")
folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
folder.mkdir()
binaries = []
for seed in range(first, first + count):
    source = folder / f"seed{seed}.comp"
    source.write_text(generate(seed))
    [binary] = frontends.build(source, folder)
    binaries.append(tools.optimize(binary) if seed % 2 else binary)

wrong = []
expected = tools.run_all([(binary, 1) for binary in binaries], printf=False)
for flag in ("--bounds=off", "--abort=report"):
    outputs = folder / flag.strip("-")
    errors = tools.compile_all(binaries, outputs, [flag])
    assert not errors, "\n".join(map(str, errors.values()))
    runs = tools.run_all([(outputs / binary.name, 1) for binary in binaries], printf=False)
    for binary, wanted, run in zip(binaries, expected, runs, strict=True):
        assert isinstance(run, tools.Run), (binary, str(run))
        if run.dst != wanted.dst:
            what = "subgroup results" if run.dst[:8] == wanted.dst[:8] else "values"
            wrong.append(f"{outputs / binary.name} has other {what}")
assert not wrong, "\n".join(wrong)
