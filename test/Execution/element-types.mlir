// RUN: shader-run %s --buffer bytes=1,2,254 --buffer shorts=1,2,65534 \
// RUN:   --buffer longs=1,2,4294967295 --buffer halves=1,2,0.5 --buffer doubles=1,2,0.25 \
// RUN:   --buffer triples=range:3 | FileCheck %s
// RUN: shader-compile %s --target-env=vulkan1.0 --emit=spvasm | FileCheck %s --check-prefix=LEGACY

// A storage buffer of Vulkan 1.0 is in the Uniform class, which StorageBuffer8BitAccess lacks.
// LEGACY: OpCapability UniformAndStorageBuffer8BitAccess

// The last element is doubled into the middle, and its neighbours stay whole.
// CHECK: bytes = [1, 252, 254]
// CHECK: shorts = [1, 65532, 65534]
// CHECK: longs = [1, 8589934590, 4294967295]
// CHECK: halves = [1, 1, 0.5]
// CHECK: doubles = [1, 0.5, 0.25]
// CHECK: triples = {{.+}}0, 1, 2{{.+}}12, 14, 16{{.+}}6, 7, 8
shader.entry compute @main(
    %bytes: memref<?xi8> storage(0, 0), %shorts: memref<?xi16> storage(0, 1),
    %longs: memref<?xi64> storage(0, 2), %halves: memref<?xf16> storage(0, 3),
    %doubles: memref<?xf64> storage(0, 4), %triples: memref<?xvector<3xi32>> storage(0, 5))
    workgroup_size(1, 1, 1) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %b = memref.load %bytes[%c2] : memref<?xi8>
  %b2 = arith.addi %b, %b : i8
  memref.store %b2, %bytes[%c1] : memref<?xi8>
  %s = memref.load %shorts[%c2] : memref<?xi16>
  %s2 = arith.addi %s, %s : i16
  memref.store %s2, %shorts[%c1] : memref<?xi16>
  %l = memref.load %longs[%c2] : memref<?xi64>
  %l2 = arith.addi %l, %l : i64
  memref.store %l2, %longs[%c1] : memref<?xi64>
  %h = memref.load %halves[%c2] : memref<?xf16>
  %h2 = arith.addf %h, %h : f16
  memref.store %h2, %halves[%c1] : memref<?xf16>
  %d = memref.load %doubles[%c2] : memref<?xf64>
  %d2 = arith.addf %d, %d : f64
  memref.store %d2, %doubles[%c1] : memref<?xf64>
  %t = memref.load %triples[%c2] : memref<?xvector<3xi32>>
  %t2 = arith.addi %t, %t : vector<3xi32>
  memref.store %t2, %triples[%c1] : memref<?xvector<3xi32>>
  shader.return
}
