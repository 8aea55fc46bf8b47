"""Each shader in Inputs/run computes what the driver makes of the binary that we were given.

That holds as its front end emits it and after spirv-opt -O, with checks on and off, through the
text of --emit=shader, and when our own output is compiled again.
"""

# RUN: rm -rf %t && %python %s %t

import os
import re
import sys
from pathlib import Path

from support import frontends, tools

os.environ.setdefault("GALLIVM_PERF", "nopt")
folder = Path(sys.argv[1])
sources = sorted((Path(__file__).parent / "Inputs/run").iterdir())
origins = {binary: source for source in sources for binary in frontends.build(source, folder)}
origins |= {tools.optimize(binary): source for binary, source in origins.items()}
binaries = list(origins)


def compile_all(inputs, name, *flags):
    errors = tools.compile_all(inputs, folder / name, list(flags))
    assert not errors, "\n".join(map(str, errors.values()))
    return [folder / name / binary.name for binary in binaries]


def run_all(paths):
    runs = tools.run_all([(path, 1) for path in paths], printf=False)
    for path, run in zip(paths, runs, strict=True):
        assert isinstance(run, tools.Run), (path, str(run))
    return runs


expected = run_all(binaries)
for binary, run in zip(binaries, expected, strict=True):
    if given := re.search(r"EXPECT: (.*)", origins[binary].read_text()):
        words = list(map(int, given[1].split()))
        run.dst = words + [0] * (len(run.dst) - len(words))
    assert len(set(run.dst)) > 4, f"{binary} computes too little to tell anything"

checked = compile_all(binaries, "checked", "--abort=report")
texts = [path.with_suffix(".mlir") for path in compile_all(binaries, "text", "--emit=shader")]
for outputs in (
    compile_all(binaries, "unchecked", "--bounds=off"),
    checked,
    compile_all(checked, "twice", "--abort=report"),
    compile_all(texts, "from-text", "--abort=report"),
):
    for output, wanted, run in zip(outputs, expected, run_all(outputs), strict=True):
        tools.validate_with_newest(output)
        assert (run.dst, run.word0) == (wanted.dst, 0), (output, run.dst, wanted.dst)
