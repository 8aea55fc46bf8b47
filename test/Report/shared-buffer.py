# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Compiled shaders report into one buffer, which fills up, and the tools decode it."""

import json
from pathlib import Path

from support.hosts import refused, tool

SITES = 12


def compile_shader(name, *flags):
    """Invocation x fails at site x % SITES, through the first call if x is below 2 * SITES."""
    checks = "".join(
        f"""
  %c{site} = arith.constant {site} : i32
  %ok{site} = arith.cmpi ne, %site, %c{site} : i32
  shader.assert %ok{site}, "{name} {site} of {{}}"(%x : i32)"""
        for site in range(SITES)
    )
    Path(f"{name}.mlir").write_text(f"""\
func.func private @check(%x: i32) {{
  %sites = arith.constant {SITES} : i32
  %site = arith.remui %x, %sites : i32{checks}
  return
}}
shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationId))
    workgroup_size({5 * SITES}, 1, 1) {{
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  %limit = arith.constant {2 * SITES} : i32
  %early = arith.cmpi ult, %x, %limit : i32
  scf.if %early {{
    func.call @check(%x) : (i32) -> ()
  }}
  func.call @check(%x) : (i32) -> ()
  shader.return
}}
""")
    tool("shader-compile", f"{name}.mlir", "-o", f"{name}.spv", "--abort=report", *flags)


def decode(*files):
    return json.loads(tool("shader-report", "--json", *files, "dump.bin", status=2))


def summarize(report):
    """How many failed, by module, site and the line of the call."""
    counts = {}
    for abort in report["aborts"]:
        name, site, _, x = abort["message"].split()
        assert int(x) == abort["invocation"][0] and int(x) % SITES == int(site)
        assert [frame["function"] for frame in abort["frames"]] == ["check", "main"]
        assert abort["frames"][0]["line"] == 6 + 3 * int(site)
        assert abort["frames"][1]["line"] == (EARLY if int(x) < 2 * SITES else LATE)
        counts[name, int(site), abort["frames"][1]["line"]] = abort["count"]
    return counts


EARLY, LATE = 12 + 3 * SITES, 14 + 3 * SITES
compile_shader("first", "--sites", "first.sites")
compile_shader("second")
EXPECTED = {
    (name, site, line): count
    for name in ["first", "second"]
    for site in range(SITES)
    for line, count in [(EARLY, 2 * 2), (LATE, 3 * 2)]
}

# Two modules, two launches each.
tool("test-host", 16384, 1, 2, "dump.bin", "first.spv", "second.spv")
assert summarize(decode("first.spv", "second.spv")) == EXPECTED
refused("shader-report", "first.spv", "dump.bin", saying="the dump does not match the shaders")
Path("cut.bin").write_bytes(Path("dump.bin").read_bytes()[:4096])
refused("shader-report", "first.spv", "second.spv", "cut.bin", saying="the dump is cut")

# The table survives the optimizer; --sites stands in for a binary that was stripped.
tool("spirv-opt", "-O", "--strip-debug", "first.spv", "-o", "stripped.spv")
tool("spirv-opt", "-O", "second.spv", "-o", "optimized.spv")
tool("test-host", 16384, 1, 2, "dump.bin", "optimized.spv", "stripped.spv")
assert summarize(decode("first.sites", "optimized.spv")) == EXPECTED
refused("shader-report", "stripped.spv", "optimized.spv", "dump.bin", saying="has no site table")

# However little fits, each abort is counted once, and what is recorded is right.
for size in [64, 68, 100, 128, 256, 510, 1024, 2048]:
    tool("test-host", size, 1, 2, "dump.bin", "first.spv", "second.spv")
    report = decode("first.spv", "second.spv")
    recorded = sum(abort["count"] + abort["otherPathCount"] for abort in report["aborts"])
    assert report["abortCount"] == recorded + report["unrecordedAborts"] == 20 * SITES
    assert recorded % 10 == 0 and (recorded > 0 or size < 100), (size, recorded)
    assert all(count <= EXPECTED[key] for key, count in summarize(report).items())
