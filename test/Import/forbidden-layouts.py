# wgpu uses one type, with its layout, for a buffer and for local and workgroup variables. spirv-val
# rejects that and drivers accept it, so we drop the layout where it does not belong.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.hosts import refused, tool

TEXT = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" INTERFACE
OpExecutionMode %main LocalSize 1 1 1
OpName %Io "Io"
OpDecorate %pair ArrayStride 8
OpMemberDecorate %Item 0 Offset 0
OpMemberDecorate %Item 1 Offset 16
OpMemberDecorate %Io 0 Offset 0
OpDecorate %Io Block
OpDecorate %io DescriptorSet 0
OpDecorate %io Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%u = OpTypeInt 32 0
%c0 = OpConstant %u 0
%c1 = OpConstant %u 1
%c2 = OpConstant %u 2
%pair = OpTypeArray %u %c2
%Item = OpTypeStruct %pair %u
%Io = OpTypeStruct %Item
%none = OpConstantNull %Item
%pIo = OpTypePointer StorageBuffer %Io
%pItem = OpTypePointer StorageBuffer %Item
%pLocal = OpTypePointer Function %Item
%pShared = OpTypePointer Workgroup %Item
%pWord = OpTypePointer Function %u
%io = OpVariable %pIo StorageBuffer
%tile = OpVariable %pShared Workgroup
%main = OpFunction %void None %fn
%e = OpLabel
%local = OpVariable %pLocal Function %none
%item = OpAccessChain %pItem %io %c0
%loaded = OpLoad %Item %item
OpStore %local %loaded
%index = OpCompositeExtract %u %loaded 1
%word = OpAccessChain %pWord %local %c0 %index
OpStore %word %c2
OpCopyMemory %tile %local
%back = OpLoad %Item %tile
OpStore %item %back
OpReturn
OpFunctionEnd
"""


def assemble(text, version):
    Path("in.spvasm").write_text(text.replace("INTERFACE", "%io %tile" * (version != "1.3")))
    tool("spirv-as", "--target-env", f"spv{version}", "in.spvasm", "-o", "in.spv")


for version in ("1.3", "1.6"):
    assemble(TEXT, version)
    assert "10684" in tool("spirv-val", "--target-env", "vulkan1.3", "in.spv", status=1)
    tool("shader-compile", "in.spv", "-o", "out.spv")
    tool("spirv-val", "--target-env", "vulkan1.3", "out.spv")
    Path("in.bin").write_bytes(bytes([7, 0, 0, 0] * 4 + [1, 0, 0, 0]))
    tool("shader-run", "in.spv", "--buffer", "Io=in.bin", "--save", "Io=out.bin")
    assert list(Path("out.bin").read_bytes()[::8]) == [7, 2, 1]

# Another error is still refused.
assemble(TEXT.replace("OpStore %word %c2", "OpStore %word %loaded"), "1.6")
refused("shader-compile", "in.spv", "-o", "out.spv", saying="invalid SPIR-V")
