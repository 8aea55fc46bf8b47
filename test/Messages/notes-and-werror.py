# The notes of shader-compile, the warnings about written MLIR, and -Werror.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import subprocess
from pathlib import Path

from support.hosts import glsl, refused, tool


def mlir(name, body, parameters="%data: memref<?xi32> storage(2, 0)", before=""):
    head = f"{before}\nshader.entry compute @main({parameters}) workgroup_size(1, 1, 1) {{"
    Path(name).write_text(f"{head}\n%zero = arith.constant 0 : i32\n{body}\nshader.return\n}}\n")
    return name


def said(*arguments):
    """What shader-compile says when it succeeds."""
    done = subprocess.run(["shader-compile", *arguments], capture_output=True, check=True)
    assert done.stdout == b""
    return done.stderr.decode()


STORE = "%c = arith.constant 3 : index\nmemref.store %zero, %data[%c] : memref<{}xi32>"
fails = mlir("fails.mlir", STORE.format("?"))
safe = mlir("safe.mlir", STORE.format(4), "%data: memref<4xi32> workgroup")

assert "fails.mlir: note: a failed check or assert will be silent" in said(fails, "-o", "a.spv")
assert said(fails, "-o", "a.spv", "--abort=exit") == ""
assert said(fails, "-o", "a.spv", "--bounds=off") == ""
assert said(safe, "-o", "a.spv") == ""

assert "note: the report buffer is at binding 2:1" in said(fails, "-o", "a.spv", "--abort=report")
assert said("a.spv", "-o", "b.spv", "--abort=report") == ""
assert said(fails, "-o", "a.spv", "--abort=report", "--report-binding=0:0") == ""
assert said(fails, "-o", "a.spv", "--abort=report", "--report-address=push:0") == ""
assert said(safe, "-o", "a.spv", "--abort=report") == ""
other = mlir("other.mlir", STORE.format("?"), "%data: memref<?xi32> storage(2, 1)")
together = said(safe, fails, other, "-o", "out/", "--abort=report")
assert together.startswith("fails.mlir and 1 more: note: the report buffer is at binding 2:2")
assert together.count("\n") == 1, together

tables = mlir("tables.mlir", '%n = shader.host_length 0\nshader.print "{}"(%n : i32)')
notes = said(tables, "-o", "a.spv", "--abort=report", "--report-binding=2:1")
assert notes.startswith("tables.mlir: note: the host's tables are at binding 2:2"), notes
assert "tables are" not in said(tables, "-o", "a.spv", "--abort=report", "--table-binding=3:0")

# A function's own terminator is named too.
for body, advice in (("", "end it with `func.return`"), ("shader.return", "write `func.return`")):
    wrong = mlir("wrong.mlir", "", before=f"func.func @f() {{ shader.barrier {body} }}")
    refused("shader-compile", wrong, "-o", "a.spv", saying=advice)

for text in ('"100% sure, 5%"', '"%index and %%d"', '"%x = {}"(%zero : i32)'):
    assert said(mlir("text.mlir", f"shader.print {text}"), "-o", "a.spv") == ""

# A warning of the parser, of the importer, of a gpu.module and of a pass.
stray = mlir("stray.mlir", 'shader.print "n = %d"')
imported = glsl(
    "print.comp",
    '#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT("%d", 0.5); }',
)
Path("kernel.mlir").write_text("""gpu.module @m {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.printf "%d"
    gpu.return
  }
}""")
endless = glsl("endless.comp", "void main() { while (true) {} }")
for source, warning in (
    (stray, "%d in a message is plain text; to show a value, write {:d}"),
    (imported, "%d is given a float"),
    ("kernel.mlir", "%d has no value"),
    (endless, "this loop never ends"),
):
    assert warning in said(source, "-o", "a.spv")
    files = "-o", "new.spv", "--reflect", "new.json", "--sites", "new.sites"
    for command in (("shader-compile", *files), ("shader-run",)):
        output = tool(*command, source, "-Werror", status=1)
        assert warning in output and "[-Werror]" in output and "warning:" not in output, output
    assert not list(Path().glob("new.*"))

# Notes and remarks are no warnings, and one input's warning does not stop another.
assert "note:" in said(fails, "-o", "a.spv", "-Werror", "--remarks")
tool("shader-compile", stray, safe, "-o", "some/", "-Werror", status=1)
assert [path.name for path in Path("some").iterdir()] == ["safe.spv"]
