# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Decodes tables and dumps that are written here, from docs/report-format.md alone."""

import json
import random
import struct
import subprocess
from pathlib import Path

import numpy as np

from support.hosts import refused, tool

COMPUTE, FRAGMENT = 5, 4

# `leaf` (0) is called twice by `middle` (1), which is called once by `main` (2).
TABLE = """m 0 2 1
t leaf
t middle
t main
t s%C3%A9.src
t cannot divide {:u} by {}
t {{100%25}} "%FF%01" {} {:x} {} {} {} {:d}
t {}
f 4 1
c 1 1 3 5 2
c 1 1 3 6 2
f 0 0
c 2 2 3 9 1
f 0 0
a 0 4 i32,i8 0 3 2 10
p 2 5 i64,i64,f32x3,f64,b1,b1 2 3 8 1
p 2 6 f16x8192 2 3 8 1
"""


def hashed(text):
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value


def write_sites(text, name="t.sites"):
    header = f"ShaderDialect site tables\nShaderDialect.sites 1 {hashed(text):08x} 0 1\n"
    Path(name).write_text(header + text)


class Dump:
    def __init__(self, size=256):
        self.words = [0, 0x53440001, size] + [0] * (size - 3)
        self.sites, self.paths = 6, 6 + 2 * (size >> 4)
        self.end = 6 + 4 * (size >> 4)

    def count(self, table, slot, failures):
        self.words[table + 2 * slot : table + 2 * slot + 2] = [slot + 1, failures]
        return table + 2 * slot + 1

    def record(self, site, rest, counts=(0, 0), model=COMPUTE, invocation=(3, 0, 0)):
        kind = 1 if counts[0] else 2
        tag = kind | (8 + len(rest)) << 2 | model << 16
        record = [tag, hashed(TABLE), site + 1, *counts, *invocation, *rest]
        self.words[self.end : self.end + len(record)] = record
        self.words[5] += kind == 2
        self.end += len(record)

    def save(self, name="dump.bin"):
        np.array(self.words, np.uint32).tofile(name)
        return name


def split(layout, *values):
    data = struct.pack("<" + layout, *values)
    return list(struct.unpack(f"<{len(data) // 4}I", data))


write_sites(TABLE)
dump = Dump()
dump.words[0] = 12
site = dump.count(dump.sites, 3, 10)
first, second = dump.count(dump.paths, 0, 5), dump.count(dump.paths, 7, 2)
dump.record(0, [0x00, 0xFFFFFFFF, 0xFE], (site, first))
dump.record(0, [0x00, 1, 1], (site, first))
dump.record(0, [0x10, 7, 0], (site, second), FRAGMENT, (12, 40, 0))
dump.record(1, split("qq3fdII", -(2**63), -1, 0.1, float("nan"), -float("inf"), 1e300, 1, 1))
dump.words[5] += 2
dump.save()

# The caret allows for a BOM, a tab and characters of two and three bytes.
Path("sé.src").write_bytes("\ufeffone\r\n\té = 名 / b\r\n".encode())
PRINTED = '{100%} "\ufffd\x01" -9223372036854775808 ffffffffffffffff (0.1, nan, -inf) 1e+300 true 1'
EXPECTED = f"""\
sé.src:8:1: invocation (3, 0, 0): {PRINTED}
note: 2 prints did not fit in the report buffer
error: cannot divide 4294967295 by -2
  at leaf (sé.src:2:10)
  at middle (sé.src:5:2)
  at main (sé.src:9:1)
  in invocation (3, 0, 0); 4 more invocations failed here
 2 | \té = 名 / b
   | \t      ^
error: cannot divide 7 by 0
  at leaf (sé.src:2:10)
  at middle (sé.src:6:2)
  at main (sé.src:9:1)
  in pixel (12, 40); 1 more invocation failed here; 3 more invocations failed here through calls that were not recorded
 2 | \té = 名 / b
   | \t      ^
error: 2 more invocations aborted, but the report buffer had no room to say where
"""
assert tool("shader-report", "t.sites", "dump.bin", status=2) == EXPECTED
assert " | " not in tool("shader-report", "--no-source", "t.sites", "dump.bin", status=2)

raw = subprocess.run(["shader-report", "--json", "t.sites", "dump.bin"], capture_output=True).stdout
report = json.loads(raw.decode(), parse_constant=lambda name: 1 / 0)
assert [report[key] for key in ("abortCount", "unrecordedAborts", "unrecordedPrints")] == [12, 2, 2]
assert [(a["count"], a["otherPathCount"], a["stage"]) for a in report["aborts"]] == [
    (5, 0, "compute"),
    (2, 3, "fragment"),
]
assert report["aborts"][1]["frames"][1] == {
    "function": "middle",
    "file": "sé.src",
    "line": 6,
    "column": 2,
}
assert report["prints"][0]["message"] == PRINTED
assert [(value["type"], value["value"]) for value in report["prints"][0]["values"]][:5] == [
    ("i64", "-9223372036854775808"),
    ("u64", "18446744073709551615"),
    ("f32x3", [0.1, "nan", "-inf"]),
    ("f64", 1e300),
    ("bool", True),
]

# The same table with a BOM and CRLF, and in parts, out of order, in a binary of either byte order.
sites = Path("t.sites").read_bytes()
Path("windows.sites").write_bytes(b"\xef\xbb\xbf" + sites.replace(b"\n", b"\r\n"))


def write_binary(name, parts, order="<"):
    words = [0x07230203, 0x10000, 0, 9, 0]
    for index, text in parts:
        data = f"ShaderDialect.sites 1 {hashed(TABLE):08x} {index} 2\n{text}".encode()
        literal = split(f"{len(data) // 4 * 4 + 4}s", data)
        words += [len(literal) + 2 << 16 | 7, index + 1, *literal]
    Path(name).write_bytes(struct.pack(f"{order}{len(words)}I", *words))


write_binary("little.spv", [(1, TABLE[35:]), (0, TABLE[:35])])
write_binary("big.spv", [(0, TABLE[:35]), (1, TABLE[35:])], ">")
for name in ["windows.sites", "little.spv", "big.spv"]:
    assert tool("shader-report", name, "dump.bin", status=2) == EXPECTED

# Every finite f16 prints as NumPy's shortest form does.
halves = Dump(1 << 17)
for start in range(0, 65536, 8192):
    halves.record(2, list(range(start, start + 8192)))
lines = tool("shader-report", "t.sites", halves.save("halves.bin")).splitlines()
printed = [text for line in lines for text in line.split(": (")[1][:-1].split(", ")]
for text, half in zip(printed, np.arange(65536, dtype=np.uint16).view(np.float16), strict=True):
    assert repr(float(text)) == repr(float(np.format_float_scientific(half))), (text, half)

Path("quiet.bin").write_bytes(bytes(1024))
assert tool("shader-report", "t.sites", "quiet.bin") == ""
Path("word.bin").write_bytes(struct.pack("<I", 1))
assert tool("shader-report", "t.sites", "word.bin", status=2).startswith(
    "error: 1 invocation aborted"
)

whole = Path("dump.bin").read_bytes()
for length in [0, 3, 8, 12, 500, 1023]:
    Path("bad.bin").write_bytes(whole[:length])
    refused("shader-report", "t.sites", "bad.bin", saying=f"the dump is cut: it has {length} bytes")
heap = Dump().end
for index, value, reason in [
    (0, 9, "counts of aborts disagree"),
    (1, 0x12345678, "not a report buffer"),
    (1, 0x53440002, "format version 2"),
    (2, 0xFFFFFFFF, "the dump is cut"),
    (2, 3, "its length word is 3"),
    (5, 0, "more prints than it counts"),
    (first, 9, "counts of aborts disagree"),
    (heap, 1, "impossible size"),
    (heap, dump.words[heap] + 4, "does not have the form of its site"),
    (heap + 1, 0xABC, "a record of module 00000abc, which is not among them"),
    (heap + 2, 0, "names a site"),
    (heap + 3, 0x7FFFFFFF, "a count that does not exist"),
]:
    bad = Dump()
    bad.words = [*dump.words[:index], value, *dump.words[index + 1 :]]
    refused("shader-report", "t.sites", bad.save("bad.bin"), saying=reason)

for old, new in [
    ("c 2 2", "c 1 2"),
    ("c 2 2", "c 3 2"),
    ("f 4 1", "f 31 2"),
    ("f 4 1", "f 32 1"),
    ("i32,i8", "i32"),
    ("i32,i8", "i32,f8"),
    ("a 0 4", "a 0 7"),
    ("%FF%01", "%F"),
]:
    write_sites(TABLE.replace(old, new), "bad.sites")
    refused("shader-report", "bad.sites", "dump.bin", saying="the site table is cut or corrupt")
for listing in ["1 c", "1 a  b", "1 a-", "x a", "1 a;", "1 a;b\nt listing 2 a"]:
    write_sites(f"{TABLE}t words OpLoad =\nt listing {listing}\n", "bad.sites")
    refused("shader-report", "bad.sites", "dump.bin", saying="the site table is cut or corrupt")
Path("bad.sites").write_bytes(sites.replace(b"leaf", b"loaf"))
refused("shader-report", "bad.sites", "dump.bin", saying="does not match its hash")
write_binary("half.spv", [(0, TABLE[:35])])
refused("shader-report", "half.spv", "dump.bin", saying="it has 1 of its 2 parts")
write_binary("stripped.spv", [])
refused("shader-report", "stripped.spv", "dump.bin", saying="'stripped.spv' has no site table")
refused("shader-report", "dump.bin", "t.sites", saying="neither a SPIR-V binary nor")
refused("shader-report", "t.sites", "big.spv", saying="the dump comes last")
refused("shader-report", "t.sites", ".", saying="cannot read '.'")
refused("shader-report", "t.sites", saying="expected a shader and a dump")

generator = random.Random(1)
for _ in range(150):
    bad = Dump()
    bad.words = list(dump.words)
    bad.words[generator.randrange(heap - 4, dump.end)] = generator.getrandbits(
        generator.choice([3, 8, 32])
    )
    done = subprocess.run(["shader-report", "t.sites", bad.save("bad.bin")], capture_output=True)
    assert done.returncode in (1, 2)
