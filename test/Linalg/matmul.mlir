// A whole matrix product of any size, as upstream lowers it.

// RUN: rm -rf %t && split-file %s %t
// RUN: mlir-opt --no-implicit-module --convert-linalg-to-loops %t/linalg.mlir -o %t/loops.mlir
// RUN: cat %t/loops.mlir %t/entry.mlir > %t/program.mlir
// RUN: shader-compile %t/program.mlir -o %t/program.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t/program.spv
// RUN: cp %S/Inputs/compare.py %t && %python %t/check.py %t/program.mlir

//--- linalg.mlir
func.func @matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%out : memref<?x?xf32>)
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%out : memref<?x?xf32>)
  return
}

//--- entry.mlir
shader.entry compute @main(
    %a: memref<?x?xf32> storage(0, 0) readonly,
    %b: memref<?x?xf32> storage(0, 1) readonly,
    %out: memref<?x?xf32> storage(0, 2))
    workgroup_size(1, 1, 1) {
  func.call @matmul(%a, %b, %out) : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>) -> ()
  shader.return
}

//--- check.py
from compare import check, normal

a, b = normal(6, 9), normal(9, 4)
check(a @ b, a=a, b=b, out=normal(6, 4))
