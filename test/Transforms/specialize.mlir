// RUN: shader-opt %s --shader-specialize=values=0=8,flip=true | FileCheck %s
// RUN: shader-opt %s --shader-specialize=values=defaults | FileCheck %s --check-prefix=ALL

// CHECK-NOT:  shader.define @n
// CHECK:      shader.define @open = "OpSpecConstant" [3 : i32]
// CHECK-NEXT: shader.define @sum = "OpSpecConstantOp" ["OpIAdd", 16 : i32, @open]
// CHECK-NOT:  shader.define
// ALL-NOT:    shader.define
shader.define @n = "OpSpecConstant" [4 : i32] : i32 {SpecId = 0}
shader.define @open = "OpSpecConstant" [3 : i32] : i32 {SpecId = 1}
shader.define @twice = "OpSpecConstantOp" ["OpIMul", @n, 2 : i32] : i32
shader.define @sum = "OpSpecConstantOp" ["OpIAdd", @twice, @open] : i32
shader.define @pair = "OpSpecConstantComposite" [@n, @twice] : vector<2xi32>
shader.define @swapped = "OpSpecConstantOp" ["OpVectorShuffle", @pair, @pair, 3, 0] : vector<2xi32>
shader.define @changed = "OpSpecConstantOp" ["OpCompositeInsert", 1 : i32, @swapped, 1] : vector<2xi32>
shader.define @total = "OpSpecConstantOp" ["OpIAdd", @pair, @changed] : vector<2xi32>

// CHECK:      @main(
// CHECK-NEXT:   f32 spec_constant(3) = {{[^,]*}})
// CHECK-SAME:   workgroup_size(8, 1, 1)
// CHECK-NEXT:   arith.constant true
// CHECK-NEXT:   !shader.array<16 x f32>
// CHECK-NEXT:   !shader.array<@sum x f32>
// CHECK-NEXT:   arith.constant dense<[24, 17]>
// ALL:        @main() workgroup_size(4, 1, 1)
// ALL-DAG:      arith.constant false
// ALL-DAG:      arith.constant 1.5
// ALL:          !shader.array<8 x f32>
// ALL-NEXT:     !shader.array<11 x f32>
// ALL-NEXT:     arith.constant dense<[12, 9]>
shader.entry compute @main(%flip: i1 spec_constant(2), %scale: f32 spec_constant(3) = 1.5)
    modes {LocalSizeId = [@n, 1 : i32, 1 : i32]} {
  %a = shader.variable : !shader.ptr<!shader.array<@twice x f32>, Function>
  %b = shader.variable : !shader.ptr<!shader.array<@sum x f32>, Function>
  %total = shader.get @total : vector<2xi32>
  shader.return
}
