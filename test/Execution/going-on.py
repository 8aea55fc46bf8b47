# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What --on-failure=continue and --robust do to a compute shader's results and reports."""

import os
from pathlib import Path

from support.findings import Finding, glsl, run
from support.hosts import refused, tool

os.environ["GALLIVM_PERF"] = "nopt"
HEAD = (
    "#extension GL_EXT_debug_printf : require\n"
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
    "layout(local_size_x = 4) in;"
    "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };\n"
    "#define i gl_LocalInvocationIndex\n#line 1\n"
)
DATA = ["--buffer=0:0=1,2", "--buffer=0:1=zeros:4"]

# Reads, writes and atomics; each invocation counts once for each chain of calls, with the values of
# its first failure. Nobody leaves before the barrier or the sum.
source = glsl(
    "a.comp",
    HEAD
    + """shared uint tile[3];
uint get(uint k) { return a[k]; }
uint twice(uint k) { return get(k)
                          + get(k + 1); }
void main() {
  tile[i] = 10;
  barrier();
  uint sum = twice(i) + tile[i];
  for (uint k = 0; k < 3; ++k) sum += 100 * twice(k);
  sum += 1000 * atomicOr(a[i + 1], 0);
  uvec2 v = uvec2(5, 6); v[i] = 7;
  b[i] = sum + 10000 * subgroupAdd(v.x + v.y);
}""",
)
for flags in [(), ("-O0",)]:
    buffers, findings, report = run([source], *DATA, flags=flags)
    assert buffers["B"] == [472513, 470512, 470510, 470500], buffers
    assert findings == [
        Finding((2, 3, 8), 2),
        Finding((2, 3, 9), 4),
        Finding((2, 4, 8), 3),
        Finding((2, 4, 9), 4),
        Finding((6,), 1),
        Finding((8,), 1),
        Finding((10,), 3),
        Finding((11,), 2),
    ], findings
    assert (report["abortCount"], report["unrecordedAborts"]) == (4, 0)
    looping = [each for each in report["aborts"] if each["frames"][-1]["line"] == 9]
    assert {each["message"] for each in looping} == {"index 2 is out of bounds for `a` of length 2"}
assert tool("spirv-dis", f"{source}.out.spv").count("OpControlBarrier") == 1

# All 20 failures are counted, however little fits; and 4 bytes count the invocations.
for size in [64, 128, 256]:
    report = run([source], *DATA, f"--report-size={size}").report
    recorded = sum(each["count"] + each["otherPathCount"] for each in report["aborts"])
    assert report["abortCount"] == 4 and recorded + report["unrecordedAborts"] == 20, report
assert run([source], *DATA, "--report-size=4").report["unrecordedAborts"] == 4

# The other strategies.
output = tool("shader-run", source, *DATA, "--on-failure=continue", "--abort=exit")
assert "[472513, 470512, 470510, 470500]" in output
printf = "VK_LAYER_PRINTF_ENABLE=1 VK_LAYER_PRINTF_TO_STDOUT=1 VK_LAYER_REPORT_FLAGS=error"
printf += " VK_LAYER_PRINTF_BUFFER_SIZE=65536 shader-run --on-failure=continue --abort=printf"
output = tool("env", *printf.split(), source, *DATA)
assert output.count("error: index") == 20
assert output.count("at get (a.comp:2)\n  at twice (a.comp:4)\n  at main (a.comp:8)\n") == 3
refused(
    "shader-compile", source, "-o", "no.spv", "--on-failure=continue", "--abort=native",
    saying="cannot report a failure and go on",
)  # fmt: skip

# Arithmetic keeps its result. An assert and a loop limit stop the invocation, which counts once.
source = glsl(
    "b.comp",
    HEAD
    + """void main() {
  b[i] = uint(int(a[i]) + 0x7fffffff);
  if (i == 3) { debugPrintfEXT("three"); debugPrintfEXT("shaderdialect.abort"); }
  for (uint k = 0; k < 100 * uint(i == 0); ++k) a[0] = k;
  b[i] += 1;
}""",
)
buffers, findings, report = run([source], *DATA, flags=("--check=overflow", "--loop-limit=5"))
assert buffers == {"A": [4, 2], "B": [2**31, 2**31 + 2, 2**31, 2**31 - 1]}, buffers
assert findings == [
    Finding((2,), 2),
    Finding((2,), 2, "overflow"),
    Finding((3,), 1, "assert"),
    Finding((4,), 1, "loop-limit"),
], findings
assert (report["abortCount"], report["unrecordedAborts"]) == (4, 0)
assert sorted(each["stopped"] for each in report["aborts"]) == [False, False, True, True]

# More failures in one invocation than its log holds: each is counted, and the first have values.
lines = "".join(f"  sum += a[i + {k}];\n" for k in range(100))
source = glsl("c.comp", HEAD + f"void main() {{ uint sum = 0;\n{lines}b[i] = sum; }}")
buffers, findings, report = run([source], *DATA)
assert buffers["B"] == [3, 2, 0, 0]
assert findings == [Finding((k + 2,), min(k + 2, 4)) for k in range(100)]
assert (report["abortCount"], report["unrecordedAborts"]) == (4, 0)
for each in report["aborts"]:
    k = each["frames"][0]["line"] - 2
    index = each["invocation"][0] + k
    first = max(0, 2 - each["invocation"][0])
    values = (index, 2) if k - first < 64 else ("?", "?")
    assert each["message"] == "index {} is out of bounds for `a` of length {}".format(*values), each

# The same for values that take two rows of the log, with a short entry among them.
lines = "".join(f"  sum += uvec4(1, 2, 3, {k}) / uvec4(b[3]);\n" for k in range(40))
source = glsl("f.comp", HEAD + f"void main() {{ uvec4 sum = a[9].xxxx;\n{lines}a[0] = sum.w; }}")
_, findings, report = run([source], *DATA, flags=("--check=div-zero",))
assert findings == [Finding((1,), 4), *(Finding((k + 2,), 4, "div-zero") for k in range(40))]
messages = {each["frames"][0]["line"]: each["message"] for each in report["aborts"]}
first, *others = (messages[line] for line in sorted(messages))
assert "index 9 " in first
for k, message in enumerate(others):
    assert (f"(1, 2, 3, {k})" if k < 31 else "?") in message, message

# Descriptors and images. One fault is one finding, whatever else would be wrong behind it.
source = glsl(
    "d.comp",
    HEAD
    + """layout(binding = 2) buffer C { uint c[]; } cs[2];
layout(binding = 3, r32ui) uniform uimage2D picture;
void main() {
  for (uint k = 0; k < 3; ++k) b[i] += cs[k].c[1];
  imageStore(picture, ivec2(i, i), uvec4(100));
  b[i] += imageAtomicAdd(picture, ivec2(i, i), 900);
  b[i] += imageLoad(picture, ivec2(i, i)).x;
}""",
)
given = [*DATA, "--buffer=cs[0]=0,3", "--buffer=cs[1]=0,4", "--image=picture=2x3", "--groups=1"]
buffers, findings, _ = run([source], *given)
assert buffers["B"] == [1107, 1107, 7, 7], buffers
assert findings == [Finding((4,), 4, "descriptor"), *(Finding((n,), 2) for n in (5, 6, 7))]
findings = run([source], *given, flags=("--robust=image",)).findings
assert {each.severity for each in findings if each.kind == "bounds"} == {"warning"}

# Robustness covers the array that ends a buffer, and no index within a member. It works whether or
# not the others abort. lavapipe checks the bound range even though the feature is off.
source = glsl(
    "e.comp",
    HEAD
    + """layout(binding = 2) buffer C { uint inner[2]; uint last[2]; };
void main() {
  b[i] = last[i];
  b[i] += 100 * inner[i * (a[0] - 1)];
}""",
)
given = ["--buffer=0:1=zeros:4", "--buffer=0:2=words.bin"]
Path("words.bin").write_bytes(b"".join(n.to_bytes(4, "little") for n in (1, 2, 3, 4)))
buffers, findings, _ = run([source], *given, "--buffer=0:0=1", flags=("--robust=buffer",), status=0)
assert buffers["B"][:2] == [103, 104] and findings == [Finding((3,), 2, severity="warning")]
for mode in ["continue", "abort"]:
    flags = ("--robust=buffer", f"--on-failure={mode}")
    _, findings, report = run([source], *given, "--buffer=0:0=2", flags=flags)
    assert findings == [Finding((3,), 2, severity="warning"), Finding((4,), 2)]
    assert report["abortCount"] == 2
assert (
    tool("shader-run", source, *given, "--buffer=0:0=1", "--robust=buffer").count("warning: index")
    == 1
)

# A subview's bad index is one finding, though its element lies within the buffer.
Path("f.mlir").write_text("""shader.entry compute @main(%i: index builtin(LocalInvocationIndex),
    %a: memref<2x2xi32> storage(0, 0), %b: memref<?xi32> storage(0, 1)) workgroup_size(4, 1, 1) {
  %row = memref.subview %a[0, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1]>>
  %v = memref.load %row[%i] : memref<2xi32, strided<[1]>>
  memref.store %v, %b[%i] : memref<?xi32>
  shader.return
}""")
buffers, findings, _ = run(["f.mlir"], "--buffer=0:0=1,2,3,4", "--buffer=0:1=9,9,9")
assert buffers["b"] == [1, 2, 0] and findings == [Finding((4,), 2), Finding((5,), 1)]

# Chains of calls are exponential in the size of a program.
calls = "".join(f"uint f{n + 1}() {{ return f{n}()\n + f{n}(); }}\n" for n in range(40))
source = glsl("g.comp", HEAD + f"uint f0() {{ return a[i]; }}\n{calls}void main() {{ f40(); }}")
refused(
    "shader-compile", source, "-o", "no.spv", "--on-failure=continue", "--abort=report",
    saying="more than the limit of 65536 checks that go on",
)  # fmt: skip
