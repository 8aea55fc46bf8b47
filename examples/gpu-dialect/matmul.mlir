// c += a * b, where a is 6 by k, b is k by 8, and c is 6 by 8.
func.func @matmul(%a: memref<6x?xf32>, %b: memref<?x8xf32>, %c: memref<6x8xf32>) {
  linalg.matmul ins(%a, %b : memref<6x?xf32>, memref<?x8xf32>) outs(%c : memref<6x8xf32>)
  return
}
