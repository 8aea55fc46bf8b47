# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Reports that go to a device address, and the host's tables by either way."""

import json
import os
from pathlib import Path

from support.hosts import glsl, refused, tool

PLACES = ["push:120", "spec:7"]
DATA = "layout(binding = 0) buffer Data { uint data[]; };\n"


def build(source, place, *flags, target="vulkan1.2"):
    binary = f"{source}.out.spv"
    where = f"--report-address={place}"
    tool("shader-compile", source, "-o", binary, "--abort=report", where, *flags)
    tool(os.environ["SHADER_NEWEST_SPIRV_VAL"], "--target-env", target, binary)
    text = tool("spirv-dis", binary)
    assert "Int64" not in text and "shader_report " not in text
    return binary


def run(*binaries, words=256, tables=""):
    """The host's buffer, and the decoded report."""
    data = list(map(int, tool("test-address-host", words, "dump", tables, *binaries).split()))
    if words in ("null", 0):
        assert not any(Path("dump").read_bytes())
        return data, None
    failed = any(Path("dump").read_bytes()[:4])
    return data, json.loads(tool("shader-report", "--json", *binaries, "dump", status=2 * failed))


def findings(report):
    return sorted((a["stage"], a["count"], a["command"]) for a in report["aborts"])


# The shader's own push constants keep their values, wherever the address lies among them.
COMPUTE = (
    DATA
    + """#extension GL_EXT_debug_printf : require
layout(local_size_x = 8) in;
layout(push_constant) uniform P { uint one; layout(offset = 16) uint five[2]; } p;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i == 0) debugPrintfEXT("hello %u", p.five[1]);
  data[i + 11] = p.one + p.five[i & 1];
}"""
)
STORED = [*range(100, 111), 6, 7, 6, 7, 6]
for target in ["vulkan1.0", "vulkan1.2"]:
    source = glsl("a.comp", COMPUTE, target)
    for place in [*PLACES, "push:4"]:
        binary = build(source, place, target=target)
        data, report = run(binary)
        assert data == STORED, data
        assert findings(report) == [("compute", 3, 77)]
        assert report["aborts"][0]["values"][1]["value"] == 16
        assert [(p["message"], p["command"]) for p in report["prints"]] == [("hello 6", 77)]
        assert Path("dump").read_bytes()[4:8] == b"\2\0DS"

# With no root or no buffer the shader only stops; with a short one it counts.
for place in PLACES:
    binary = build(source, place)
    assert run(binary, words="null")[0] == run(binary, words=0)[0] == STORED
    for words in [1, 15, 16, 20]:
        report = run(binary, words=words)[1]
        assert report["abortCount"] == report["unrecordedAborts"] == 3

# An invocation that goes on reports at its end, through the same address.
binary = build(source, "push:4", "--on-failure=continue")
data, report = run(binary)
assert data == STORED == run(binary, words="null")[0]
assert findings(report) == [("compute", 3, 77)] and not report["aborts"][0]["stopped"]
assert "for `data` (set 0, binding 0) of length 16" in report["aborts"][0]["message"]

# Other stages, of which only one has push constants; and the Vulkan memory model.
VERTEX = """layout(push_constant) uniform P { uint one; } p;
void main() {
  vec2 corners[3] = {vec2(-1, -1), vec2(3, -1), vec2(-1, 3)};
  gl_Position = vec4(corners[gl_VertexIndex], 0, 1);
  float none[2] = {0, 0};
  gl_Position.z = none[gl_VertexIndex * p.one];
}"""
FRAGMENT = """layout(location = 0) out vec4 color;
void main() { float row[3] = {0, 1, 2}; color = vec4(row[int(gl_FragCoord.x)]); }"""
MESH = """#extension GL_EXT_mesh_shader : require
layout(local_size_x = 4) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() {
  SetMeshOutputsEXT(3, 1);
  gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
  gl_MeshVerticesEXT[gl_LocalInvocationIndex].gl_Position = vec4(0);
}"""
MODEL = "#pragma use_vulkan_memory_model\n#extension GL_KHR_memory_scope_semantics : require\n"
for place, model in zip(PLACES, ["", MODEL], strict=True):
    vertex = build(glsl("a.vert", model + VERTEX), place)
    fragment = build(glsl("a.frag", model + FRAGMENT), place)
    assert findings(run(vertex, fragment)[1]) == [("fragment", 4, 77), ("vertex", 1, 77)]
    run(vertex, fragment, words="null")
    assert findings(run(build(glsl("a.mesh", model + MESH), place), fragment)[1]) == [
        ("mesh", 1, 77)
    ]

# A block that is loaded whole, and a module that has the older extension for addresses.
Path("whole.spvasm").write_text("""
OpCapability Shader
OpCapability PhysicalStorageBufferAddresses
OpExtension "SPV_EXT_physical_storage_buffer"
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %P Block
OpMemberDecorate %P 0 Offset 0
OpMemberDecorate %P 1 Offset 8
%void = OpTypeVoid
%signature = OpTypeFunction %void
%u32 = OpTypeInt 32 0
%two = OpConstant %u32 2
%P = OpTypeStruct %u32 %u32
%pushed = OpTypePointer PushConstant %P
%p = OpVariable %pushed PushConstant
%Pair = OpTypeArray %u32 %two
%pairs = OpTypePointer Private %Pair
%words = OpTypePointer Private %u32
%pair = OpVariable %pairs Private
%main = OpFunction %void None %signature
%start = OpLabel
%copy = OpCopyObject %pushed %p
%all = OpLoad %P %copy
%three = OpCompositeExtract %u32 %all 1
%at = OpAccessChain %words %pair %three
OpStore %at %two
OpReturn
OpFunctionEnd
""")
tool("spirv-as", "--target-env", "vulkan1.1", "whole.spvasm", "-o", "whole.spv")
report = run(build("whole.spv", "push:16", target="vulkan1.1"))[1]
assert report["aborts"][0]["message"].startswith("index 3 is out of bounds")

# Tables, with indices that are the same in all invocations and that are not.
Path("tables.mlir").write_text("""
shader.entry compute @main(%i: index builtin(LocalInvocationIndex),
    %data: memref<16xi32> storage(0, 0)) workgroup_size(4, 1, 1) {
  %c4 = arith.constant 4 : index
  %far = arith.constant 1000000000 : i32
  %own = arith.index_cast %i : index to i32
  %a = shader.host_length 2
  %b = shader.host_word 2[%own]
  %c = shader.host_word 0[%own]
  %none = shader.host_word 1[%a]
  %past = shader.host_word 2[%far]
  %d = arith.addi %none, %past : i32
  %j = arith.addi %i, %c4 : index
  %k = arith.addi %j, %c4 : index
  %l = arith.addi %k, %c4 : index
  memref.store %a, %data[%i] : memref<16xi32>
  memref.store %b, %data[%j] : memref<16xi32>
  memref.store %c, %data[%k] : memref<16xi32>
  memref.store %d, %data[%l] : memref<16xi32>
  shader.return
}
""")
READ = [3, 3, 3, 3, 7, 8, 9, 0, 5, 0, 0, 0, 0, 0, 0, 0]
for place in PLACES:
    binary = build("tables.mlir", place)
    assert run(binary, tables="5;;7,8,9")[0] == READ
    assert run(binary, tables="5;;7,8,9", words="null")[0] == [0] * 16
ROOT = "0,0,0,0, 13,0,1, 0,0,0, 14,0,3, 5, 7,8,9".replace(" ", "")
for slot, flags in [("0:2", []), ("1:5", ["--table-binding=1:5", "--abort=exit"])]:
    assert str(READ) in tool("shader-run", "tables.mlir", f"--buffer={slot}={ROOT}", *flags)
assert str([0] * 16) in tool("shader-run", "tables.mlir", "--buffer=0:2=0")


def refuses(*flags, saying, source=source):
    refused("shader-compile", source, "-o", "no.spv", "--abort=report", *flags, saying=saying)


refuses("--report-address=push:12", saying="'five' has bytes 16 to 23, which overlap")
refuses("--report-address=push:6", saying="is not push:OFFSET or spec:ID")
refuses("--report-address=spec:4294967295", saying="is not push:OFFSET or spec:ID")
refuses("--table-binding=0:0", source="tables.mlir", saying="choose another with --table-binding")
refuses(
    "--report-address=spec:2",
    source=glsl(
        "b.comp", DATA + "layout(constant_id = 3) const int n = 0; void main() { data[n] = 1; }"
    ),
    saying="specialization constant 3 is also",
)
refused("shader-run", source, "--report-address=spec:0", saying="reports through a device address")
refused("shader-run", "--no-compile", build(source, "push:4"), saying="through a device address")
