# Bad input gets a located error and status 1, and leaves an earlier output whole.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
from pathlib import Path

from support.hosts import refused, tool


def entry(body="", parameters="", size=1):
    """The parameters are on line 1, and the body starts on line 2."""
    return (
        f"shader.entry compute @main({parameters}) workgroup_size({size}, 1, 1) {{\n"
        f"{body}\nshader.return\n}}\n"
    )


def nested(depth):
    body = "scf.if %p {\n" * depth + "shader.barrier\n" + "}\n" * depth
    return entry(body, "%p: i1 spec_constant(0)")


def check(source, line, saying, *flags):
    Path("in.mlir").write_bytes(source if isinstance(source, bytes) else source.encode())
    output = tool("shader-compile", "in.mlir", "-o", "out.spv", *flags, status=1)
    assert output.startswith(f"in.mlir:{line}:") and saying in output, output[:2000]
    assert Path("out.spv").read_text() == "earlier"


Path("out.spv").write_text("earlier")
X = "%x: i32 push_constant"
M = "%m: memref<i32> storage(0, 0)"
check(entry("%y = arith.addf %x, %x : f32", X), 2, "expects different type")
check(entry("", f"{M}, %n: memref<i32> storage(0, 0)"), 1, "uses binding 0:0 a second time")
check(entry("memref.store %x, %m[] : memref<i32>", f"{X}, {M} readonly"), 2, "which is readonly")
CALL = "func.call @f() : () -> ()"
check(f"func.func @f() {{\n{CALL}\nreturn\n}}\n{entry(CALL)}", 2, "shader: f -> f")
check(entry("%y = arith.extui %x : i32 to i128", X), 2, "i128")
check(entry("%t = tensor.empty() : tensor<4xf32>"), 2, "tensor")
check(entry(size=0), 1, "a workgroup size is three numbers of at least 1")
check("", 1, "the file is empty")
check(entry()[:40], 1, "expected")
check(entry().encode("utf-16"), 1, "the file is UTF-16; save it as UTF-8")
check("// Nothing but a comment.\n", 0, "there is no shader.entry")
refused("shader-compile", "none.mlir", "-o", "out.spv", saying="none.mlir: error: cannot read")

# Limits, from both sides.
check(nested(1024), 1025, "structured nesting limit of 1023")
check(nested(5000), 4097, "brackets nest deeper than the limit of 4096")
Path("deep.mlir").write_text(nested(1023))
tool("shader-compile", "deep.mlir", "-o", "deep.spv", "--no-validate")
# The comparisons of an affine set are not brackets.
sets = "".join(f"#set{n} = affine_set<(i) : (i <= {n})>\n" for n in range(5000))
Path("sets.mlir").write_text(sets + entry())
tool("shader-compile", "sets.mlir", "-o", "sets.spv")
check(entry("", "%m: memref<1073741824xi32> storage(0, 0)"), 1, "limit of 4 GiB")
values = "%v = arith.constant dense<1> : vector<4096xi32>\n"
message = 'shader.abort "{}"(%v : vector<4096xi32>)'
check(entry(values + message), 3, "limit of 4095 words", "--abort=report")
Path("huge.mlir").touch()
os.truncate("huge.mlir", (256 << 20) + 1)
refused("shader-compile", "huge.mlir", "-o", "out.spv", saying="limit of 256 MiB")
os.remove("huge.mlir")
assert Path("out.spv").read_text() == "earlier"
