// A strided and dilated convolution, as upstream lowers it.

// RUN: rm -rf %t && split-file %s %t
// RUN: mlir-opt --no-implicit-module --convert-linalg-to-loops %t/linalg.mlir -o %t/loops.mlir
// RUN: cat %t/loops.mlir %t/entry.mlir > %t/program.mlir
// RUN: shader-compile %t/program.mlir -o %t/program.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t/program.spv
// RUN: cp %S/Inputs/compare.py %t && %python %t/check.py %t/program.mlir

//--- linalg.mlir
func.func @convolve(%image: memref<2x9x8x3xf32>, %filter: memref<3x2x3x4xf32>,
                    %out: memref<2x4x6x4xf32>) {
  linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>,
                            dilations = dense<[1, 2]> : tensor<2xi64>}
      ins(%image, %filter : memref<2x9x8x3xf32>, memref<3x2x3x4xf32>)
      outs(%out : memref<2x4x6x4xf32>)
  return
}

//--- entry.mlir
shader.entry compute @main(
    %image: memref<2x9x8x3xf32> storage(0, 0) readonly,
    %filter: memref<3x2x3x4xf32> storage(0, 1) readonly,
    %out: memref<2x4x6x4xf32> storage(0, 2))
    workgroup_size(1, 1, 1) {
  func.call @convolve(%image, %filter, %out)
      : (memref<2x9x8x3xf32>, memref<3x2x3x4xf32>, memref<2x4x6x4xf32>) -> ()
  shader.return
}

//--- check.py
import numpy as np
from compare import check, normal

image, weights, bias = normal(2, 9, 8, 3), normal(3, 2, 3, 4), normal(2, 4, 6, 4)
windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))[:, ::2, :, :, :, ::2]
check(bias + np.einsum("nyxchw,hwcf->nyxf", windows, weights), image=image, filter=weights, out=bias)
