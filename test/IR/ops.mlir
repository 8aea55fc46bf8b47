// Each op, type and attribute survives custom text, generic text and bytecode.
// RUN: shader-opt %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-opt %t.mlir | diff - %t.mlir
// RUN: shader-opt %s --mlir-print-op-generic | shader-opt | diff - %t.mlir
// RUN: shader-opt %s --emit-bytecode | shader-opt | diff - %t.mlir

// CHECK-DAG: !Light = !shader.struct<"Light" (color: vector<3xf32> {Offset = 0 : i64}, _: f32, "_": i32, "a b": i32)>
!Light = !shader.struct<"Light" (color: vector<3xf32> {Offset = 0}, _: f32, "_": i32, "a b": i32)>
// CHECK-DAG: ![[BUFFER:.*]] = !shader.struct<(items: !shader.array<? x !Light, stride 32>) {Block}>
!Buffer = !shader.struct<(items: !shader.array<? x !Light, stride 32>) {Block}>
!Node = !shader.struct<"Node" (next: !shader.ptr<!shader.named<@Node>, PhysicalStorageBuffer, stride 8>)>
// CHECK-DAG: (next: !shader.ptr<!shader.named<@Node>, PhysicalStorageBuffer, stride 8>)

// CHECK: shader.target = #shader.target<vulkan = 3, spirv = 6, memory = "Vulkan", capabilities = ["Int8"]>
module attributes {
  shader.target = #shader.target<vulkan = 3, spirv = 6, memory = "Vulkan", capabilities = ["Int8"]>
} {
// CHECK: shader.type_def @Node = !Node
shader.type_def @Node = !Node
// CHECK: shader.string "caf\C3\A9"
shader.string "café"
// CHECK: shader.define @rounds as "n" = "OpSpecConstant" [4 : i32] : i32 {SpecId = 0 : i64}
shader.define @rounds as "n" = "OpSpecConstant" [4 : i32] : i32 {SpecId = 0}
// CHECK: shader.global @lights as "all" : !shader.ptr<![[BUFFER]], StorageBuffer> {Binding = 1 : i64, DescriptorSet = 0 : i64}
shader.global @lights as "all" : !shader.ptr<!Buffer, StorageBuffer> {Binding = 1, DescriptorSet = 0}
// CHECK: shader.global constant @one : !shader.ptr<i32, Private> init(1 : i32)
shader.global constant @one : !shader.ptr<i32, Private> init(1 : i32)
// CHECK: !shader.array<@rounds x !shader.matrix<4 x vector<3xf32>>>
shader.global @tile : !shader.ptr<!shader.array<@rounds x !shader.matrix<4 x vector<3xf32>>>, Workgroup>
// CHECK: !shader.type<"OpTypeAccelerationStructureKHR">
shader.global @scene : !shader.ptr<!shader.type<"OpTypeAccelerationStructureKHR">, UniformConstant>

// CHECK-LABEL: shader.entry compute @main(
// CHECK-NEXT:    %id: vector<3xi32> builtin(GlobalInvocationId),
// CHECK-NEXT:    %src: memref<?xi32> storage(0, 0) readonly coherent,
// CHECK-NEXT:    %table: memref<4xf32> uniform(1, 0) std430,
// CHECK-NEXT:    %scale: f32 push_constant(16),
// CHECK-NEXT:    %count: i32 spec_constant(3) = 4,
// CHECK-NEXT:    %{{.*}}: memref<64xi32> workgroup as "a tile") as "go" workgroup_size(64, 2, 1)
// CHECK-SAME:    modes {DenormPreserve = 32 : i64} interface [@one]
shader.entry compute @main(
    %id: vector<3xi32> builtin(GlobalInvocationId),
    %src: memref<?xi32> storage(0, 0) coherent readonly,
    %table: memref<4xf32> uniform(1, 0) std430,
    %scale: f32 push_constant(16),
    %count: i32 spec_constant(3) = 4,
    %tile: memref<64xi32> workgroup as "a tile")
    as "go" workgroup_size(64, 2, 1) modes {DenormPreserve = 32} interface [@one] {
  // CHECK-NEXT: shader.barrier{{$}}
  shader.barrier
  // CHECK-NEXT: shader.barrier {semantics = 264 : i32}
  shader.barrier {semantics = 264 : i32}
  // CHECK-NEXT: shader.return
  shader.return
}

// CHECK-LABEL: @messages
func.func @messages(%ok: i1, %i: i32, %v: vector<2xf64>, %n: index) {
  // CHECK-NEXT: shader.print "{{.*}} {} {:x}"(%arg2, %arg3 : vector<2xf64>, index)
  shader.print "{{ {} {:x}"(%v, %n : vector<2xf64>, index)
  // CHECK-NEXT: shader.assert %arg0, "{:u} {:d}"(%arg1, %arg0 : i32, i1)
  shader.assert %ok, "{:u} {:d}"(%i, %ok : i32, i1)
  // CHECK-NEXT: shader.check_index %arg1, %arg1, "`src`" : i32
  shader.check_index %i, %i, "`src`" : i32
  // CHECK-NEXT: shader.subscript %arg3, %arg3, "`src`" : index
  %s = shader.subscript %n, %n, "`src`" : index
  // CHECK-NEXT: shader.abort "stop"
  shader.abort "stop"
  ub.unreachable
}

// CHECK-LABEL: @jumps
func.func @jumps(%hit: i1, %i: i32) -> i32 {
  // CHECK-NEXT: shader.block %[[FOUND:.*]] -> i32 {
  %r = shader.block %found -> i32 {
    // CHECK-NEXT: shader.block %[[INNER:.*]] {
    shader.block %inner {
      scf.if %hit {
        // CHECK: shader.break %[[FOUND]](%arg1 : i32)
        shader.break %found(%i : i32)
        // CHECK-NEXT: shader.break %[[INNER]]{{$}}
        shader.break %inner
        // CHECK-NEXT: shader.leave %arg1 : i32
        shader.leave %i : i32
        // CHECK-NEXT: shader.terminate "OpKill"
        shader.terminate "OpKill"
      }
    }
    // CHECK: shader.yield %arg1 : i32
    shader.yield %i : i32
  }
  return %r : i32
}

// CHECK-LABEL: @memory
func.func @memory(%i: i32, %n: index) {
  // CHECK-NEXT: %0 = shader.address_of @lights : !shader.ptr<![[BUFFER]], StorageBuffer>
  %lights = shader.address_of @lights : !shader.ptr<!Buffer, StorageBuffer>
  // CHECK-NEXT: %1 = shader.array_length %0 :
  %length = shader.array_length %lights : !shader.ptr<!Buffer, StorageBuffer>
  // CHECK-NEXT: %2 = shader.access %0[0, %arg0 : i32, 0, 2] in_bounds :
  %p = shader.access %lights["items", %i : i32, "color", 2] in_bounds : !shader.ptr<!Buffer, StorageBuffer>
  // CHECK-NEXT: %3 = shader.load %2 ["Volatile"] : !shader.ptr<f32, StorageBuffer>
  %x = shader.load %p ["Volatile"] : !shader.ptr<f32, StorageBuffer>
  // CHECK-NEXT: %4 = shader.variable : !shader.ptr<f32, Function>
  %local = shader.variable : !shader.ptr<f32, Function>
  // CHECK-NEXT: shader.store %3, %4 : !shader.ptr<f32, Function>
  shader.store %x, %local : !shader.ptr<f32, Function>
  // CHECK-NEXT: shader.view %4[%arg1] exact : !shader.ptr<f32, Function> to memref<f32>
  %view = shader.view %local[%n] exact : !shader.ptr<f32, Function> to memref<f32>
  return
}

// CHECK-LABEL: @values
func.func @values(%x: f32, %v: vector<3xf32>) {
  // CHECK-NEXT: %0 = shader.constant(unit) : !Light
  %dark = shader.constant(unit) : !Light
  // CHECK-NEXT: %1 = shader.insert %arg0, %0[0, 1] : !Light
  %green = shader.insert %x, %dark["color", 1] : !Light
  // CHECK-NEXT: %2 = shader.extract %1[3] : !Light
  %word = shader.extract %green["a b"] : !Light
  // CHECK-NEXT: shader.cast %2 : i32 to si32
  %signed = shader.cast %word : i32 to si32
  // CHECK-NEXT: shader.construct %arg0, %arg0 : (f32, f32) -> !shader.array<2 x f32>
  %pair = shader.construct %x, %x : (f32, f32) -> !shader.array<2 x f32>
  // CHECK-NEXT: shader.constant([1.000000e+00 : f32, unit]) : !shader.array<2 x f32>
  %known = shader.constant([1.0 : f32, unit]) : !shader.array<2 x f32>
  // CHECK-NEXT: shader.get @rounds : i32
  %rounds = shader.get @rounds : i32
  // CHECK-NEXT: shader.instr "GLSL.std.450.Normalize"(%arg1 : vector<3xf32>) -> vector<3xf32>
  %unit = shader.instr "GLSL.std.450.Normalize"(%v : vector<3xf32>) -> vector<3xf32>
  // CHECK-NEXT: shader.instr "OpGroupNonUniformIAdd"(%2 : i32) [3 : i32, "Reduce", unit] -> i32
  %sum = shader.instr "OpGroupNonUniformIAdd"(%word : i32) [3 : i32, "Reduce", unit] -> i32
  return
}

// CHECK-LABEL: @subgroups
func.func @subgroups(%c: i1, %x: f32, %lane: i32) {
  // CHECK-NEXT: shader.subgroup_elect
  %0 = shader.subgroup_elect
  // CHECK-NEXT: shader.subgroup_all %arg0
  %1 = shader.subgroup_all %c
  // CHECK-NEXT: shader.subgroup_any %arg0
  %2 = shader.subgroup_any %c
  // CHECK-NEXT: shader.subgroup_ballot %arg0 : vector<4xi32>
  %3 = shader.subgroup_ballot %c : vector<4xi32>
  // CHECK-NEXT: shader.subgroup_reduce maxnumf %arg1 : f32
  %4 = shader.subgroup_reduce maxnumf %x : f32
  // CHECK-NEXT: shader.subgroup_inclusive_scan xor %arg2 : i32
  %5 = shader.subgroup_inclusive_scan xor %lane : i32
  // CHECK-NEXT: shader.subgroup_exclusive_scan add %arg1 : f32
  %6 = shader.subgroup_exclusive_scan add %x : f32
  // CHECK-NEXT: shader.subgroup_broadcast_first %arg1 : f32
  %7 = shader.subgroup_broadcast_first %x : f32
  // CHECK-NEXT: shader.subgroup_broadcast %arg1, %arg2 : f32
  %8 = shader.subgroup_broadcast %x, %lane : f32
  // CHECK-NEXT: shader.subgroup_shuffle %arg1, %arg2 : f32
  %9 = shader.subgroup_shuffle %x, %lane : f32
  return
}
}
