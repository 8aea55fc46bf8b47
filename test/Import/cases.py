"""The shapes that other compilers got wrong give the values in expected.json."""

# RUN: rm -rf %t && %python %s %t

import json
import re
import sys
from pathlib import Path

from support import tools

inputs, folder = Path(__file__).parent / "Inputs/cases", Path(sys.argv[1])
expected = json.loads((inputs / "expected.json").read_text())
sources = sorted(inputs.glob("*.comp"))
assert {source.stem for source in sources} == set(expected)

folder.mkdir()
cases = {}
for source in sources:
    binary = folder / f"{source.stem}.spv"
    tools.execute("glslang", "-V", "--target-env", "vulkan1.2", source, "-o", binary)
    groups = re.search(r"// GROUPS: (\d+)", source.read_text())
    for variant in (binary, tools.optimize(binary)):
        cases[variant] = (expected[source.stem]["dst"], int(groups[1]) if groups else 1)

for flag in ("--bounds=off", "--abort=report"):
    outputs = folder / flag.strip("-")
    errors = tools.compile_all(list(cases), outputs, [flag])
    assert not errors, "\n".join(map(str, errors.values()))
    jobs = [(outputs / binary.name, groups) for binary, (_, groups) in cases.items()]
    runs = tools.run_all(jobs, printf=False)
    for (binary, _), (dst, _), run in zip(jobs, cases.values(), runs, strict=True):
        tools.validate_with_newest(binary)
        assert isinstance(run, tools.Run), (binary, str(run))
        assert (run.dst, run.word0) == (dst, 0), (binary, run)
