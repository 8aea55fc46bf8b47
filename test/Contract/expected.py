"""Each program of the contract gives the results in expected.json."""

# RUN: %python %s exit %t
# RUN: %python %s report %t
# RUN: %python %s printf %t
# RUN: %python %s native %t

import json
import re
import sys
from pathlib import Path

from support import tools
from support.interpreter import Interpreter
from support.spirv import Module

inputs = Path(__file__).parent / "Inputs"
strategy, folder = sys.argv[1], Path(sys.argv[2], sys.argv[1])
expected = json.loads((inputs / "expected.json").read_text())
sources = sorted(inputs.glob("*.mlir"))
assert {source.stem for source in sources} == set(expected)


def check(name, run):
    aborts = expected[name]["aborts"]
    assert run.dst == expected[name]["dst"], (name, run.dst)
    assert run.word0 == (aborts if strategy == "report" else 0), (name, run.word0)
    assert run.output.count("error:") == (aborts if strategy == "printf" else 0), (name, run.output)


# Compiled together, they all get 0:2 for the report, which is where the interpreter binds it.
errors = tools.compile_all(sources, folder, [f"--abort={strategy}"])
assert not errors, "\n".join(map(str, errors.values()))

names, jobs = [], []
for source in sources:
    binary = folder / f"{source.stem}.spv"
    tools.execute("spirv-val", "--target-env", "vulkan1.2", binary)
    tools.validate_with_newest(binary)
    if strategy == "native":
        # lavapipe lacks OpAbortKHR, so these cannot run.
        opcodes = {i.opcode for b in Module(binary).blocks.values() for i in b.instructions}
        assert "AbortKHR" in opcodes or not expected[source.stem]["aborts"], source.stem
        continue
    groups = int(re.search(r"// GROUPS: (\d+)", source.read_text())[1])
    for variant in (binary, tools.optimize(binary)):
        names.append(source.stem)
        jobs.append((variant, groups))
        interpreter = Interpreter(Module(variant))
        for schedule in range(3 if source.stem == "barrier" else 1):
            check(source.stem, tools.interpret(interpreter, groups, schedule))

for name, run in zip(names, tools.run_all(jobs, strategy == "printf"), strict=True):
    assert isinstance(run, tools.Run), (name, str(run))
    check(name, run)
