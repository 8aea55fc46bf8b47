# RUN: env PYTHONPATH=%S/Inputs %python %s %root %build %t
"""The examples build against a moved prefix, and give the right results."""

import json
import re
import shutil

from projects import NO_MLIR, build, build_dir, configure, install, root, run, work

prefix = install()
shader_run = [prefix / "bin/shader-run", "--no-compile"]

for path in (prefix / "lib").rglob("*.cmake"):
    for folder in (build_dir, work / "installed", root / "include", root / "cmake"):
        assert str(folder) not in path.read_text(), (path, folder)
for name in ("IR/ShaderOps.td", "IR/ShaderOps.h.inc", "Transforms/Passes.td"):
    assert (prefix / "include/ShaderDialect" / name).is_file(), name


def example(name, *options):
    binary = configure(
        root / "examples" / name, work / name, f"-DShaderDialect_ROOT={prefix}", *options
    )
    build(binary)
    return binary


def expect(text, *patterns):
    for pattern in patterns:
        assert re.search(pattern, text), f"no {pattern!r} in\n{text}"


released = configure(
    root / "test/Embedding/Inputs/released", work / "released", f"-DShaderDialect_ROOT={prefix}"
)
build(released)
passes = "shader-insert-arithmetic-checks shader-expand-ops shader-lower-aborts"
assert run(released / "released") == f"{passes} 0 0\n"

frontend = example("frontend")
expect(
    build(frontend, "--target", "run", fails=True),
    r"dst = \[42, 3, 0, 0\]",
    r"attempt to divide 7 by zero\n  at checked_div \(.*ratio.tiny:4:5\)\n",
    r"  at main \(.*ratio.tiny:11:27\)",
    r"index 6 is out of bounds for `src` of length 6\n  at main \(.*ratio.tiny:9:13\)",
)
(work / "bad.tiny").write_text("fn main(i) {\n  main(i)\n}\n")
expect(
    run(frontend / "tinyc", work / "bad.tiny", work / "bad.spv", fails=True),
    "bad.tiny:2:3: error: recursion is not possible",
)

host = example("vulkan-host", *NO_MLIR) / "vulkan-host"
expect(
    run(host),
    "data = 60 40 0 24\n",
    r"error: attempt to divide 120 by zero\n  at checkedDiv \(divide.comp:9\)\n",
    r"  at main \(divide.comp:15\)\n  in invocation \(2, 0, 0\)",
)
assert not re.search("LLVM|MLIR|SPIRV", run("llvm-readelf", "--needed-libs", host))

matmul = example("gpu-dialect", *NO_MLIR)
product = json.loads(re.search(r"= (\[.*\])", build(matmul, "--target", "run"))[1])
assert product == [
    sum((5 * i + k) * (8 * k + j) for k in range(5)) for i in range(6) for j in range(8)
]
short = ["--groups", "3,2", "--buffer", "0:0=range:6x5", "--buffer", "0:1=range:4x8"]
expect(
    run(*shader_run, matmul / "shaders/kernel.spv", *short, fails=True),
    r"index 4 is out of bounds for .* of length 4\n  at matmul_kernel \(matmul.mlir:3:3\)",
)

shutil.rmtree(work)
