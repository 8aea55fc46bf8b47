// RUN: shader-opt --convert-shader-to-spirv %s | FileCheck %s

// Vulkan leaves OpSRem and OpSMod undefined for negative operands.
// CHECK-LABEL: spirv.func @remainder
// CHECK-NOT: spirv.SRem
// CHECK: spirv.UMod
// CHECK: spirv.Select
func.func @remainder(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}

// CHECK-LABEL: spirv.func @booleans
// CHECK: spirv.LogicalNotEqual
// CHECK: spirv.LogicalAnd
func.func @booleans(%a: i1, %b: i1) -> i1 {
  %sum = arith.addi %a, %b : i1
  %r = arith.maxsi %sum, %b : i1
  return %r : i1
}

// Bits are counted in 32-bit words alone.
// CHECK-LABEL: spirv.func @population
// CHECK-COUNT-2: spirv.BitCount %{{.*}} : i32
func.func @population(%a: i64) -> i64 {
  %r = math.ctpop %a : i64
  return %r : i64
}

// The decoration stays, and the flag, which would need an extension, goes.
// CHECK-LABEL: spirv.func @decorated
// CHECK-NOT: wrap
// CHECK: spirv.IAdd {{.*}}NonUniform
func.func @decorated(%a: i32) -> i32 {
  %r = arith.addi %a, %a overflow<nsw> {shader.decorations = {NonUniform}} : i32
  return %r : i32
}

// CHECK-LABEL: spirv.func @positions
// CHECK: spirv.VectorExtractDynamic %arg0[%arg1]
// CHECK: spirv.CompositeInsert
// CHECK: spirv.VectorShuffle [3 : i32, 0 : i32]
func.func @positions(%v: vector<2xi32>, %i: i32) -> vector<2xi32> {
  %at = arith.index_castui %i : i32 to index
  %e = vector.extract %v[%at] : i32 from vector<2xi32>
  %w = vector.insert %e, %v[1] : i32 into vector<2xi32>
  %r = vector.shuffle %v, %w [3, -1] : vector<2xi32>, vector<2xi32>
  return %r : vector<2xi32>
}
