// RUN: shader-opt %s --shader-lower-interface --mlir-print-local-scope | FileCheck %s
// RUN: shader-opt %s --shader-verify-program=vulkan=0 --shader-lower-interface \
// RUN:   --mlir-print-local-scope | FileCheck %s --check-prefix=LEGACY

// CHECK-DAG: @id : !shader.ptr<vector<3xi32>, Input> {BuiltIn = "GlobalInvocationId"}
// CHECK-DAG: @src : {{.*}}!shader.array<? x f32, stride 4>{{.*}}StorageBuffer> {Binding = 2 : i64, DescriptorSet = 1 : i64, NonWritable}
// CHECK-DAG: @table : {{.*}}!shader.array<4 x f32, stride 16>{{.*}}Uniform>
// CHECK-DAG: @tile : !shader.ptr<!shader.array<6 x i32>, Workgroup>
// CHECK-DAG: shader.define @rounds {{.*}}"OpSpecConstant" [4 : i32] : i32 {SpecId = 7 : i64}
// CHECK-DAG: @push_constants : {{.*}}scale: f32 {Offset = 0 : i64}, shift: vector<2xf32> {Offset = 8 : i64}, src.size1: index {Offset = 16 : i64}
// CHECK:     shader.entry compute @main()
// CHECK:       shader.array_length
// CHECK:       shader.view {{.*}} exact {{.*}} to memref<?x?xf32>

// LEGACY: @src : {{.*}}{BufferBlock}>, Uniform>
shader.entry compute @main(
    %id: vector<3xi32> builtin(GlobalInvocationId),
    %src: memref<?x?xf32> storage(1, 2) readonly,
    %table: memref<4xf32> uniform(0, 0),
    %scale: f32 push_constant,
    %shift: vector<2xf32> push_constant,
    %rounds: i32 spec_constant(7) = 4,
    %tile: memref<2x3xi32> workgroup)
    workgroup_size(1, 1, 1) {
  shader.return
}

// An entry point shares the globals that it declares alike.
// CHECK: shader.entry compute @other() {{.*}} interface [@table]
shader.entry compute @other(%table: memref<4xf32> uniform(0, 0)) workgroup_size(1, 1, 1) {
  shader.return
}
