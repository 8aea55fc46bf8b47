// The softmax of each row, as linalg.generic ops that upstream lowers.

// RUN: rm -rf %t && split-file %s %t
// RUN: mlir-opt --no-implicit-module --convert-linalg-to-loops %t/linalg.mlir -o %t/loops.mlir
// RUN: cat %t/loops.mlir %t/entry.mlir > %t/program.mlir
// RUN: shader-compile %t/program.mlir -o %t/program.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t/program.spv
// RUN: cp %S/Inputs/compare.py %t && %python %t/check.py %t/program.mlir

//--- linalg.mlir
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @softmax(%x: memref<5x?xf32>, %out: memref<5x?xf32>) {
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %maxima = memref.alloca() : memref<5xf32>
  %sums = memref.alloca() : memref<5xf32>
  linalg.fill ins(%lowest : f32) outs(%maxima : memref<5xf32>)
  linalg.fill ins(%zero : f32) outs(%sums : memref<5xf32>)
  linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<5x?xf32>) outs(%maxima : memref<5xf32>) {
  ^bb0(%value: f32, %maximum: f32):
    %larger = arith.maximumf %value, %maximum : f32
    linalg.yield %larger : f32
  }
  linalg.generic {indexing_maps = [#all, #row, #all, #row],
                  iterator_types = ["parallel", "reduction"]}
      ins(%x, %maxima : memref<5x?xf32>, memref<5xf32>)
      outs(%out, %sums : memref<5x?xf32>, memref<5xf32>) {
  ^bb0(%value: f32, %maximum: f32, %old: f32, %sum: f32):
    %shifted = arith.subf %value, %maximum : f32
    %power = math.exp %shifted : f32
    %total = arith.addf %sum, %power : f32
    linalg.yield %power, %total : f32, f32
  }
  linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums : memref<5xf32>) outs(%out : memref<5x?xf32>) {
  ^bb0(%sum: f32, %power: f32):
    %share = arith.divf %power, %sum : f32
    linalg.yield %share : f32
  }
  return
}

//--- entry.mlir
shader.entry compute @main(
    %x: memref<5x?xf32> storage(0, 0) readonly,
    %out: memref<5x?xf32> storage(0, 1))
    workgroup_size(1, 1, 1) {
  func.call @softmax(%x, %out) : (memref<5x?xf32>, memref<5x?xf32>) -> ()
  shader.return
}

//--- check.py
import numpy as np
from compare import check, normal

# Without its maximum taken off, the last row would overflow and the first would vanish.
x = normal(5, 11) * 3 + np.float32([[-200], [-1], [0], [1], [200]])
powers = np.exp(x - x.max(axis=1, keepdims=True))
check(powers / powers.sum(axis=1, keepdims=True), x=x, out=normal(5, 11))
