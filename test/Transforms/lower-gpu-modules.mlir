// RUN: shader-opt %s --shader-lower-gpu-modules --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-NOT: @host
// CHECK-LABEL: shader.entry compute @launched(
// CHECK-NEXT: memref<?xf32> storage(0, 0)
// CHECK-NEXT: f32 push_constant
// CHECK-NEXT: memref<4xi32> storage(0, 1)
// CHECK-NEXT: memref<8xf32, #gpu.address_space<workgroup>> workgroup
// CHECK-NEXT: builtin(LocalInvocationId)
// CHECK-SAME: workgroup_size(8, 2, 1)
// CHECK: memref.alloca() : memref<2xf32>
// CHECK: vector.extract %{{.*}}[1]
// CHECK: shader.print "{{[{][{]}}{:d}% {:.2f}"
// CHECK: shader.return
module attributes {gpu.container_module} {
  func.func @host(%a: memref<?xf32>, %x: f32, %b: memref<4xi32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c8 = arith.constant 8 : index
    gpu.launch_func @m::@launched blocks in (%c1, %c1, %c1) threads in (%c8, %c2, %c1)
        args(%a : memref<?xf32>, %x : f32, %b : memref<4xi32>)
    return
  }
  gpu.module @m {
    gpu.func @launched(%a: memref<?xf32>, %x: f32, %b: memref<4xi32>)
        workgroup(%tile: memref<8xf32, #gpu.address_space<workgroup>>)
        private(%own: memref<2xf32, #gpu.address_space<private>>) kernel {
      %y = gpu.thread_id y
      gpu.printf "{%zd%% %.2f\n", %y, %x : index, f32
      gpu.return
    }
  }
}

// -----

// CHECK: func.func @helper()
// CHECK: shader.entry compute @a.k(
// CHECK: storage(2, 3)) workgroup_size(4, 1, 1)
// CHECK-NEXT: call @helper()
// CHECK: func.func @b.helper()
// CHECK: shader.entry compute @b.k() workgroup_size(2, 1, 1)
// CHECK-NEXT: call @b.helper()
gpu.module @a {
  func.func @helper() { return }
  gpu.func @k(%m: memref<4xi32> {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 3)>}) kernel
      attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
    func.call @helper() : () -> ()
    gpu.return
  }
}
gpu.module @b {
  func.func @helper() { return }
  gpu.func @k() kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
    func.call @helper() : () -> ()
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  func.func @host() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
    return
  }
  gpu.module @m {
    // expected-error @below {{kernel 'k' has no one block size}}
    // expected-note @below {{known_block_size}}
    gpu.func @k() kernel { gpu.return }
  }
}

// -----

gpu.module @m {
  gpu.func @k(%c: i32) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    // expected-warning @below {{%f is given an integer; write %d}}
    gpu.printf "%f", %c : i32
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{parameter 'arg0' must be a memref}}
  gpu.func @k(%m: memref<*xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}

// -----

// expected-error @below {{there is no 'gpu.func ... kernel' to compile}}
gpu.module @m {}

// -----

gpu.module @m {}
// expected-error @below {{a shader.entry cannot stand beside a gpu.module}}
shader.entry compute @main() workgroup_size(1, 1, 1) { shader.return }
