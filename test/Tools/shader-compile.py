# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root

import json
import shutil
import subprocess
import sys
from pathlib import Path

from support.hosts import refused, tool

shutil.copy(Path(sys.argv[1], "examples/divide.mlir"), "a.mlir")
SOURCE = Path("a.mlir").read_text()


def build(*arguments):
    command = ["shader-compile", *arguments, "-o", "-"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def stripped(path):
    tool("spirv-opt", "--strip-debug", path, "-o", "stripped.spv")
    return Path("stripped.spv").read_bytes()


def shares(*arguments):
    return "= [12, 15, 20, 30, 60, 0, 60, 30]" in tool("shader-run", "--no-compile", *arguments)


# Each stage parses, and compiles on to the same result.
binary = build("a.mlir")
Path("a.spv").write_bytes(binary)
for stage, mark in [("shader", "shader.assert"), ("scf", "shader.leave"), ("spirv", "spirv.func")]:
    tool("shader-compile", "a.mlir", f"--emit={stage}", "-o", f"{stage}.mlir")
    assert mark in tool("shader-opt", f"{stage}.mlir")
    tool("shader-compile", f"{stage}.mlir", "-o", f"{stage}.spv")
    assert shares(f"{stage}.spv"), stage
assert stripped("shader.spv") == stripped("a.spv")
refused("shader-compile", "spirv.mlir", "--emit=scf", saying="past the stage that --emit names")
tool("shader-compile", "a.mlir", "--emit=spvasm", "-o", "a.spvasm")
tool("spirv-as", "--target-env", "vulkan1.2", "a.spvasm", "-o", "assembled.spv")
assert shares("assembled.spv")
tool("shader-opt", "a.mlir", "--emit-bytecode", "-o", "a.mlirbc")
tool("shader-compile", "a.mlirbc", "-o", "bytecode.spv")
assert stripped("bytecode.spv") == stripped("a.spv")

# shader-opt takes the same options. The IR after each pass verifies, and parses again.
options = "abort=report bounds=clamp check=div-zero,shift report-binding=1:4 loop-limit=9"
options += " target-env=vulkan1.3"
lowered = tool("shader-opt", "a.mlir", f"--shader-to-spirv={options}", "--verify-each")
direct = build("a.mlir", "--emit=spirv", *[f"--{option}" for option in options.split()])
assert lowered.strip() == direct.decode().strip()
assert lowered.strip() != build("a.mlir", "--emit=spirv").decode().strip()
dump = ["--mlir-print-ir-after-all", "--mlir-print-ir-tree-dir=steps", "--mlir-disable-threading"]
tool("shader-opt", "a.mlir", f"--shader-to-spirv={options}", *dump)
steps = list(Path("steps").rglob("*.mlir"))
assert len(steps) > 10
# Each dump starts with a line that would itself split the file.
texts = [step.read_text().partition("\n")[2] for step in steps]
Path("steps.mlir").write_text("\n// -----\n".join(texts))
tool("shader-opt", "steps.mlir", "--split-input-file")

# Names always, lines on request.
plain = build("a.mlir", "--emit=spvasm").decode()
assert all(f'"{name}"' in plain for name in ("checked_div", "shares", "lane")), plain
assert "OpLine" not in plain
lines = build("a.mlir", "--emit=spvasm", "-g", "--path-prefix-map=a.mlir=src/b.mlir").decode()
assert "OpLine" in lines and 'OpString "src/b.mlir"' in lines, lines

# Inputs that are compiled together share a report binding, on any number of threads.
inputs = [f"k{n}.mlir" for n in range(5)]
for n, name in enumerate(inputs):
    Path(name).write_text(SOURCE.replace("storage(0, 0)", f"storage(0, {n})"))
for threads in (1, 4):
    tool("shader-compile", *inputs, "--abort=report", f"-j{threads}", "-o", f"out{threads}")
for n, name in enumerate(inputs):
    alone = build(name, "--abort=report", "--report-binding=0:5")
    assert all(Path(f"out{threads}/k{n}.spv").read_bytes() == alone for threads in (1, 4))
build("k0.mlir", "--abort=report", "--reflect", "k0.json")
assert json.loads(Path("k0.json").read_text())["report"]["binding"] == 1
clash = ["--abort=report", "--report-binding=0:2"]
refused("shader-compile", *inputs, *clash, "-o", "clash", saying="binding 0:2 of 'shares'")
assert sorted(path.stem for path in Path("clash").iterdir()) == ["k0", "k1", "k3", "k4"]

for arguments, saying in [
    (["a.mlir"], "name the binary with -o OUT"),
    ([*inputs, "-o", "-"], "several inputs need a folder"),
    (["a.mlir", "a.mlirbc", "-o", "out"], "would both be written to"),
    ([*inputs, "--emit=scf", "-o", "."], "would be replaced by its own result"),
    ([*inputs, "-o", "out", "--reflect=r.json"], "describe one input"),
    (["a.mlir", "--emit=scf", "--reflect=r.json"], "describe a binary"),
    (["a.mlir", "-o", "x.spv", "--report-binding=7"], "'7' is not SET:BINDING"),
    (["a.mlir", "-o", "x.spv", "--check=nan,any"], "'any' is not one of div-zero, overflow"),
    (["a.mlir", "-o", "missing/x.spv"], "missing/x.spv"),
]:
    refused("shader-compile", *arguments, saying=saying)

# A file as other editors save it.
for name, saved in [
    ("bom.mlir", b"\xef\xbb\xbf" + SOURCE.encode()),
    ("crlf.mlir", SOURCE.replace("\n", "\r\n").encode()),
    ("größe ✓.mlir", SOURCE.encode()),
]:
    Path(name).write_bytes(saved)
    assert build(name) == binary, name
    assert f"at checked_div ({name}:8:3)" in tool("shader-run", name, status=2)
