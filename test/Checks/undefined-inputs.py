# Undefined values in each form of input, and in each kind of place that they are stored to.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.findings import Finding, glsl, run
from support.hosts import tool

UNINIT = ("--check=uninit,lane",)

# What an optimizer leaves of variables: OpUndef in phis, composites and constants.
ASSEMBLY = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id %io
OpExecutionMode %main LocalSize 4 1 1
OpName %io "io"
OpDecorate %id BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpMemberDecorate %Io 0 Offset 0
OpDecorate %Io Block
OpDecorate %io DescriptorSet 0
OpDecorate %io Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%u = OpTypeInt 32 0
%f = OpTypeFloat 32
%u2 = OpTypeVector %u 2
%f2 = OpTypeVector %f 2
%c0 = OpConstant %u 0
%c1 = OpConstant %u 1
%none = OpUndef %u
%none2 = OpUndef %f2
%half = OpConstantComposite %u2 %c1 %none
%words = OpTypeRuntimeArray %u
%Io = OpTypeStruct %words
%pIo = OpTypePointer StorageBuffer %Io
%pw = OpTypePointer StorageBuffer %u
%pi = OpTypePointer Input %u
%pl = OpTypePointer Function %u
%io = OpVariable %pIo StorageBuffer
%id = OpVariable %pi Input
%main = OpFunction %void None %fn
%start = OpLabel
%local = OpVariable %pl Function
%i = OpLoad %u %id
%own = OpAccessChain %pw %io %c0 %i
%first = OpIEqual %bool %i %c0
OpSelectionMerge %end None
OpBranchConditional %first %then %end
%then = OpLabel
OpStore %local %c1
OpBranch %end
%end = OpLabel
%phi = OpPhi %u %c1 %then %none %start
%float = OpConvertUToF %f %i
%inserted = OpCompositeInsert %f2 %float %none2 0
%bits = OpBitcast %u2 %inserted
%pair = OpCompositeConstruct %u2 %i %i
%shuffled = OpVectorShuffle %u2 %pair %pair 1 0xffffffff
{}
OpReturn
OpFunctionEnd
"""
for body, count in [
    ("OpStore %own %phi", 3),
    ("OpStore %own %c0", 0),
    ("%x = OpSelect %u %first %phi %i\nOpStore %own %x", 0),
    ("OpCopyMemory %own %local", 3),
    *(
        (f"%x = OpCompositeExtract %u %{vector} {index}\nOpStore %own %x", 4 * index)
        for vector in ("half", "bits", "shuffled")
        for index in (0, 1)
    ),
]:
    Path("bare.spvasm").write_text(ASSEMBLY.format(body))
    tool("spirv-as", "--target-env", "vulkan1.2", "bare.spvasm", "-o", "bare.spv")
    got = run(["bare.spv"], "--buffer", "io=zeros:4", flags=UNINIT, status=2 if count else 0)
    assert got.findings == [Finding((0,), count, "uninit")] * bool(count), (body, got)

# Memrefs, and an abort that leaves the store undone.
Path("memrefs.mlir").write_text("""\
shader.entry compute @main(%id: index builtin(LocalInvocationIndex),
    %dst: memref<?xi32> storage(0, 0),
    %tile: memref<2x4xi32> workgroup) workgroup_size(4, 1, 1) {
  %own = memref.alloca() : memref<4xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i32
  scf.for %k = %c0 to %id step %c1 {
    memref.store %seven, %own[%k] : memref<4xi32>
  }
  %x = memref.load %own[%c0] : memref<4xi32>
  memref.store %x, %tile[%c0, %id] : memref<2x4xi32>
  shader.barrier
  %last = arith.cmpi ugt, %id, %c2 : index
  %row = arith.select %last, %c1, %c0 : index
  %y = memref.load %tile[%row, %id] : memref<2x4xi32>
  memref.store %y, %dst[%id] : memref<?xi32>
  shader.return
}
""")
got = run(["memrefs.mlir"], "--buffer", "dst=zeros:4", flags=UNINIT)
assert got.findings == [Finding((18,), 1, "uninit")] * 2, got
declared = {
    each["invocation"][0]: each["other"]["frames"][0]["line"] for each in got.report["aborts"]
}
assert declared == {0: 4, 3: 3}, got.report
said = tool("shader-run", "memrefs.mlir", *UNINIT, "--buffer", "dst=fill:4:9", status=2)
assert "dst = [9, 7, 7, 9]" in said, said

# Debug information has the lines of declarations.
Path("lines.comp").write_text("""#version 460
layout(binding = 0) buffer Dst { uint dst[]; };
shared uint total;
void main() {
  dst[0] = total;
  uint sum;
  dst[1] = sum;
}
""")
tool("glslang", "-V", "-gVS", "--target-env", "vulkan1.2", "lines.comp", "-o", "lines.spv")
got = run(["lines.spv"], "--buffer", "Dst=zeros:2", flags=UNINIT)
lines = {
    each["frames"][0]["line"]: each["other"]["frames"][0]["line"] for each in got.report["aborts"]
}
assert lines == {5: 3, 7: 6}, got.report

# Only the components that an image has count.
image = glsl(
    "image.comp",
    """layout(binding = 0, rg32f) uniform writeonly image2D picture;
    void main() {
      vec4 texel; ivec2 at;
      texel.x = 1; at.x = 0;
      imageStore(picture, ivec2(0), texel);
      texel.y = 2;
      imageStore(picture, ivec2(0), texel);
      imageStore(picture, at & 1, texel);
    }""",
)
got = run([image], "--image", "picture=2x2", "--groups=1", "--print=none", flags=UNINIT)
assert got.findings == [Finding((5,), 1, "uninit"), Finding((8,), 1, "uninit")], got

# Outputs. A helper invocation reports nothing, and a quad's read of one is no finding.
vertex = glsl(
    "draw.vert",
    """layout(location = 0) out float shade;
    void main() {
      float own;
      if (gl_VertexIndex > 0) own = 1;
      shade = own;
      gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1);
    }""",
)
fragment = glsl(
    "draw.frag",
    """#extension GL_KHR_shader_subgroup_quad : require
    layout(location = 0) out vec4 color;
    void main() {
      vec4 own;
      own.rgb = vec3(dFdx(gl_FragCoord.x), subgroupQuadSwapHorizontal(gl_FragCoord.x), 0);
      if (gl_FragCoord.x < 2) own.a = 1;
      color = own;
    }""",
)
got = run([vertex, fragment], "--size=3x3", flags=UNINIT)
assert got.findings == [Finding((5,), 1, "uninit"), Finding((7,), 3, "uninit")], got
said = tool("shader-compile", fragment, *UNINIT, "-o", "out.spv")
assert "draw.frag:5:0: remark: this read of another invocation is not checked" in said, said

# A variable that is written in a way that is not followed counts as defined, with a remark.
matrix = glsl(
    "matrix.comp",
    """#extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Dst { float dst[]; };
    shared float stage[64];
    void main() {
      coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> sum, ones;
      ones = coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1);
      coopMatStore(ones, stage, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
      barrier();
      dst[gl_LocalInvocationIndex] = stage[gl_LocalInvocationIndex];
      coopMatStore(sum + ones, dst, 8, 8, gl_CooperativeMatrixLayoutRowMajor);
    }""",
)
got = run([matrix], "--buffer", "Dst=zeros:72", flags=UNINIT)
assert got.findings == [Finding((12,), 8, "uninit")], got
said = tool("shader-compile", matrix, *UNINIT, "-o", "out.spv")
assert "remark: 'stage' is not checked in full for undefined values" in said, said
