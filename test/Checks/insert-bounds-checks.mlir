// RUN: shader-opt %s --shader-insert-bounds-checks --verify-diagnostics -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=check_index < %t.mlir
// RUN: shader-opt %t.mlir --shader-insert-bounds-checks | diff - %t.mlir
// RUN: shader-opt %s --shader-insert-bounds-checks=bounds=clamp \
// RUN:   | FileCheck %s --check-prefix=CLAMP --implicit-check-not=check_index
// RUN: shader-opt %s --shader-insert-bounds-checks=bounds=off \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=check_index --implicit-check-not=minui
// RUN: shader-opt %s --shader-insert-bounds-checks=descriptor-count=0:1=5 \
// RUN:   | FileCheck %s --check-prefix=COUNTED

!Buffer = !shader.ptr<!shader.struct<(items: !shader.array<? x vector<2xf32>>) {Block}>, StorageBuffer>
!Buffers = !shader.ptr<!shader.array<? x !shader.struct<(x: f32) {Block}>>, StorageBuffer>
!Tile = !shader.ptr<!shader.array<4 x f32>, Workgroup>
!Sized = !shader.ptr<!shader.array<@n x f32>, Workgroup>

shader.define @n = "OpSpecConstant" [8 : i32] : i32 {SpecId = 0}
shader.global @src : !Buffer {DescriptorSet = 0, Binding = 0}
// expected-remark @below {{give its length with --descriptor-count=0:1=N}}
shader.global @many : !Buffers {DescriptorSet = 0, Binding = 1}
shader.global @tile : !Tile
shader.global @sized : !Sized

// CHECK-LABEL: @buffer
// CHECK:      %[[N:.*]] = shader.array_length
// CHECK:      shader.check_index %arg0, %[[N]], "`src.items`"
// CHECK:      shader.check_index %arg1, %c2_i32, "`src.items[]`"
// CHECK-NEXT: %[[P:.*]] = shader.access {{.*}} in_bounds
// CHECK-NEXT: shader.load %[[P]]
// CLAMP-LABEL: @buffer
// CLAMP: %[[I:.*]] = arith.minui %arg0
// CLAMP: %[[J:.*]] = arith.minui %arg1
// CLAMP: shader.access %{{.*}}[0, %[[I]] : i32, %[[J]] : i32] in_bounds
// CLAMP: scf.if
// CLAMP:   shader.load
func.func @buffer(%i: i32, %j: i32) {
  %src = shader.address_of @src : !Buffer
  %p = shader.access %src[0, %i : i32, %j : i32] : !Buffer
  %unused = shader.load %p : !shader.ptr<f32, StorageBuffer>
  return
}

// An address that is only computed needs no check.
// CHECK-LABEL: @constants
// CHECK: shader.check_index %c4_i32{{.*}}, %c4_i32{{.*}}, "`tile`"
// CHECK: %[[N:.*]] = shader.get @n
// CHECK: shader.check_index %c0_i32, %[[N]], "`sized`"
func.func @constants(%x: f32) {
  %tile = shader.address_of @tile : !Tile
  %last = shader.access %tile[3] : !Tile
  %past = shader.access %tile[4] : !Tile
  %computed = shader.access %tile[5] : !Tile
  shader.store %x, %last : !shader.ptr<f32, Workgroup>
  shader.store %x, %past : !shader.ptr<f32, Workgroup>
  %sized = shader.address_of @sized : !Sized
  %first = shader.access %sized[0] : !Sized
  shader.store %x, %first : !shader.ptr<f32, Workgroup>
  return
}

// CHECK-LABEL: @subscript
// CHECK:     shader.check_index %arg0, %arg1, "a row"
// CHECK:     return %arg0
// OFF-LABEL: @subscript
// OFF-NEXT:  return %arg0
func.func @subscript(%i: i32, %n: i32) -> i32 {
  %checked = shader.subscript %i, %n, "a row" : i32
  return %checked : i32
}

// CHECK-LABEL: @vector
// CHECK: shader.check_index %{{.*}}, %c3_i32, "a vector"
func.func @vector(%v: vector<3xf32>, %i: index) {
  %x = vector.extract %v[%i] : f32 from vector<3xf32>
  return
}

// COUNTED: shader.check_index %arg0, %c5_i32, "`many`"
func.func @descriptors(%i: i32, %address: !shader.ptr<f32, PhysicalStorageBuffer>) {
  %many = shader.address_of @many : !Buffers
  %p = shader.access %many[%i : i32, 0] : !Buffers
  %x = shader.load %p : !shader.ptr<f32, StorageBuffer>
  // expected-remark @below {{1 access is not checked}}
  shader.store %x, %address : !shader.ptr<f32, PhysicalStorageBuffer>
  return
}
