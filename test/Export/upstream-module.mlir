// A module in upstream's dialect alone, with upstream's attributes for
// decorations and requirements.
// RUN: shader-compile %s --emit=spvasm -o - | FileCheck %s

// CHECK:      OpCapability Shader
// CHECK-NEXT: OpCapability Float64
// CHECK-NEXT: OpMemoryModel Logical GLSL450
// CHECK-NEXT: OpEntryPoint GLCompute %main "main" %data{{$}}
// CHECK-NEXT: OpExecutionMode %main LocalSize 2 1 1
// CHECK-DAG:  OpName %Data "Data"
// CHECK-DAG:  OpMemberDecorate %Data 1 Offset 16
// CHECK-DAG:  OpMemberDecorate %Data 0 NonWritable
// CHECK-DAG:  OpDecorate %data Binding 1
// CHECK-DAG:  OpDecorate %data Restrict
// CHECK-DAG:  OpDecorate %on SpecId 7
// CHECK-DAG:  OpDecorate [[PRODUCT:%[0-9]+]] NoContraction
// CHECK:      %on = OpSpecConstantTrue %bool
// CHECK:      %flags = OpSpecConstantComposite %v2bool %on %on
// CHECK:      OpConstantComposite %{{.*}} %float_3 %float_4
// CHECK:      OpLoad %float %[[#]] Volatile|Aligned 4
// CHECK:      OpBranchConditional %on %[[#]] %[[#]] 3 1
// CHECK:      [[PRODUCT]] = OpFMul
// CHECK:      OpPhi %float
!Data = !spirv.ptr<!spirv.struct<Data, (f32 [0, NonWritable], f32 [16]), Block>, StorageBuffer>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Float64], []> {
  spirv.GlobalVariable @data bind(0, 1) {restrict} : !Data
  spirv.SpecConstant @on spec_id(7) = true
  spirv.SpecConstantComposite @flags (@on, @on) : vector<2xi1>
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : ui32
    %table = spirv.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
        : !spirv.array<2 x !spirv.array<2 x f32>>
    %data = spirv.mlir.addressof @data : !Data
    %in = spirv.AccessChain %data[%zero] : !Data, i32 -> !spirv.ptr<f32, StorageBuffer>
    %out = spirv.AccessChain %data[%one] : !Data, ui32 -> !spirv.ptr<f32, StorageBuffer>
    %x = spirv.Load "StorageBuffer" %in ["Volatile|Aligned", 4] : f32
    %on = spirv.mlir.referenceof @on : i1
    %r = spirv.mlir.selection -> f32 {
      spirv.BranchConditional %on [3, 1], ^scale, ^merge(%x : f32)
    ^scale:
      %k = spirv.CompositeExtract %table[1 : i32, 0 : i32] : !spirv.array<2 x !spirv.array<2 x f32>>
      %y = spirv.FMul %x, %k {no_contraction} : f32
      spirv.Branch ^merge(%y : f32)
    ^merge(%z: f32):
      spirv.mlir.merge %z : f32
    }
    spirv.Store "StorageBuffer" %out, %r : f32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 2, 1, 1
}
