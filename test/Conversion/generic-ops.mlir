// What upstream's dialect lacks prints, parses and validates all the same.
// RUN: shader-opt %s --convert-shader-to-spirv | shader-opt -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-compile %t.mlir -o %t.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --check-prefix=ASM

!Buffer = !shader.struct<"Buffer" (count: i32 {Offset = 0},
    items: !shader.array<? x f32, stride 4> {Offset = 4}) {Block}>
!Image = !shader.type<"OpTypeImage", [f32, "2D", 0, 0, 0, 1, "Unknown"]>
!Sampler = !shader.type<"OpTypeSampler">
!Both = !shader.type<"OpTypeSampledImage", [!Image]>

// CHECK:     spirv.GlobalVariable @buffer bind(0, 0) : !spirv.ptr<!spirv.struct<Buffer_
// CHECK:     spirv.GlobalVariable @image bind(0, 1) : !spirv.ptr<!spirv.image<f32, Dim2D,
// CHECK:     spirv.mlir.global @sampler as "linear" : !shader.ptr<!shader.type<"OpTypeSampler">
// CHECK:     spirv.GlobalVariable @color {location = 0 : i32
// CHECK:     spirv.SpecConstant @size spec_id(3) = 4 : i32
// CHECK:     spirv.mlir.define @twice = "OpSpecConstantOp"
// CHECK:     spirv.mlir.instr "OpString" ["kept"]
shader.global @buffer : !shader.ptr<!Buffer, StorageBuffer> {DescriptorSet = 0, Binding = 0}
shader.global @image : !shader.ptr<!Image, UniformConstant> {DescriptorSet = 0, Binding = 1}
shader.global @sampler as "linear" : !shader.ptr<!Sampler, UniformConstant> {DescriptorSet = 0, Binding = 2}
shader.global @color : !shader.ptr<vector<4xf32>, Output> {Location = 0, RelaxedPrecision}
shader.define @size = "OpSpecConstant" [4 : i32] : i32 {SpecId = 3}
shader.define @twice = "OpSpecConstantOp" ["OpIMul", @size, 2 : i32] : i32
shader.global @scratch : !shader.ptr<!shader.array<@twice x f32>, Private>
shader.string "kept"

// ASM:      OpEntryPoint Fragment %main "shade" %buffer %image %linear %color{{$}}
// ASM-NEXT: OpExecutionMode %main OriginUpperLeft
// ASM:      OpString "kept"
// ASM:      OpMemberName %Buffer 1 "items"
// ASM-DAG:  OpDecorate %color RelaxedPrecision
// ASM-DAG:  OpDecorate %size SpecId 3
// ASM:      %twice = OpSpecConstantOp %uint IMul %size %uint_2
// ASM:      OpTypeArray %float %twice

// CHECK-LABEL: spirv.func @main
// CHECK:     spirv.mlir.instr "OpArrayLength"(%{{.*}}) [unit, 1] -> i32
// CHECK-NOT: OpSampledImage
// CHECK:     spirv.mlir.selection
// CHECK:     %[[BOTH:.*]] = spirv.mlir.instr "OpSampledImage"
// CHECK-NEXT: spirv.ImageSampleExplicitLod %[[BOTH]], %{{.*}} ["Lod"],
// CHECK:     spirv.mlir.terminate "OpTerminateInvocation"
// CHECK:     spirv.mlir.instr "OpEntryPoint" ["Fragment", @main, "shade"]
// ASM:       OpArrayLength %uint %buffer 1
// ASM:       OpBranchConditional
// ASM-NEXT:  OpLabel
// ASM-NEXT:  [[BOTH:%[0-9]+]] = OpSampledImage
// ASM-NEXT:  OpImageSampleExplicitLod %v4float [[BOTH]] %[[#]] Lod %float_1
shader.entry fragment @main() as "shade" {
  %buffer = shader.address_of @buffer : !shader.ptr<!Buffer, StorageBuffer>
  %length = shader.array_length %buffer : !shader.ptr<!Buffer, StorageBuffer>
  %ip = shader.address_of @image : !shader.ptr<!Image, UniformConstant>
  %sp = shader.address_of @sampler : !shader.ptr<!Sampler, UniformConstant>
  %image = shader.load %ip : !shader.ptr<!Image, UniformConstant>
  %sampler = shader.load %sp : !shader.ptr<!Sampler, UniformConstant>
  %both = shader.instr "OpSampledImage"(%image, %sampler : !Image, !Sampler) -> !Both
  %size = shader.get @size : i32
  %short = arith.cmpi ult, %length, %size : i32
  scf.if %short {
    %uv = arith.constant dense<0.5> : vector<2xf32>
    %texel = shader.instr "OpImageSampleExplicitLod"(%both, %uv : !Both, vector<2xf32>)
        [unit, unit, "Lod", 1.0 : f32] -> vector<4xf32>
    %color = shader.address_of @color : !shader.ptr<vector<4xf32>, Output>
    shader.store %texel, %color : !shader.ptr<vector<4xf32>, Output>
  } else {
    shader.terminate "OpTerminateInvocation"
  }
  shader.return
}
