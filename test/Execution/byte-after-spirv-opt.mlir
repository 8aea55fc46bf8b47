// A byte keeps its sign when spirv-opt, and not this compiler, finds it to be a constant.

// RUN: shader-compile %s -o %t.spv
// RUN: shader-run --no-compile %t.spv --buffer dst=zeros:1 | FileCheck %s
// RUN: spirv-opt -O --target-env=vulkan1.2 %t.spv -o %t.opt.spv
// RUN: shader-run --no-compile %t.opt.spv --buffer 0:0=zeros:1 | FileCheck %s
// CHECK: = [{{(-2|4294967294)}}]

func.func private @widen(%word: i32) -> i32 {
  %byte = arith.trunci %word : i32 to i8
  %wide = arith.extsi %byte : i8 to i32
  return %wide : i32
}

shader.entry compute @main(%dst: memref<1xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %first = arith.constant 0 : index
  %word = arith.constant 254 : i32
  %wide = func.call @widen(%word) : (i32) -> i32
  memref.store %wide, %dst[%first] : memref<1xi32>
  shader.return
}
