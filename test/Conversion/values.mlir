// RUN: shader-opt %s --split-input-file --convert-shader-to-spirv | shader-opt --split-input-file | FileCheck %s
// RUN: split-file %s %t
// RUN: shader-opt %t/new.mlir --convert-shader-to-spirv | shader-compile - -o %t.spv
// RUN: shader-opt %t/old.mlir --convert-shader-to-spirv | shader-compile - -o %t.spv

//--- new.mlir

// A signed instruction works on signed types, and casts between two cancel.
// CHECK-LABEL: spirv.func @signed
// CHECK:      %[[TWO:.*]] = spirv.Constant 2 : si32
// CHECK:      %[[X:.*]] = spirv.Bitcast %arg0 : i32 to si32
// CHECK-NEXT: %[[Q:.*]] = spirv.SDiv %[[X]], %[[TWO]] : si32
// CHECK-NEXT: %[[S:.*]] = spirv.ShiftRightArithmetic %[[Q]], %arg1 : si32, i32
// CHECK-NEXT: spirv.ConvertSToF %[[S]] : si32 to f32
func.func @signed(%x: i32, %n: i32) -> f32 {
  %two = arith.constant 2 : i32
  %q = spirv.SDiv %x, %two : i32
  %s = shader.instr "OpShiftRightArithmetic"(%q, %n : i32, i32) -> i32
  %f = spirv.ConvertSToF %s : i32 to f32
  return %f : f32
}

// CHECK-LABEL: spirv.func @stays_signed
// CHECK-NOT:  spirv.Bitcast
// CHECK:      %[[SUM:.*]] = spirv.IAdd %arg0, %{{.*}} : si32
// CHECK-NEXT: %[[CUT:.*]] = spirv.SConvert %[[SUM]] : si32 to si16
// CHECK-NEXT: spirv.ReturnValue %[[CUT]]
func.func @stays_signed(%x: si32) -> si16 {
  %one = arith.constant 1 : i32
  %u = shader.cast %x : si32 to i32
  %sum = arith.addi %u, %one : i32
  %cut = arith.trunci %sum : i32 to i16
  %s = shader.cast %cut : i16 to si16
  return %s : si16
}

// CHECK-LABEL: spirv.func @atomics
// CHECK:      spirv.AtomicIAdd <Workgroup> <None> %arg0, %arg2
// CHECK-NEXT: spirv.AtomicSMin <Workgroup> <None> %arg1, %arg3
// CHECK-NOT:  AtomicSMin
// CHECK:      spirv.mlir.loop
// CHECK:      spirv.GL.SMin %{{.*}} : si32
// CHECK:      spirv.AtomicCompareExchange <Workgroup> <None> <None> %arg0
func.func @atomics(%p: !shader.ptr<i32, Workgroup>, %q: !shader.ptr<si32, Workgroup>,
                   %x: i32, %y: si32) {
  %a = shader.instr "OpAtomicIAdd"(%p, %x : !shader.ptr<i32, Workgroup>, i32)
      [unit, 2 : i32, 0 : i32, unit] -> i32
  %b = shader.instr "OpAtomicSMin"(%q, %y : !shader.ptr<si32, Workgroup>, si32)
      [unit, 2 : i32, 0 : i32, unit] -> si32
  %c = shader.instr "OpAtomicSMin"(%p, %x : !shader.ptr<i32, Workgroup>, i32)
      [unit, 2 : i32, 0 : i32, unit] -> i32
  return
}

// Upstream's op is used only if its verifier takes the types, and its text has
// room for the decorations.
// CHECK-LABEL: spirv.func @upstream_or_generic
// CHECK-SAME: {shader.decorations = {RelaxedPrecision}}
// CHECK-SAME: "DontInline"
// CHECK:      spirv.GL.Normalize %arg0
// CHECK-NEXT: spirv.FMul %arg0, %arg0 {shader.decorations = {NoContraction}}
// CHECK-NEXT: spirv.mlir.instr "OpCompositeExtract"({{.*}}) [unit, 1] {shader.decorations = {RelaxedPrecision}}
// CHECK-NEXT: spirv.mlir.instr "OpIAdd"(%arg1, %arg2 : i32, si32)
// CHECK-NEXT: spirv.GroupNonUniformIAdd <Subgroup> <ClusteredReduce> %arg1 cluster_size(
func.func @upstream_or_generic(%v: vector<3xf32> {shader.decorations = {RelaxedPrecision}},
                               %x: i32, %y: si32) attributes {shader.control = ["DontInline"]} {
  %n = shader.instr "GLSL.std.450.Normalize"(%v : vector<3xf32>) -> vector<3xf32>
  %m = shader.instr "OpFMul"(%v, %v : vector<3xf32>, vector<3xf32>)
      {shader.decorations = {NoContraction}} -> vector<3xf32>
  %e = shader.extract %m[1] {shader.decorations = {RelaxedPrecision}} : vector<3xf32>
  %s = shader.instr "OpIAdd"(%x, %y : i32, si32) -> i32
  %g = shader.instr "OpGroupNonUniformIAdd"(%x : i32)
      [3 : i32, "ClusteredReduce", unit, 4 : i32] -> i32
  return
}

// CHECK-LABEL: spirv.func @selects
// CHECK:      spirv.Select %arg0, %arg1, %arg1 : i1, vector<2xf32>
// CHECK-NEXT: spirv.mlir.selection -> !spirv.array<2 x f32>
// CHECK:      spirv.mlir.merge {shader.decorations = {RelaxedPrecision}}
func.func @selects(%c: i1, %v: vector<2xf32>, %a: !shader.array<2 x f32>) {
  %w = arith.select %c, %v, %v : vector<2xf32>
  %table = shader.constant(dense<[1.0, 2.0]> : tensor<2xf32>) : !shader.array<2 x f32>
  %b = arith.select %c, %a, %table {shader.decorations = {RelaxedPrecision}} : !shader.array<2 x f32>
  return
}

shader.entry compute @main() workgroup_size(1, 1, 1) { shader.return }

// -----
//--- old.mlir

// Before SPIR-V 1.4 a condition has the shape of what it selects.
// CHECK-LABEL: spirv.func @old_select
// CHECK-NEXT: %[[C:.*]] = spirv.CompositeConstruct %arg0, %arg0 : (i1, i1) -> vector<2xi1>
// CHECK-NEXT: spirv.Select %[[C]], %arg1, %arg2
module attributes {shader.target = #shader.target<vulkan = 1, spirv = 3>} {
  func.func @old_select(%c: i1, %v: vector<2xf32>, %w: vector<2xf32>) -> vector<2xf32> {
    %r = arith.select %c, %v, %w : vector<2xf32>
    return %r : vector<2xf32>
  }
  shader.entry compute @main() workgroup_size(1, 1, 1) { shader.return }
}
