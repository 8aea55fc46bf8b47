// Each workgroup reverses its values through workgroup memory. The second fails
// an assert before its barrier, so it stores nothing.

// RUN: shader-compile %s -o %t.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t.spv
// RUN: not shader-run %s --groups 3 --buffer src=range:12 --buffer dst=zeros:12 \
// RUN:   --set bad=6 --set loud=1 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=ABORT < %t.err

// CHECK: block 2 of 3 has 4 threads
// CHECK: dst = [3, 2, 1, 0, 0, 0, 0, 0, 11, 10, 9, 8]

// The kernel's buffers count when several inputs get one report binding.
// RUN: shader-compile --abort=report %s %root/test/Embedding/api.mlir -o %t.dir/

gpu.module @kernels {
  func.func @position() -> index {
    %block = gpu.block_id x
    %size = gpu.block_dim x
    %thread = gpu.thread_id x
    %base = arith.muli %block, %size : index
    %i = arith.addi %base, %thread : index
    return %i : index
  }

  func.func @fetch(%src: memref<?xi32>, %bad: i32) -> i32 {
    %i = func.call @position() : () -> index
    %v = memref.load %src[%i] : memref<?xi32>
    %ok = arith.cmpi ne, %v, %bad : i32
    // ABORT: error: bad {value}
    // ABORT-NEXT: at fetch ({{.*}}:[[#@LINE+1]]:5)
    cf.assert %ok, "bad {value}"
    return %v : i32
  }

  gpu.func @reverse(%src: memref<?xi32>, %bad: i32, %loud: i1, %dst: memref<?xi32>)
      workgroup(%tile: memref<4xi32, #gpu.address_space<workgroup>>)
      private(%own: memref<i32, #gpu.address_space<private>>)
      kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %thread = gpu.thread_id x
    // ABORT-NEXT: at reverse ({{.*}}:[[#@LINE+1]]:10)
    %v = func.call @fetch(%src, %bad) : (memref<?xi32>, i32) -> i32
    memref.store %v, %tile[%thread] : memref<4xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %c3 = arith.constant 3 : index
    %mirror = arith.subi %c3, %thread : index
    %w = memref.load %tile[%mirror] : memref<4xi32, #gpu.address_space<workgroup>>
    memref.store %w, %own[] : memref<i32, #gpu.address_space<private>>
    %kept = memref.load %own[] : memref<i32, #gpu.address_space<private>>
    %i = gpu.global_id x
    memref.store %kept, %dst[%i] : memref<?xi32>

    %c11 = arith.constant 11 : index
    %last = arith.cmpi eq, %i, %c11 : index
    %speaks = arith.andi %last, %loud : i1
    cf.cond_br %speaks, ^speak, ^end
  ^speak:
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %size = gpu.block_dim x
    gpu.printf "block %d of %u has %lu threads\n", %block, %blocks, %size : index, index, index
    gpu.return
  ^end:
    gpu.return
  }
}
