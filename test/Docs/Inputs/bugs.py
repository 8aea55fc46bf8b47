"""One bug for each row of docs/what-is-caught.md.

The push constant `bad` is 1 for the bug, and 0 for its correct twin. A report must point at the
line that ends in `// HERE`.
"""

from typing import NamedTuple


class Shader(NamedTuple):
    """For shader-run. A compute shader has 8 invocations, and `i` is their index."""

    source: str
    flags: str = ""
    stage: str = "comp"


class Scenario(NamedTuple):
    """For test-layer-host, where only a program can make the mistake."""

    name: str
    shader: str


def compute(declarations, statements, flags=""):
    return Shader(f"{declarations}\nvoid main() {{\n{statements} // HERE\n}}", flags)


def mesh(statement):
    source = """layout(triangles, max_vertices = 8, max_primitives = 8) out;
void main() {
  SetMeshOutputsEXT(3, 1);
  if (i < 3) gl_MeshVerticesEXT[i].gl_Position = vec4(i & 1, i >> 1, 0, 1);
"""
    return Shader(f"{source}{statement} // HERE\n}}", "--size=2x2", "mesh")


def through(statement, flags, words="uint words[];"):
    block = f"layout(buffer_reference, buffer_reference_align = 4) buffer Words {{ {words} }};"
    pointer = "layout(binding = 1) buffer Pointer { Words to, other; };"
    return compute(block + pointer, statement, f"--memory=memory=zeros:16 {flags}")


TEXTURE = "layout(binding = 1) uniform sampler2D tex;"
IMAGE = "layout(binding = 1, r32ui) uniform uimage2D image;"
BUFFERS = "layout(binding = 1) buffer Each { uint word; } each[];"
FOUR = " ".join(f"--buffer=each[{k}]=0" for k in range(4))
STEPPED = """
OpCapability Shader
OpCapability VariablePointersStorageBuffer
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "bug.spvasm"
OpMemberName %Push 0 "bad"
OpDecorate %words ArrayStride 4
OpDecorate %step ArrayStride 4
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Push 0 Offset 0
OpDecorate %Data Block
OpDecorate %Push Block
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%word = OpTypeInt 32 0
%0 = OpConstant %word 0
%7 = OpConstant %word 7
%words = OpTypeRuntimeArray %word
%Data = OpTypeStruct %words
%Push = OpTypeStruct %word
%toData = OpTypePointer StorageBuffer %Data
%toPush = OpTypePointer PushConstant %Push
%step = OpTypePointer StorageBuffer %word
%data = OpVariable %toData StorageBuffer
%push = OpVariable %toPush PushConstant
%main = OpFunction %void None %signature
%entry = OpLabel
%pushed = OpLoad %Push %push
%bad = OpCompositeExtract %word %pushed 0
%first = OpAccessChain %step %data %0 %0
%last = OpPtrAccessChain %step %first %7
%past = OpPtrAccessChain %step %last %bad
OpLine %file 1 0
OpStore %past %7
OpReturn
OpFunctionEnd
"""

BUGS = {
    "The shader's own assert or abort": compute(
        "",
        'if (bad == 1) { debugPrintfEXT("no"); debugPrintfEXT("shaderdialect.abort"); }',
    ),
    "An index past the end of a storage buffer": compute("", "data[i + bad] = 1;"),
    "An index that runs into the next member of a buffer": compute(
        "layout(binding = 1) buffer B { uint inner[8], after; };", "inner[i + bad] = 1;"
    ),
    "A uniform block that is bound with too short a range": compute(
        "layout(binding = 1) uniform U { uvec4 near, far; };",
        "if (bad == 1) data[i] = far.x; else data[i] = near.x;",
        "--range=U=16",
    ),
    "An index past a local array": compute("", "uint own[2] = {i, 1}; data[i] = own[1 + bad];"),
    "An index past a workgroup array": compute("shared uint tile[8];", "tile[i + bad] = 1;"),
    "An index past a vector": compute("", "data[i] = uvec2(i, 1)[1 + bad];"),
    "A fetch outside a texture": compute(
        TEXTURE, "data[i] = uint(texelFetch(tex, ivec2(i + bad, 0), 0).x);", "--image=tex=8x1"
    ),
    "A fetch from a level that does not exist": compute(
        TEXTURE, "data[i] = uint(texelFetch(tex, ivec2(0), bad).x);", "--image=tex=8x8"
    ),
    "A fetch of a sample that does not exist": compute(
        "layout(binding = 1) uniform sampler2DMS many;",
        "data[i] = uint(texelFetch(many, ivec2(0), 3 + bad).x);",
    ),
    "A write outside a storage image": compute(
        IMAGE, "imageStore(image, ivec2(i + bad, 0), uvec4(1));", "--image=image=8x1"
    ),
    "A fetch past a texel buffer": compute(
        "layout(binding = 1) uniform usamplerBuffer row;",
        "data[i] = texelFetch(row, int(i) + bad).x;",
        "--buffer=row=range:8",
    ),
    "A cooperative matrix that ends past its buffer": compute(
        "#pragma use_vulkan_memory_model\nlayout(binding = 1) buffer C { float c[]; };",
        "coopMatStore(coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1), c, 4 * bad, 8, 0);",
        "--buffer=C=zeros:64",
    ),
    "A pointer that is stepped past its buffer": Shader(STEPPED, stage="spvasm"),
    "A mesh output past the count that was set": mesh(
        "if (i <= bad) gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2);"
    ),
    "A vertex number past that count": mesh(
        "if (i == 0) gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2 + bad);"
    ),
    "A tessellation input past the patch": Shader(
        "layout(vertices = 3) out;\nvoid main() {\n"
        "gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID + bad].gl_Position; // HERE\n}",
        "--size=2x2",
        "tesc",
    ),
    "An index past the real length of a descriptor array": compute(
        BUFFERS, "data[i] = each[3 + bad].word;", FOUR
    ),
    "A descriptor that was never written": Scenario("descriptors partial", "buffers"),
    "A descriptor whose buffer was destroyed": Scenario("descriptors buffer", "buffers"),
    "An index that differs between invocations without `nonuniformEXT`": compute(
        BUFFERS, "data[i] = each[i % 4 * bad].word;", FOUR
    ),
    "A null address": through(
        "data[i] = Words(uint64_t(to) * (1 - bad)).words[i];", "--set=to=&memory"
    ),
    "A misaligned address": through(
        "data[i] = Words(uint64_t(to) + 2 * bad).words[i];", "--set=to=&memory"
    ),
    "A run past the end of a buffer": through("to.words[8 + i + bad] = 1;", "--set=to=&memory"),
    "An index that leads from one buffer into another": through(
        "to.words[bad * int((uint64_t(other) - uint64_t(to)) / 4) + i] = 1;",
        "--memory=more=zeros:16 --set=to=&memory --set=other=&more",
    ),
    "An address in a destroyed buffer": Scenario("addresses destroyed", "pointer"),
    "An index past a fixed array behind an address": through(
        "to.inner[i + bad] = 1;", "--set=to=&memory", "uint inner[8], after;"
    ),
    "A run into the next allocation that the program made within one buffer": through(
        "to.words[i + bad] = 1;", "--set=to=&memory"
    ),
    "A race on workgroup memory": compute(
        "shared uint tile[8];",
        "tile[i] = i; if (bad == 0) barrier(); data[i] = tile[7 - i];",
    ),
    "A race on a buffer": compute("", "data[i >> bad] = i;"),
    "A race on a coherent buffer": compute(
        "layout(binding = 1) coherent buffer B { uint words[8]; };", "words[i >> bad] = i;"
    ),
    "A race on an image": compute(
        IMAGE, "imageStore(image, ivec2(i >> bad, 0), uvec4(i));", "--image=image=8x1"
    ),
    "The use of a local variable that was never written": compute(
        "", "uint x; if (i >= bad) x = 1; data[i] = x;"
    ),
    "The same for workgroup memory": compute(
        "shared uint tile[8];", "if (i >= bad) tile[i] = 1; barrier(); data[i] = tile[7 - i];"
    ),
    "A barrier that part of a workgroup misses": compute("", "if (i >= bad) barrier();"),
    "An integer division by zero": compute("", "data[i] = 7u / uint(1 - bad);"),
    "Signed overflow": compute("", "data[i] = 0x7fffffff + bad;", "--check=overflow"),
    "Unsigned overflow": compute("", "data[i] = 0xffffffffu + uint(bad);", "--check=overflow"),
    "A shift by the width or more": compute("", "data[i] = i << (31 + bad);"),
    "Arithmetic that gives a NaN, which the shader does not test for": compute(
        "",
        "data[i] = floatBitsToUint(uintBitsToFloat(0x7f800000 * bad) * (1 - bad));",
        "--check=nan",
    ),
    "A float that does not fit its integer": compute("", "data[i] = uint(0.5 - 2 * bad);"),
    "A shuffle from an invocation that is not active": compute(
        "", "if (i >= bad) data[i] = subgroupShuffle(i, 0);"
    ),
}
