# Runs the shaders of Inputs/undefined. A line that ends in `// KIND COUNT WORDS` must fail in that
# many invocations, with those words in its message, and no other line may. What they store in
# `dst` is defined, and must be what it is without the checks.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %S/Inputs/undefined

import re
import sys
from pathlib import Path

from support.findings import Outcome, run
from support.hosts import tool

INPUTS = ("--buffer", "Src=range:64", "--buffer", "Dst=zeros:1024", "--buffer", "Junk=zeros:64")


def check(binary: str, kinds: str, status: int = 2) -> Outcome:
    return run([binary], *INPUTS, flags=(f"--check={kinds}",), status=status)


def found(outcome: Outcome) -> dict[tuple[int, str], int]:
    counts: dict[tuple[int, str], int] = {}
    for finding in outcome.findings:
        key = finding.lines[0], finding.kind
        counts[key] = counts.get(key, 0) + finding.invocations
    return counts


for source in sorted(Path(sys.argv[1]).glob("*.comp")):
    marks = {
        (number, mark[1]): (int(mark[2]), mark[3])
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (mark := re.search(r"// (uninit|lane) (\d+) ?(.*)", line))
    }
    expected = {key: count for key, (count, _) in marks.items()}
    binary = f"{source.stem}.spv"
    tool("glslang", "-V", "-g", "--target-env", "vulkan1.2", str(source), "-o", binary)
    plain = check(binary, "no-uninit", status=0)
    assert any(plain.buffers["Dst"]), source

    checked = check(binary, "uninit,lane")
    assert found(checked) == expected, (source, found(checked).items() ^ expected.items())
    assert checked.buffers["Dst"] == plain.buffers["Dst"], source
    for each in checked.report["aborts"]:
        assert marks[each["frames"][0]["line"], each["kind"]][1] in each["message"], each

    # Each kind works alone.
    if len({kind for _, kind in expected}) == 2:
        for kind in ("uninit", "lane"):
            own = {key: count for key, count in expected.items() if key[1] == kind}
            assert found(check(binary, kind)) == own, (source, kind)

    # An optimizer may give an undefined value any value, but makes no defined one undefined.
    tool("spirv-opt", "-O", "--target-env=vulkan1.2", binary, "-o", "optimized.spv")
    optimized = check("optimized.spv", "uninit,lane")
    assert found(optimized).keys() <= expected.keys(), (source, found(optimized))
    assert len(found(optimized)) > len(expected) / 2, (source, found(optimized))
    assert optimized.buffers["Dst"] == plain.buffers["Dst"], source
