# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Pointers that are stepped, chosen, stored, passed and returned."""

from pathlib import Path

from support.hosts import tool
from support.marked import read_buffers

# Each case reads the element `at` of a = [10, 11, 12, 13] into io[0], unless it says otherwise.
MODULE = """
OpCapability Shader
OpCapability VariablePointers
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %io "io"
OpName %a "a"
OpName %b "b"
OpName %pairs "pairs"
OpDecorate %words ArrayStride 4
OpDecorate %twos ArrayStride 8
OpDecorate %pw ArrayStride 4
OpDecorate %p2 ArrayStride 8
OpMemberDecorate %Words 0 Offset 0
OpMemberDecorate %Twos 0 Offset 0
OpMemberDecorate %Two 0 Offset 0
OpMemberDecorate %Two 1 Offset 4
OpDecorate %Words Block
OpDecorate %Twos Block
BINDINGS
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%u = OpTypeInt 32 0
%c0 = OpConstant %u 0
%c1 = OpConstant %u 1
%back = OpConstant %u 4294967295
%words = OpTypeRuntimeArray %u
%Words = OpTypeStruct %words
%Two = OpTypeStruct %u %u
%twos = OpTypeRuntimeArray %Two
%Twos = OpTypeStruct %twos
%pWords = OpTypePointer StorageBuffer %Words
%pTwos = OpTypePointer StorageBuffer %Twos
%pw = OpTypePointer StorageBuffer %u
%p2 = OpTypePointer StorageBuffer %Two
%pLocal = OpTypePointer Function %pw
%pPrivate = OpTypePointer Private %pw
%null = OpConstantNull %pw
%io = OpVariable %pWords StorageBuffer
%a = OpVariable %pWords StorageBuffer
%b = OpVariable %pWords StorageBuffer
%pairs = OpVariable %pTwos StorageBuffer
%kept = OpVariable %pPrivate Private
%stepping = OpTypeFunction %pw %pw %u
%reading = OpTypeFunction %u
%advance = OpFunction %pw None %stepping
%from = OpFunctionParameter %pw
%by = OpFunctionParameter %u
%l1 = OpLabel
%moved = OpPtrAccessChain %pw %from %by
OpReturnValue %moved
OpFunctionEnd
%readKept = OpFunction %u None %reading
%l2 = OpLabel
%held = OpLoad %pw %kept
%got = OpLoad %u %held
OpReturnValue %got
OpFunctionEnd
%main = OpFunction %void None %fn
%entry = OpLabel
%local = OpVariable %pLocal Function
%io0 = OpAccessChain %pw %io %c0 %c0
%a0 = OpAccessChain %pw %a %c0 %c0
%b0 = OpAccessChain %pw %b %c0 %c0
%at = OpLoad %u %io0
%isFar = OpUGreaterThan %bool %at %c1
BODY
OpStore %io0 %v
OpReturn
OpFunctionEnd
""".replace(
    "BINDINGS",
    "\n".join(
        f"OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}"
        for binding, name in enumerate(["io", "a", "b", "pairs"])
    ),
)
READ = "; %v = OpLoad %u %p"
A = "index 4 is out of bounds for `a` (set 0, binding 1) of length 4"
CASES = {
    # It ends one past what it read last, which is no failure.
    "loop": (
        """OpBranch %loop; %loop = OpLabel; %p = OpPhi %pw %a0 %entry %next %loop
        %k = OpPhi %u %c0 %entry %k1 %loop; %v = OpLoad %u %p; %next = OpPtrAccessChain %pw %p %c1
        %k1 = OpIAdd %u %k %c1; %more = OpULessThan %bool %k %at; OpLoopMerge %out %loop None
        OpBranchConditional %more %loop %out; %out = OpLabel""",
        A,
    ),
    "past the end and back": (
        """%end = OpPtrAccessChain %pw %a0 %c1; %far = OpPtrAccessChain %pw %end %at
        %p = OpPtrAccessChain %pw %far %back"""
        + READ,
        A,
    ),
    "a step from a choice": (
        "%q = OpSelect %pw %isFar %a0 %b0; %p = OpPtrAccessChain %pw %q %at" + READ,
        "index 4 is out of bounds for `a` (set 0, binding 1) or `b` (set 0, binding 2) of length 4",
    ),
    "a choice of buffers": (
        "%q = OpSelect %pWords %isFar %a %b; %p = OpAccessChain %pw %q %c0 %at" + READ,
        "index 4 is out of bounds for an array (storage class StorageBuffer) of length 4",
    ),
    "a variable and a branch": (
        """OpStore %local %null; OpSelectionMerge %join None; OpBranchConditional %isFar %yes %join
        %yes = OpLabel; %q = OpAccessChain %pw %a %c0 %at; OpStore %local %q; OpBranch %join
        %join = OpLabel; %p = OpLoad %pw %local"""
        + READ,
        A,
    ),
    "a call": ("%p = OpFunctionCall %pw %advance %a0 %at" + READ, A),
    "a global": (
        "%q = OpAccessChain %pw %a %c0 %at; OpStore %kept %q; %v = OpFunctionCall %u %readKept",
        A,
    ),
    "a step with a member": (
        "%q = OpAccessChain %p2 %pairs %c0 %c0; %p = OpPtrAccessChain %pw %q %at %c1" + READ,
        "index 4 is out of bounds for `pairs` (set 0, binding 3) of length 4",
    ),
}
GIVEN = ["--buffer=a=10,11,12,13", "--buffer=b=1", "--buffer=pairs=0,10,0,11,0,12,0,13"]


def run(at: int, *flags: str, status: int = 0) -> tuple[float, str]:
    given = [*GIVEN, f"--buffer=io={at}", "--print=io", "--check=bounds"]
    output = tool("shader-run", "in.spv", *given, *flags, status=status)
    assert "not checked:" not in output, output
    return read_buffers(output)["io"][0], output


for name, (body, message) in CASES.items():
    print(name)
    Path("in.spvasm").write_text(MODULE.replace("BODY", body.replace(";", "\n")))
    tool("spirv-as", "--target-env", "spv1.3", "in.spvasm", "-o", "in.spv")
    for mode, left in [("abort", 4), ("continue", 0)]:
        assert run(3, f"--on-failure={mode}")[0] == 13
        value, output = run(4, f"--on-failure={mode}", status=2)
        assert value == left and output.count("error:") == 1 and message in output, output
    assert run(4, "--bounds=clamp")[0] in (0, 13)
    if name == "loop":
        assert f"warning: {A}" in run(4, "--robust=buffer")[1]
        assert "without --check=bounds" in tool("shader-compile", "in.spv", "-o", "out.spv")
    if name == "a variable and a branch":
        assert "index 0 is out of bounds" in run(0, "--on-failure=continue", status=2)[1]
    tool("shader-compile", "in.spv", "-o", "out.spv")
