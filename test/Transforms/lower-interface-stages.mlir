// RUN: shader-opt %s --shader-lower-interface | FileCheck %s

!Light = !shader.struct<"Light" (power: f32, turn: !shader.matrix<2 x vector<2xf32>>)>
!Lights = !shader.ptr<!shader.array<4 x !Light>, Uniform>

// CHECK-DAG: !shader.struct<"Light" (power: f32 {Offset = 0 : i64}, turn: !shader.matrix<2 x vector<2xf32>> {ColMajor, MatrixStride = 16 : i64, Offset = 16 : i64})>
// CHECK-DAG: !shader.array<4 x !Light{{[0-9]*}}, stride 48>
// The stages of a draw agree on where each push constant lies.
// CHECK-DAG: !shader.struct<(scale: f32 {Offset = 0 : i64}) {Block}>
// CHECK-DAG: !shader.struct<(scale: f32 {Offset = 0 : i64}, which: i32 {Offset = 4 : i64}) {Block}>

// CHECK-DAG: @id : !shader.ptr<i32, Output> {Component = 1 : i64, Flat, Location = 2 : i64}
// CHECK-DAG: @signed : !shader.ptr<si32, Input> {Location = 0 : i64}
// CHECK-DAG: @position : !shader.ptr<vector<4xf32>, Output> {BuiltIn = "Position", Invariant}
// CHECK-DAG: @layer : !shader.ptr<i32, Input> {BuiltIn = "Layer", Flat}

// CHECK: vertex @place() interface [@push_constants, @signed, @id, @position]
shader.entry vertex @place(%scale: f32 push_constant, %signed: si32 input(0),
    %id: memref<ui32> output(2, 1) flat,
    %position: memref<vector<4xf32>> builtin(Position) invariant) {
  shader.return
}

// CHECK: fragment @paint() modes {DepthReplacing}
// CHECK: call @[[POWER:power_[0-9]+]](%{{.*}}) : (i32) -> f32
// CHECK: call @[[POWER]](
shader.entry fragment @paint(%which: i32 push_constant, %scale: f32 push_constant,
    %layer: i32 builtin(Layer), %lights: !Lights uniform(0, 0),
    %depth: memref<f32> builtin(FragDepth)) {
  %one = shader.access %lights[%which : i32] : !Lights
  %other = shader.access %lights[%layer : i32] : !Lights
  %a = func.call @power(%one) : (!shader.ptr<!Light, Uniform>) -> f32
  %b = func.call @power(%other) : (!shader.ptr<!Light, Uniform>) -> f32
  shader.return
}

// CHECK-NOT: func.func @power(
// CHECK: func.func private @[[POWER]](%[[INDEX:.*]]: i32)
// CHECK: shader.address_of @lights
// CHECK: shader.access %{{.*}}[%[[INDEX]] : i32]
func.func @power(%light: !shader.ptr<!Light, Uniform>) -> f32 {
  %p = shader.access %light["power"] : !shader.ptr<!Light, Uniform>
  %v = shader.load %p : !shader.ptr<f32, Uniform>
  return %v : f32
}
