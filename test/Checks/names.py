# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A message has the user's names, and not those that a compiler made up."""

from pathlib import Path

from support.hosts import tool
from support.marked import Marked

Marked(
    "a.comp",
    """#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
struct Light { int levels[2]; };
layout(buffer_reference) buffer Node { int inner[4]; int after; };
layout(push_constant) uniform P { Node head; int k; };
layout(binding = 0) buffer Out { int seen; Light light; };
const int WEIGHTS[5] = int[](2, 3, 5, 7, 11);
int pick(int list[3]) { return list[k]; } // error: index 5 is out of bounds for `list` of length 3
Light make() { return light; }
void main() {
  switch (gl_LocalInvocationIndex) {
  case 0: seen = WEIGHTS[k]; break; // error: index 5 is out of bounds for a constant array of length 5
  case 1: seen = pick(int[](k, k, k)); break;
  case 2: seen = make().levels[k]; break; // error: index 5 is out of bounds for `levels` of length 2
  case 3: seen = head.inner[k]; break; // error: index 5 is out of bounds for `head.inner` of length 4
  }
}""",
).fails("--memory=node:u32=zeros:16", "--set=head=&node", "--set=k=5")

Path("b.hlsl").write_text("""
RWStructuredBuffer<uint> list : register(u0);
RWByteAddressBuffer raw : register(u1);
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
  if (i == 0) list[i + 2] = 1; else raw.Store(i * 32, 1);
}""")
tool("glslang", "-V", "-g", "-D", "-e", "main", "-S", "comp", "b.hlsl", "-o", "b.spv")
output = tool("shader-run", "b.spv", "--buffer=0:0=zeros:2", "--buffer=0:1=zeros:4", status=2)
assert "index 2 is out of bounds for `list` of length 2\n" in output, output
assert "index 8 is out of bounds for `raw` of length 4 (byte 32 of 16 bytes)\n" in output, output

# In the manner of Slang and DXC: the access chain has the line, and the load has none.
MODULE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "kernel.src"
OpName %main "main"
OpName %data "{variable}"
OpName %Block "{block}"
OpMemberName %Block 0 "{member}"
OpDecorate %words ArrayStride 4
OpMemberDecorate %Block 0 Offset 0
OpDecorate %Block Block
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%u = OpTypeInt 32 0
%c0 = OpConstant %u 0
%words = OpTypeRuntimeArray %u
%Block = OpTypeStruct %words
%pBlock = OpTypePointer StorageBuffer %Block
%pw = OpTypePointer StorageBuffer %u
%data = OpVariable %pBlock StorageBuffer
%main = OpFunction %void None %fn
%entry = OpLabel
%first = OpAccessChain %pw %data %c0 %c0
%at = OpLoad %u %first
OpLine %file 6 24
%p = OpAccessChain %pw %data %c0 %at
OpNoLine
%v = OpLoad %u %p
OpStore %first %v
OpReturn
OpFunctionEnd
"""
for variable, block, member, message in [
    ("ps", "StructuredBuffer", "__member0", "index 3 is out of bounds for `ps` of length 2"),
    ("ps", "_Array_std430_uint", "data", "index 3 is out of bounds for `ps` of length 2"),
    ("ps", "Points", "data", "index 3 is out of bounds for `ps.data` of length 2"),
    ("$Globals", "type.$Globals", "list", "index 3 is out of bounds for `list` of length 2"),
    ("raw", "type.RWByteAddressBuffer", "", "byte 12 is out of bounds for `raw` of 8 bytes"),
    ("", "", "", "index 3 is out of bounds for an array (set 0, binding 0) of length 2"),
]:
    Path("c.spvasm").write_text(MODULE.format(variable=variable, block=block, member=member))
    tool("spirv-as", "--target-env", "spv1.3", "c.spvasm", "-o", "c.spv")
    output = tool("shader-run", "c.spv", "--buffer=0:0=3,0", status=2)
    assert f"error: {message}\n  at main (kernel.src:6:24)" in output, output
