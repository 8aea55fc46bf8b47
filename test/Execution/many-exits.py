# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Any number of exits gives the right result on lavapipe, which nests only 80 branches."""

import os
from pathlib import Path
from unittest import mock

from support.aborting import build, check
from support.hosts import glsl
from support.tools import PRINTF_ENVIRONMENT

STEP = "x = a[x];\n"


def shader(name, body, functions=""):
    return glsl(
        f"{name}.comp",
        f"""#extension GL_EXT_control_flow_attributes : require
        layout(local_size_x = 4) in;
        layout(binding = 0) readonly buffer A {{ uint a[]; }};
        layout(binding = 1) buffer D {{ uint d[]; }};
        {functions}
        void main() {{
          uint i = gl_LocalInvocationIndex, x = d[i];
          {body}
          d[i] = x;
        }}""",
    )


def walk(source, steps, *flags, together=False):
    """Each step adds 1. One invocation fails at the last step, and one half-way."""
    table = {"A": list(range(1, steps + 2))}
    start = [0, 2, steps // 2, 1]
    if together:
        check(source, table | {"D": [0, 1, 0, 1]}, {"D": [steps, steps + 1] * 2}, 0, *flags)
        return check(source, table | {"D": start}, {"D": start}, 1, *flags)
    return check(source, table | {"D": start}, {"D": [steps, 2, steps // 2, steps + 1]}, 2, *flags)


row = shader("row", STEP * 100)
assert "index 101 is out of bounds for `a` (set 0, binding 0) of length 101" in walk(row, 100)
walk(row, 100, "--abort=exit")
build(row, ["--abort=native"])

# LLVM's optimizer would take most of the time, and comes after Mesa has nested the code.
with mock.patch.dict(os.environ, GALLIVM_PERF="nopt"):
    walk(shader("thousands", STEP * 2000), 2000, "--abort=exit", "--no-validate")

# Each function checks, and then calls the next. The report has the whole chain.
chain = "uint f0(uint x) { return a[x]; }\n" + "".join(
    f"uint f{k}(uint x) {{ return f{k - 1}(a[x]); }}\n" for k in range(1, 100)
)
assert walk(shader("chain", "x = f99(x);", chain), 100).count("\n  at f") == 100 + 52

tree = "uint f(uint x) { return a[x]; } uint g(uint x) {" + "x = f(x);" * 10 + "return x; }"
calls = shader("calls", "x = g(x);" * 10, tree)
walk(calls, 100)
with mock.patch.dict(os.environ, PRINTF_ENVIRONMENT):
    assert walk(calls, 100, "--abort=printf").count("error: index 101 is out") == 2

walk(shader("nest", f"if (x != 9999) {{ {STEP * 4}" * 30 + "}" * 30), 120, "--abort=exit")
walk(shader("unrolled", f"[[unroll]] for (int k = 0; k < 100; k++) {STEP}"), 100)
walk(shader("loops", f"for (uint k = 0; k < a[0]; k++) {STEP}" * 90), 90, "--abort=exit", "-O0")

# The program's own jumps lie between the checks: the first round is whole, the second half, and
# the third none.
jumps = f"""for (uint k = 0; k < a[8]; k++) {{
  if (k == 2) break;
  {STEP * 40} if (k == 1) continue; {STEP * 40}
}}"""
walk(shader("jumps", jumps), 120)

# Exits to the next barrier, and exits after each of many.
segment = shader("segment", f"{STEP * 100} barrier();")
check(segment, {"A": list(range(1, 102)), "D": [0, 1, 0, 1]}, {"D": [100, 101] * 2}, 0)
check(segment, {"A": list(range(1, 102)), "D": [0, 2, 0, 1]}, {"D": [0, 2, 0, 1]}, 1)
walk(shader("barriers", f"{STEP} barrier();" * 85), 85, together=True)

cases = "".join(f"case {k}: x = a[x - {k} + i * 50] + {k}; break;\n" for k in range(100))
for name, after, failed in [("switch", "", [1, 91, 200, 99]), ("ahead", "barrier();", None)]:
    source = shader(name, f"switch (x) {{ {cases} }} {after}")
    start = [0, 40, 99, 99]
    check(source, {"A": list(range(1, 152)), "D": start}, {"D": [1, 91, 200, 250]}, 0)
    check(source, {"A": list(range(1, 151)), "D": start}, {"D": failed or start}, 1)

# Under `assume` an abort is OpUnreachable, which Mesa takes for a return.
Path("assumed.mlir").write_text(
    """shader.entry compute @main(%i: index builtin(LocalInvocationIndex),
        %D: memref<4xi32> storage(0, 0)) workgroup_size(4, 1, 1) {
      %x = memref.load %D[%i] : memref<4xi32>\n"""
    + "".join(
        f"""%k{k} = arith.constant {k + 10} : i32
        %is{k} = arith.cmpi eq, %x, %k{k} : i32
        scf.if %is{k} {{ shader.abort "{k}" }}\n"""
        for k in range(100)
    )
    + """%odd = arith.trunci %x : i32 to i1
      scf.if %odd { memref.store %k0, %D[%i] : memref<4xi32> }
      shader.return
    }"""
)
check("assumed.mlir", {"D": [0, 1, 2, 3]}, {"D": [0, 10, 2, 10]}, 0, "--abort=assume")
