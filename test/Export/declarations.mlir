// RUN: shader-opt %s --convert-shader-to-spirv --mlir-print-debuginfo -o %t.mlir
// RUN: shader-compile %t.mlir -o %t.spv
// RUN: %newest-spirv-val --target-env vulkan1.3 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpLine --implicit-check-not=OpConstantNull
// RUN: shader-compile %t.mlir -g --emit=spvasm -o - | FileCheck %s --check-prefix=LINES

// A disassembly can look right when the binary is not, so the words are read too.
// RUN: %python %S/Inputs/opcodes.py %t.spv | FileCheck %s --check-prefix=WORDS
// WORDS:     OpConstantNull
// WORDS:     OpFunction
// WORDS-NOT: {{OpConstant|OpUndef}}

!Next = !shader.ptr<!shader.named<@Node>, PhysicalStorageBuffer>
!Node = !shader.struct<"Node" (next: !Next {Offset = 0}, value: si16 {Offset = 8}) {Block}>
!Table = !shader.array<2 x vector<2xf32>>
!Holder = !shader.struct<"Holder" (table: !Table, count: ui32)>

// CHECK:      OpCapability Shader
// CHECK:      OpMemoryModel PhysicalStorageBuffer64 GLSL450
// CHECK-NEXT: OpEntryPoint GLCompute %main "main" %unused %holder{{$}}
// CHECK-NEXT: OpEntryPoint GLCompute %other "other"{{$}}
// CHECK-NEXT: OpExecutionModeId %main LocalSizeId %width %uint_1 %uint_1
// CHECK:      OpString "second"
// CHECK-NEXT: OpString "first é"
// CHECK-NEXT: OpString "second"
// CHECK-DAG:  OpName %holder "holder"
// CHECK-DAG:  OpMemberName %Holder 1 "count"
// CHECK-DAG:  OpName %given "given"
// CHECK-DAG:  OpName %local "local"
// CHECK:      OpDecorateString %holder UserSemantic "note"
shader.string "second"
shader.string "first é"
shader.string "second"
shader.type_def @Node = !Node
shader.define @width = "OpSpecConstant" [8 : i32] : i32 {SpecId = 0}
shader.global @holder : !shader.ptr<!Holder, Private> {UserSemantic = "note"}
    init([[dense<[1.0, -0.0]> : vector<2xf32>, unit], 3 : ui32])
shader.global @unused : !shader.ptr<i32, Private>

// Each type and constant stands once, whether upstream's spelling or ours led to it.
// CHECK:      %uint = OpTypeInt 32 0
// CHECK-NOT:  OpTypeInt 32 0
// CHECK:      OpTypeArray %v2float
// CHECK-NOT:  {{OpTypeInt 32 0|OpTypeArray}}
// CHECK:      OpConstant %float -0
// CHECK:      OpConstantNull %v2float
// CHECK:      OpConstantNull %_arr_v2float_uint_2
// CHECK:      OpTypeForwardPointer [[NEXT:%.*]] PhysicalStorageBuffer
// CHECK:      %Node = OpTypeStruct [[NEXT]] %short
// CHECK-NEXT: [[NEXT]] = OpTypePointer PhysicalStorageBuffer %Node
// CHECK-NOT:  OpTypePointer PhysicalStorageBuffer %Node
// CHECK:      OpConstant %short -2
// CHECK:      %clear = OpFunction
func.func @clear(%given: i32 loc("given")) {
  %holder = shader.address_of @holder : !shader.ptr<!Holder, Private>
  %table = shader.access %holder["table"] : !shader.ptr<!Holder, Private>
  %zero = shader.constant(unit) : !Table
  // LINES: [[FILE:%[0-9]+]] = OpString "callee.glsl"
  // LINES: OpSource Unknown 0 [[FILE]]
  // LINES: OpLine [[FILE]] 12 5
  // LINES-NEXT: OpStore
  shader.store %zero, %table : !shader.ptr<!Table, Private>
      loc(callsite("callee.glsl":12:5 at "caller.glsl":40:1))
  %local = shader.variable : !shader.ptr<vector<2xf32>, Function> loc("local")
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  shader.store %zeros, %local : !shader.ptr<vector<2xf32>, Function>
  return
}

// CHECK:      %follow = OpFunction
// CHECK-NOT:  OpBitcast
// CHECK:      OpStore %[[#]] %short_n2 Aligned 8
func.func @follow(%node: !Next) {
  %p = shader.instr "OpBitcast"(%node : !Next) -> !shader.ptr<!Node, PhysicalStorageBuffer>
  %value = shader.access %p["value"] : !shader.ptr<!Node, PhysicalStorageBuffer>
  %c = shader.constant(-2 : si16) : si16
  shader.store %c, %value ["Aligned", 8] : !shader.ptr<si16, PhysicalStorageBuffer>
  return
}

shader.entry compute @main() modes {LocalSizeId = [@width, 1 : i32, 1 : i32]} interface [@unused] {
  %x = ub.poison : i32
  func.call @clear(%x) : (i32) -> ()
  shader.return
}

shader.entry compute @other() workgroup_size(1, 1, 1) { shader.return }
