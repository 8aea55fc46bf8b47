# Random specifiers print what the C library's snprintf does, in a report and under the validation
# layer, which must not warn of them. Arguments are the first seed and the number of seeds.
# RUN: rm -rf %t && mkdir %t && cd %t && %debug-printf-warning %python %s 0 4

import ctypes
import math
import random
import re
import struct
import sys

from support.hosts import glsl, tool

ROWS = 24
# The GLSL that reads each type from two words, and the struct module's letter for it.
TYPES = {
    "int(w.x)": "i",
    "w.x": "I",
    "int64_t(pack64(w))": "q",
    "pack64(w)": "Q",
    "uintBitsToFloat(w.x)": "f",
    "packDouble2x32(w)": "d",
}
C_TYPES = {"i": ctypes.c_int, "I": ctypes.c_uint, "q": ctypes.c_int64, "Q": ctypes.c_uint64}
EDGES = [0, 0.5, 1.5, 2.5, 0.125, 9.9999996, 99.95, 1e-40, 1e7, 16777217.5, 0.1, math.inf]


def snprintf(text, letter, value):
    result = ctypes.create_string_buffer(512)
    argument = C_TYPES.get(letter, ctypes.c_double)(value)
    ctypes.CDLL(None).snprintf(result, len(result), text.encode(), argument)
    return result.value.decode()


def draw_format(rng, letter):
    """Stays with what docs/prints.md promises under the layer."""
    conversion = rng.choice({"i": "di", "q": "d", "f": "fFeEgGa", "d": "ffeE"}.get(letter, "uoxX"))
    flags = "".join(flag for flag in "-+ #0" if rng.random() < 0.2)
    width = rng.choice(["", "", "3", "6", "13"])
    precision = rng.choice(["", "", ".0", ".1", ".4", ".9"])
    # Each last digit multiplies the forms that a width takes.
    after = "" if width or conversion in "eE" else rng.choice(["", "%%", "l"])
    if conversion in "gGa":
        flags, after = "0" * ("0" in flags), ""
    return f"[%{flags}{width}{precision}{'l' * (letter in 'qQ')}{conversion}{after}]"


def draw_value(rng, letter, text):
    if letter in "fd":
        is_fixed = "f" in text.lower()
        top = {"f": 8, "d": 17}[letter] if is_fixed else {"f": 38, "d": 308}[letter]
        value = rng.choice([rng.choice(EDGES), 10 ** rng.uniform(-top - 10, top)])
        value = rng.choice([value, value, round(rng.uniform(0, 200), 2)]) * rng.choice([1, -1])
        return struct.unpack(letter, struct.pack(letter, value))[0]
    bits = 8 * struct.calcsize(letter)
    pattern = rng.getrandbits(rng.choice([0, 3, 4, 7, 10, 20, bits])) * rng.choice([1, 1, -1])
    return C_TYPES[letter](rng.choice([pattern] * 9 + [1 << bits - 1])).value


def check(seed, strategy, reads):
    rng = random.Random(seed)
    formats = [draw_format(rng, TYPES[read]) for read in reads]
    body = "".join(
        f"w = words[row * {len(reads)} + {column}];\n"
        f'debugPrintfEXT("@%u.{column} {text}", row, {read});\n'
        for column, (text, read) in enumerate(zip(formats, reads, strict=True))
    )
    binary = glsl(
        "formats.comp",
        "#extension GL_EXT_debug_printf : require\n"
        "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        f"layout(local_size_x = {ROWS}) in;\n"
        "layout(binding = 0) readonly buffer Data { uvec2 words[]; };\n"
        f"void main() {{\nuint row = gl_LocalInvocationIndex;\nuvec2 w;\n{body}}}\n",
    )
    words, expected = [], {}
    for row in range(ROWS):
        for column, (text, read) in enumerate(zip(formats, reads, strict=True)):
            letter = TYPES[read]
            value = draw_value(rng, letter, text)
            words += struct.unpack("2I", struct.pack(letter, value).ljust(8, b"\0"))
            expected[f"{row}.{column}"] = snprintf(text, letter, value), text, value
    data = "Data=" + ",".join(map(str, words))
    output = tool("shader-run", binary, "-Werror", f"--abort={strategy}", "--buffer", data)
    assert "DEBUG-PRINTF-FORMATTING" not in output, output
    printed = dict(re.findall(r"@([\d.]+) (\[.*)", output))
    for key, (wanted, text, value) in expected.items():
        got = printed[key]
        if strategy == "printf" and math.isinf(value):
            # Only the layer's own flags apply to an infinity.
            got, wanted = (re.sub("[ +\u200b]", "", each) for each in (got, wanted))
        assert got == wanted, f"seed {seed}, {strategy}: {text} of {value!r}: {got} != {wanted}"


first, count = map(int, sys.argv[1:])
check(first, "report", [*TYPES] * 3 * min(count, 4))
for each in range(first, first + count):
    # A module has spare prints for only a few formats.
    check(each, "printf", [[*TYPES][each % 4], [*TYPES][4 + each % 2]])
