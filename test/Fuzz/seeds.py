"""Fills FOLDER/import and FOLDER/report with the fuzzers' seeds: our own outputs and their inputs."""

# RUN: rm -rf %t && %python %s %t
# RUN: fuzz-import %t/import/*-0.spv | FileCheck %s
# RUN: fuzz-report %t/report/* | FileCheck %s
# CHECK: ran {{[1-9][0-9]+}} inputs

import shutil
import subprocess
import sys
from pathlib import Path

from support import frontends, tools

tests, folder = Path(__file__).parent.parent, Path(sys.argv[1])
modules, reports, work = folder / "import", folder / "report", folder / "work"
for path in (modules, reports, work):
    path.mkdir(parents=True)

sources = sorted(tests.glob("Import/Inputs/features/*")) + sorted(tests.glob("Import/Inputs/run/*"))
sources += [tests / "Import" / name for name in ("messages.comp", "abort-words.spvasm")]
binaries = [binary for source in sources for binary in frontends.build(source, modules)]
programs = sorted(tests.glob("Contract/Inputs/*.mlir"))

# With no checks and no aborts left, an output is imported like anybody's.
for name, inputs, flags in [
    ("plain", binaries + programs, ["--bounds=off", "--abort=assume", "-g"]),
    ("report", programs, ["--abort=report"]),
    ("printf", programs, ["--abort=printf"]),
    ("native", programs, ["--abort=native"]),
]:
    errors = tools.compile_all(inputs, work / name, flags)
    assert not errors, "\n".join(map(str, errors.values()))
    for output in (work / name).iterdir():
        shutil.copy(output, modules / f"{output.stem}-{name}.spv")

messages = next(binary for binary in binaries if binary.name.startswith("messages"))
for source, flags in [*((program, []) for program in programs), (messages, ["--buffer=0:0=7,1"])]:
    dump, sites, binary = work / "dump", work / "sites", work / "shader.spv"
    tools.execute("shader-compile", source, "--abort=report", "--sites", sites, "-o", binary)
    command = ["shader-run", "--no-compile", binary, "--report-size=1024", f"--save-report={dump}"]
    dump.write_bytes(b"")
    assert subprocess.run([*command, *flags], capture_output=True).returncode in (0, 2), source
    for table in (sites, binary):
        seed = table.read_bytes() + b"\nDUMP\n" + dump.read_bytes()
        (reports / f"{source.stem}-{table.stem}").write_bytes(seed)
