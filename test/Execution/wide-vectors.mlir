// Wide vectors in buffers, and the checks on each element of a vector access.

// RUN: shader-run %s --entry whole --buffer src=range:2 --buffer dst=zeros:2 | FileCheck %s --check-prefix=WHOLE
// WHOLE: dst = {{.*}}15, 14, 13, 12, 11, 10, 9, 8{{.*}}0, 2, 4, 6, 8, 10, 12, 14
shader.entry compute @whole(%src: memref<?xvector<8xi32>> storage(0, 0) readonly,
    %dst: memref<?xvector<8xi32>> storage(0, 1)) workgroup_size(1, 1, 1) {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %a = memref.load %src[%c0] : memref<?xvector<8xi32>>
  %b = memref.load %src[%c1] : memref<?xvector<8xi32>>
  %twice = arith.addi %a, %a : vector<8xi32>
  %reversed = vector.shuffle %b, %b [7, 6, 5, 4, 3, 2, 1, 0] : vector<8xi32>, vector<8xi32>
  memref.store %reversed, %dst[%c0] : memref<?xvector<8xi32>>
  memref.store %twice, %dst[%c1] : memref<?xvector<8xi32>>
  shader.return
}

// A masked or padded element may lie outside the buffer.
// RUN: shader-run %s --entry tail --buffer data=1,2,3 | FileCheck %s --check-prefix=TAIL
// TAIL: data = [2, 4, 6]
shader.entry compute @tail(%data: memref<?xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %c0 = index.constant 0
  %pad = arith.constant 0 : i32
  %length = memref.dim %data, %c0 : memref<?xi32>
  %mask = vector.create_mask %length : vector<8xi1>
  %v = vector.transfer_read %data[%c0], %pad : memref<?xi32>, vector<8xi32>
  %twice = arith.addi %v, %v : vector<8xi32>
  vector.maskedstore %data[%c0], %mask, %twice : memref<?xi32>, vector<8xi1>, vector<8xi32>
  shader.return
}

// RUN: not shader-run %s --entry unused --buffer data=1,2,3 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: index 3 is out of bounds for `data` of length 3
shader.entry compute @unused(%data: memref<?xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %c0 = index.constant 0
  %v = vector.load %data[%c0] : memref<?xi32>, vector<4xi32>
  shader.return
}

// The position is inside the whole vector, but past the end of its row.
// RUN: not shader-run %s --entry position --buffer data=3 2>&1 | FileCheck %s --check-prefix=POSITION
// POSITION: index 3 is out of bounds for a vector of length 3
// RUN: shader-run %s --entry position --buffer data=3 --bounds=clamp | FileCheck %s --check-prefix=CLAMP
// CLAMP: data = [30]
shader.entry compute @position(%data: memref<1xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %c0 = index.constant 0
  %word = memref.load %data[%c0] : memref<1xi32>
  %at = arith.index_cast %word : i32 to index
  %v = arith.constant dense<[[10, 20, 30], [40, 50, 60]]> : vector<2x3xi32>
  %e = vector.extract %v[0, %at] : i32 from vector<2x3xi32>
  memref.store %e, %data[%c0] : memref<1xi32>
  shader.return
}
