# RUN: %python %s %root/test/Contract/Inputs %root/examples/bad-index.comp %t
"""The C API gives what shader-compile gives, from any number of threads."""

import subprocess
import sys
from pathlib import Path

inputs, glsl, work = map(Path, sys.argv[1:])
work.mkdir(exist_ok=True)
source = inputs / "backtrace.mlir"


def run(*command, status=0):
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    assert done.returncode == status, (command, done)
    return done


def through_c(result, options, *files, threads=0, status=0):
    pairs = [word for name, value in options.items() for word in (f"--{name}", value)]
    return run("test-c-compile", result, threads, *pairs, *files, status=status)


def through_tool(options, file, *more, status=0):
    flags = [f"--{name}={value}" for name, value in options.items()]
    return run("shader-compile", file, "-o", "-", *flags, *more, status=status)


bytecode, binary = work / "input.mlirbc", work / "input.spv"
run("shader-opt", source, "--emit-bytecode", "-o", bytecode)
run("glslang", "-V", "-g", glsl, "-o", binary)
for file in (source, bytecode, binary):
    assert through_c("words", {}, file).stdout == through_tool({}, file).stdout

report = {"abort": "report"}
plain = through_tool(report, source, "--reflect", work / "json", "--sites", work / "sites").stdout
assert through_c("reflection", report, source).stdout == (work / "json").read_bytes()
assert through_c("sites", report, source).stdout == (work / "sites").read_bytes()

for name, value in {
    "abort": "printf",
    "bounds": "clamp",
    "check": "shift,div-zero",
    "report-binding": "2:5",
    "loop-limit": "2",
    "descriptor-count": "0:0=4,0:1=2",
    "target-env": "vulkan1.0",
    "path-prefix-map": f"{inputs}=mapped",
    "g": "true",
    "O0": "true",
    "remarks": "true",
    "mark-aborts": "true",
    "no-validate": "true",
}.items():
    options = report | {name: value}
    ours = through_c("words", options, source)
    assert (ours.stdout, ours.stderr) == (through_tool(options, source).stdout, b""), name

for stage in ("shader", "scf", "spirv", "spvasm"):
    options = {"emit": stage}
    assert through_c("text", options, source).stdout == through_tool(options, source).stdout

# A refused option changes nothing.
kinds = run("shader-compile", "--help").stdout.decode().split("The kinds are ")[1].split(".")[0]
for name, value, message in [
    ("bounds", "wrap", "bounds: 'wrap' is not one of abort, clamp, off"),
    ("check", "div-zero,typo", f"check: 'typo' is not one of {kinds}, all"),
    ("loop-limit", "-1", "loop-limit: '-1' is not a number below 2^32"),
    ("target-env", "vulkan1.5", "target-env: 'vulkan1.5' is not one of vulkan1.0 to vulkan1.4"),
    ("report-binding", "3", "report-binding: '3' is not SET:BINDING"),
    ("g", "yes", "g: 'yes' is not true or false"),
    ("colour", "red", "colour: there is no such option"),
]:
    ours = through_c("words", report | {name: value}, source)
    assert (ours.stdout, ours.stderr.decode()) == (plain, message + "\n")

bad = work / "bäd.mlir"
bad.write_text("func.func @f() {\n  %a = ub.poison : i32\n  %a = ub.poison : i32\n}\n")
ours = through_c("diagnostics", {}, bad, status=1)
assert ours.stderr == b"", "the library printed"
assert ours.stdout.decode().splitlines() == [
    f"error|{bad}|3|3|redefinition of SSA value '%a'",
    f"note|{bad}|2|3|previously defined here",
]
assert through_c("log", {}, bad, status=1).stdout == through_tool({}, bad, status=1).stderr

empty = work / "empty.mlir"
empty.write_bytes(b"")
assert b"the file is empty" in through_c("log", {}, empty, status=1).stdout

# Far deeper than the callers' stacks of 128 KiB would hold.
deep = work / "deep.mlir"
deep.write_text("module {" * 1000 + "}" * 1000)
files = [source, inputs / "barrier.mlir", bytecode, binary, bad, deep]
through_c("log", report, *files, threads=4, status=1)

stray = work / "stray.mlir"
stray.write_text(
    'shader.entry compute @main() workgroup_size(1, 1, 1) {\n  shader.print "%d"\n  shader.return\n}'
)
assert through_c("diagnostics", {}, stray).stdout.startswith(b"warning|")
assert through_c("diagnostics", {"Werror": "true"}, stray, status=1).stdout.startswith(b"error|")
