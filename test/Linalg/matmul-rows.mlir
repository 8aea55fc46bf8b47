// A matrix product of any size, as upstream lowers it, with one row for each invocation.

// RUN: rm -rf %t && split-file %s %t
// RUN: mlir-opt --no-implicit-module --convert-linalg-to-loops %t/linalg.mlir -o %t/loops.mlir
// RUN: cat %t/loops.mlir %t/entry.mlir > %t/program.mlir
// RUN: shader-compile %t/program.mlir -o %t/program.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t/program.spv
// RUN: cp %S/Inputs/compare.py %t && %python %t/check.py %t/program.mlir

//--- linalg.mlir
func.func private @multiply_row(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>,
                                %row: index) {
  %c1 = arith.constant 1 : index
  %k = memref.dim %a, %c1 : memref<?x?xf32>
  %n = memref.dim %b, %c1 : memref<?x?xf32>
  %a_row = memref.subview %a[%row, 0] [1, %k] [1, 1]
      : memref<?x?xf32> to memref<1x?xf32, strided<[?, 1], offset: ?>>
  %out_row = memref.subview %out[%row, 0] [1, %n] [1, 1]
      : memref<?x?xf32> to memref<1x?xf32, strided<[?, 1], offset: ?>>
  linalg.matmul ins(%a_row, %b : memref<1x?xf32, strided<[?, 1], offset: ?>>, memref<?x?xf32>)
                outs(%out_row : memref<1x?xf32, strided<[?, 1], offset: ?>>)
  return
}

//--- entry.mlir
shader.entry compute @main(
    %id: vector<3xi32> builtin(GlobalInvocationId),
    %a: memref<?x?xf32> storage(0, 0) readonly,
    %b: memref<?x?xf32> storage(0, 1) readonly,
    %out: memref<?x?xf32> storage(0, 2))
    workgroup_size(8, 1, 1) {
  %c0 = arith.constant 0 : index
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  %row = arith.index_castui %x : i32 to index
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  %inside = arith.cmpi ult, %row, %rows : index
  scf.if %inside {
    func.call @multiply_row(%a, %b, %out, %row)
        : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>, index) -> ()
  }
  shader.return
}

//--- check.py
from compare import check, normal

for m, k, n in [(13, 7, 5), (1, 20, 1)]:
    a, b, out = normal(m, k), normal(k, n), normal(m, n)
    check(out + a @ b, groups=2, a=a, b=b, out=out)
