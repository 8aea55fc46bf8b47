# A bad pointer is a failure only if it is followed.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.hosts import tool

# words[0] is an index, and words[1] the limit below which the shader uses it.
HEAD = """
OpCapability Shader
OpCapability VariablePointersStorageBuffer
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %main "main"
OpName %Io "Io"
OpName %io "io"
OpMemberName %Io 0 "words"
OpDecorate %words ArrayStride 4
OpMemberDecorate %Io 0 Offset 0
OpDecorate %Io Block
OpDecorate %io DescriptorSet 0
OpDecorate %io Binding 0
OpDecorate %pw ArrayStride 4
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%u = OpTypeInt 32 0
%c0 = OpConstant %u 0
%c1 = OpConstant %u 1
%c2 = OpConstant %u 2
%c3 = OpConstant %u 3
%c4 = OpConstant %u 4
%words = OpTypeRuntimeArray %u
%Io = OpTypeStruct %words
%pIo = OpTypePointer StorageBuffer %Io
%pw = OpTypePointer StorageBuffer %u
%io = OpVariable %pIo StorageBuffer
%pick = OpTypeFunction %u %pw %bool
%minus2 = OpConstant %u 4294967294
%maybe = OpFunction %u None %pick
%from = OpFunctionParameter %pw
%does = OpFunctionParameter %bool
%start = OpLabel
OpSelectionMerge %no None
OpBranchConditional %does %yes %no
%yes = OpLabel
%got = OpLoad %u %from
OpReturnValue %got
%no = OpLabel
OpReturnValue %c4
OpFunctionEnd
%main = OpFunction %void None %fn
%e = OpLabel
%p0 = OpAccessChain %pw %io %c0 %c0
%p1 = OpAccessChain %pw %io %c0 %c1
%p2 = OpAccessChain %pw %io %c0 %c2
%at = OpLoad %u %p0
%limit = OpLoad %u %p1
%wanted = OpAccessChain %pw %io %c0 %at
%ok = OpULessThan %bool %at %limit
"""
LOAD = "\n%v = OpLoad %u %chosen"
# Each with the result for a bad index that is not used, for a good one, and a bad one's message.
CASES = [
    ("%chosen = OpSelect %pw %ok %wanted %p2" + LOAD, 20, 30, "index 5 "),
    (
        "%bad = OpLogicalNot %bool %ok\n%inner = OpSelect %pw %bad %p2 %wanted\n"
        "%chosen = OpSelect %pw %ok %inner %p1" + LOAD,
        4,
        30,
        "index 5 ",
    ),
    ("%v = OpFunctionCall %u %maybe %wanted %ok", 4, 30, "index 5 "),
    (
        "%chosen = OpSelect %pw %ok %wanted %p2\n%v = OpFunctionCall %u %maybe %chosen %ok",
        4,
        30,
        "index 5 ",
    ),
    (
        "%by = OpSelect %u %ok %c0 %minus2\n%chosen = OpPtrAccessChain %pw %wanted %by" + LOAD,
        30,
        30,
        "index 5 ",
    ),
]
for body, unused, used, message in CASES:
    Path("in.spvasm").write_text(f"{HEAD}{body}\nOpStore %p0 %v\nOpReturn\nOpFunctionEnd\n")
    tool("spirv-as", "--target-env", "spv1.3", "in.spvasm", "-o", "in.spv")
    for flags in ([], ["-O0"], ["--bounds=clamp"]):
        run = ("shader-run", "in.spv", "--print", "Io", *flags, "--buffer")
        assert f"[{unused}, 4, 20, 30]" in tool(*run, "Io=5,4,20,30"), body
        assert f"[{used}, 4, 20, 30]" in tool(*run, "Io=3,4,20,30"), body
    assert "[30, 9, 20, 30]" in tool(*run, "Io=5,9,20,30"), body
    assert message in tool("shader-run", "in.spv", "--buffer", "Io=5,9,20,30", status=2), body
