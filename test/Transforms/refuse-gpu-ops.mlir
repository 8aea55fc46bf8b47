// What Vulkan has no form for is refused at its line, by the whole pipeline.

// RUN: shader-opt %s --shader-to-spirv --split-input-file --verify-diagnostics

gpu.module @m {
  gpu.func @k(%x: i32, %out: memref<i32>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.all_reduce' cannot be compiled for Vulkan}}
    %sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
    memref.store %sum, %out[] : memref<i32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%out: memref<index>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.cluster_id' cannot be compiled for Vulkan}}
    %x = gpu.cluster_id x
    memref.store %x, %out[] : memref<index>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%out: memref<index>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.cluster_dim' cannot be compiled for Vulkan}}
    %x = gpu.cluster_dim x
    memref.store %x, %out[] : memref<index>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%out: memref<index>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.cluster_block_id' cannot be compiled for Vulkan}}
    %x = gpu.cluster_block_id x
    memref.store %x, %out[] : memref<index>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%out: memref<index>) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.cluster_dim_blocks' cannot be compiled for Vulkan}}
    %x = gpu.cluster_dim_blocks x
    memref.store %x, %out[] : memref<index>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%i: index, %x: i8) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.dynamic_shared_memory' cannot be compiled for Vulkan}}
    %shared = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    memref.store %x, %shared[%i] : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<16x16xf16>, %i: index) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.subgroup_mma_load_matrix' cannot be compiled for Vulkan}}
    %tile = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index}
        : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %tile, %m[%i, %i] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<16x16xf16>, %i: index, %x: f16) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.subgroup_mma_constant_matrix' cannot be compiled for Vulkan}}
    %tile = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %tile, %m[%i, %i] {leadDimension = 16 : index}
        : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%i: index, %x: i32) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{an allocation is private to the invocation}}
    %tile = memref.alloc() : memref<8xi32, #gpu.address_space<workgroup>>
    memref.store %x, %tile[%i] : memref<8xi32, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: i32) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    // expected-error @below {{'gpu.all_reduce' cannot be compiled for Vulkan}}
    %sum = gpu.all_reduce %x uniform {
    ^bb0(%a: i32, %b: i32):
      gpu.yield %a : i32
    } : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{a kernel's argument cannot be workgroup or private memory}}
  gpu.func @k(%tile: memref<8xi32, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    gpu.return
  }
}

// -----

func.func @host(%n: index) {
  // expected-error @below {{run --gpu-kernel-outlining}}
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
             threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}
