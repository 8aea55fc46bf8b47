# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Shapes of access through device addresses that the random programs do not have."""

import os
import re

from support.hosts import assemble, glsl, tool

os.environ["GALLIVM_PERF"] = "nopt"
HEAD = """#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(binding = 0) buffer Out { uint result; };
"""


def check(shader, flags, errors=(), says=(), mode="continue"):
    output = tool("shader-run", shader, f"--on-failure={mode}", *flags, status=2 if errors else 0)
    assert re.findall("^error: (.*)", output, re.M) == list(errors), output
    for text in says:
        assert text in output, output


# Every invocation follows the same bad link, which lavapipe would read even with none active. The
# link that was not read is null, and so the walk ends.
walk = glsl(
    "walk.comp",
    HEAD
    + """layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 8) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; };
layout(push_constant) uniform Push { Node head; };
void main() {
  uint length = 0;
  for (Node node = head; uvec2(node) != uvec2(0); node = node.next) ++length;
  result = length;
}""",
)
WILD = ["the read of 8 bytes at `node.next` is outside every buffer, at address 0x2000"]
for mode, length in [("continue", 2), ("abort", 0)]:
    check(walk, ["--memory=a:u64=0", "--set=head=&a"], says=["Out = 1"], mode=mode)
    check(walk, ["--memory=a:u64=8192", "--set=head=&a"], WILD, [f"Out = {length}"], mode)

# A column of a row-major matrix ends in its last row. Padding after a vector is not part of it. The
# module has the extension that allows no pairs of words.
layouts = glsl(
    "layouts.comp",
    """#extension GL_EXT_buffer_reference : require
layout(binding = 0) buffer Out { uint result; };
layout(buffer_reference, row_major) buffer Rows { mat4 m; };
layout(buffer_reference, buffer_reference_align = 4) buffer Points { uvec3 at[]; };
layout(push_constant) uniform Push { Rows rows; Points points; uint column; };
void main() { result = uint(dot(rows.m[column], vec4(1)) + dot(points.at[1], vec3(1))); }""",
    target="vulkan1.1",
)
BOUND = ["--set=rows=&a", "--set=points=&b", "--memory=b=range:7"]
check(layouts, [*BOUND, "--memory=a:f32=range:14", "--set=column=1"], says=["Out = 43"])
check(
    layouts,
    [*BOUND, "--memory=a:f32=range:14", "--set=column=2"],
    [
        'the read of 52 bytes at `rows.m[]` is out of bounds, at offset 8 of buffer "a", which has 56 bytes'
    ],
    ["Out = 15"],
)

# Slang indexes a pointer by a step, here of 64 bits; and a copy has two accesses.
steps = assemble(
    "steps.spv",
    "OpCapability PhysicalStorageBufferAddresses\nOpCapability Int64",
    modes="""OpName %Push "Push"
OpMemberName %Push 0 "from"
OpMemberName %Push 1 "to"
OpMemberName %Push 2 "by"
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 0
OpMemberDecorate %Push 1 Offset 8
OpMemberDecorate %Push 2 Offset 16
OpDecorate %address ArrayStride 4""",
    types="""%u32 = OpTypeInt 32 0
%i64 = OpTypeInt 64 1
%c0 = OpConstant %u32 0
%c1 = OpConstant %u32 1
%c2 = OpConstant %u32 2
%address = OpTypePointer PhysicalStorageBuffer %u32
%Push = OpTypeStruct %address %address %i64
%toPush = OpTypePointer PushConstant %Push
%toAddress = OpTypePointer PushConstant %address
%toLong = OpTypePointer PushConstant %i64
%push = OpVariable %toPush PushConstant""",
    code="""%p0 = OpAccessChain %toAddress %push %c0
%p1 = OpAccessChain %toAddress %push %c1
%p2 = OpAccessChain %toLong %push %c2
%from = OpLoad %address %p0
%to = OpLoad %address %p1
%by = OpLoad %i64 %p2
%element = OpPtrAccessChain %address %from %by
OpCopyMemory %to %element Aligned 4""",
    addressing="PhysicalStorageBuffer64",
    interface="%push",
)
BOUND = ["--memory=a=5,6,7", "--memory=b=9"]
check(steps, [*BOUND, "--set=from=&a+12", "--set=to=&b", "--set=by=-2"], says=["b = [6]"])
check(
    steps,
    [*BOUND, "--set=from=&a", "--set=to=&b", f"--set=by={2**32}"],
    [
        'the read of 4 bytes at `from` is out of bounds, at offset 2147483647 or beyond of buffer "a", which has 12 bytes'
    ],
    ["b = [0]"],
)
check(
    steps,
    [*BOUND, "--set=from=&a", "--set=to=&b+2"],
    ['the write of 4 bytes at `to` is out of bounds, at offset 2 of buffer "b", which has 4 bytes'],
    ["b = [9]"],
)

# The shader only stores bytes, and a cast of their address must still be valid.
narrow = glsl(
    "narrow.comp",
    """#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_8bit_storage : require
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t at[]; };
layout(push_constant) uniform Push { Bytes bytes; uint index; };
void main() { bytes.at[index] = uint8_t(index); }""",
)
check(narrow, ["--memory=a:u8=9,9,9,9", "--set=bytes=&a", "--set=index=3"], says=["[9, 9, 9, 3]"])

matrix = glsl(
    "matrix.comp",
    """#extension GL_EXT_buffer_reference : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in;
layout(buffer_reference) buffer Floats { float at[]; };
layout(push_constant) uniform Push { Floats floats; uint stride; };
void main() {
  coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> ones = coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1);
  coopMatStore(ones, floats.at, 0, stride, gl_CooperativeMatrixLayoutRowMajor);
}""",
    target="vulkan1.3",
)
BOUND = ["--memory=a:f32=zeros:64", "--set=floats=&a"]
check(matrix, [*BOUND, "--set=stride=8"], says=["a = [1, 1", "1, 1]"])
check(
    matrix,
    [*BOUND, "--set=stride=12"],
    [
        'the last element of a cooperative matrix at `floats.at[]` is out of bounds, at offset 364 of buffer "a", which has 256 bytes'
    ],
    ["a = [0, 0"],
)
