# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Structs, arrays and matrices in memory. Buffers go in and out as raw words, so the offsets
below are checked against the specification's rules and not against our reflection."""

import numpy as np

from support.drawing import build, write
from support.hosts import tool


def run(source, inputs, output, *flags, status=0):
    for name, words in inputs.items():
        np.asarray(words, np.uint32).tofile(f"{name}.bin")
    buffers = [f"--buffer={name}={name}.bin" for name in inputs]
    said = tool("shader-run", source, *buffers, f"--save={output}=out.bin", *flags, status=status)
    return np.fromfile("out.bin", np.uint32), said


# One struct in two storage classes, in workgroup memory and as a value.
TYPES = """
!Inner = !shader.struct<"Inner" (x: ui32)>
!S = !shader.struct<"S" (a: i32, b: vector<3xsi32>, c: i32, d: !shader.array<2 x i32>,
    m: !shader.matrix<2 x !v2>, inner: !Inner, long: !shader.array<20 x i32>)>
"""
COPY = """
shader.entry compute @main(%src: !shader.ptr<!S, Uniform> uniform(0, 0) FROM,
    %dst: !shader.ptr<!S, StorageBuffer> storage(0, 1) TO,
    %tile: !shader.ptr<!S, Workgroup> workgroup) workgroup_size(1, 1, 1) {
  %value = shader.load %src : !shader.ptr<!S, Uniform>
  shader.store %value, %tile : !shader.ptr<!S, Workgroup>
  %again = shader.load %tile : !shader.ptr<!S, Workgroup>
  shader.store %again, %dst : !shader.ptr<!S, StorageBuffer>
  shader.return
}
"""
WORDS = {
    "std140": [0, 4, 5, 6, 7, 8, 12, 16, 17, 20, 21, 24, *range(28, 108, 4)],
    "std430": [0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, *range(15, 35)],
    "scalar": list(range(32)),
}
source_words = np.arange(108) + 0x3F800000
for given, taken, flags in [
    ("", "", []),
    ("", "", ["--target-env=vulkan1.0"]),
    ("std430", "scalar", []),
    ("scalar", "std140", []),
]:
    source = write("copy", TYPES, COPY.replace("FROM", given).replace("TO", taken))
    build(source, *flags)
    expected = np.zeros(108, np.uint32)
    expected[WORDS[taken or "std430"]] = source_words[WORDS[given or "std140"]]
    words, _ = run(source, {"src": source_words, "dst": np.zeros(108)}, "dst", *flags)
    assert words.tolist() == expected.tolist(), (given, taken, words)

# Explicit offsets and strides, on a type that is also a variable's.
explicit = write(
    "explicit",
    """
!S = !shader.struct<(a: i32 {Offset = 8}, d: !shader.array<2 x i32, stride 12>,
    m: !shader.matrix<2 x !v3> {Offset = 48, RowMajor, MatrixStride = 16})>
!Plain = !shader.struct<(a: i32, d0: i32, d1: i32, m: !shader.matrix<2 x !v3>)>
shader.entry compute @main(%src: !shader.ptr<!S, StorageBuffer> storage(0, 0) readonly,
    %dst: !shader.ptr<!Plain, StorageBuffer> storage(0, 1) scalar) workgroup_size(1, 1, 1) {
  %loaded = shader.load %src : !shader.ptr<!S, StorageBuffer>
  %local = shader.variable : !shader.ptr<!S, Function>
  shader.store %loaded, %local : !shader.ptr<!S, Function>
  %part = shader.access %local["d", 1] : !shader.ptr<!S, Function>
  %d1 = func.call @read(%part) : (!shader.ptr<i32, Function>) -> i32
  %a = shader.extract %loaded["a"] : !S
  %d0 = shader.extract %loaded["d", 0] : !S
  %m = shader.extract %loaded["m"] : !S
  %plain = shader.construct %a, %d0, %d1, %m : (i32, i32, i32, !shader.matrix<2 x !v3>) -> !Plain
  shader.store %plain, %dst : !shader.ptr<!Plain, StorageBuffer>
  shader.return
}
func.func @read(%p: !shader.ptr<i32, Function>) -> i32 {
  %v = shader.load %p : !shader.ptr<i32, Function>
  return %v : i32
}
""",
)
build(explicit)
words, _ = run(explicit, {"src": source_words, "dst": np.zeros(9)}, "dst")
assert (words - 0x3F800000).tolist() == [2, 3, 6, 12, 16, 20, 13, 17, 21], words

# A runtime array after a header, with its parts passed to functions.
queue = write(
    "queue",
    """
!Item = !shader.struct<"Item" (key: i32, value: vector<2xi32>)>
!Items = !shader.array<? x !Item>
!Queue = !shader.struct<"Queue" (count: i32, room: i32, items: !Items)>
!Push = !shader.struct<(unused: f32, key: i32)>
func.func @set(%item: !shader.ptr<!Item, StorageBuffer>, %key: i32) {
  %p = shader.access %item["key"] : !shader.ptr<!Item, StorageBuffer>
  shader.store %key, %p : !shader.ptr<i32, StorageBuffer>
  return
}
func.func @append(%count: !shader.ptr<i32, StorageBuffer>,
    %items: !shader.ptr<!Items, StorageBuffer>, %key: i32) -> i32 {
  %one = arith.constant 1 : i32
  %slot = shader.atomic add %one, %count : !shader.ptr<i32, StorageBuffer>
  %item = shader.access %items[%slot : i32] : !shader.ptr<!Items, StorageBuffer>
  func.call @set(%item, %key) : (!shader.ptr<!Item, StorageBuffer>, i32) -> ()
  %room = shader.array_length %items : !shader.ptr<!Items, StorageBuffer>
  return %room : i32
}
shader.entry compute @main(%queue: !shader.ptr<!Queue, StorageBuffer> storage(0, 0),
    %push: !Push push_constant) workgroup_size(1, 1, 1) {
  %count = shader.access %queue["count"] : !shader.ptr<!Queue, StorageBuffer>
  %items = shader.access %queue["items"] : !shader.ptr<!Queue, StorageBuffer>
  %key = shader.extract %push["key"] : !Push
  %room = func.call @append(%count, %items, %key)
      : (!shader.ptr<i32, StorageBuffer>, !shader.ptr<!Items, StorageBuffer>, i32) -> i32
  %p = shader.access %queue["room"] : !shader.ptr<!Queue, StorageBuffer>
  shader.store %room, %p : !shader.ptr<i32, StorageBuffer>
  shader.return
}
""",
)
build(queue)
words, said = run(queue, {"queue": [0] * 10}, "queue", "--set=push.key=7", "--groups=3", status=2)
assert words.tolist() == [3, 2, 7, 0, 0, 0, 7, 0, 0, 0], words
assert "index 2 is out of bounds for `queue.items` of length 2" in said, said
assert said.index("at set") < said.index("at append") < said.index("at main"), said

# Each kind of atomic, on an array of buffers that each invocation indexes for itself.
KINDS = {"add": 2, "minsi": -3, "minui": 5, "maxsi": 5, "maxui": -3, "and": 5, "or": -3, "xor": -8}
updates = "".join(
    f"""
  %p{i} = shader.access %all[%id : i32, "words", {i}] : !All
  %r{i} = shader.atomic {kind} %five, %p{i} : !shader.ptr<i32, StorageBuffer>"""
    for i, kind in enumerate(KINDS)
)
atomics = write(
    "atomics",
    f"""
!All = !shader.ptr<!shader.array<2 x !shader.struct<(words: !shader.array<? x i32>)>>, StorageBuffer>
shader.entry compute @main(%all: !All storage(0, 0) descriptors,
    %id: i32 builtin(LocalInvocationIndex)) workgroup_size(2, 1, 1) {{
  %five = arith.constant 5 : i32 {updates}
  shader.return
}}
""",
)
build(atomics)
words, _ = run(atomics, {"all[0]": [0] * 8, "all[1]": [2**32 - 3] * 8}, "all[1]")
assert words.view(np.int32).tolist() == list(KINDS.values()), words

# A call tree that hands a buffer down is not copied for each path.
P = "!shader.ptr<!shader.array<? x i32>, StorageBuffer>"
levels = "".join(
    f"func.func @f{n}(%p: {P}) {{\n"
    + f"  func.call @f{n + 1}(%p) : ({P}) -> ()\n" * 2
    + "return }\n"
    for n in range(30)
)
tree = write(
    "tree",
    levels,
    f"""
func.func @f30(%p: {P}) {{
  %n = shader.array_length %p : {P}
  %first = shader.access %p[0] : {P}
  shader.store %n, %first : !shader.ptr<i32, StorageBuffer>
  return
}}
shader.entry compute @main(%dst: {P} storage(0, 0)) workgroup_size(1, 1, 1) {{
  func.call @f0(%dst) : ({P}) -> ()
  shader.return
}}
""",
)
assert build(tree).stat().st_size < 64 << 10
