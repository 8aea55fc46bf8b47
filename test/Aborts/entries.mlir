// Entry points that share a function each keep their own way of stopping, and their own messages.
// RUN: shader-compile %s --abort=printf --workgroup-memory-limit=64 --emit=scf -o - 2>%t.log \
// RUN:   | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAID --implicit-check-not=warning: < %t.log
// DEFINE: %{run} = not shader-run %s --workgroup-memory-limit=64 --buffer data=1,1,0,1
// RUN: %{run} --entry=roomy | FileCheck %s --check-prefix=ROOMY
// RUN: %{run} --entry=full | FileCheck %s --check-prefix=FULL

// SAID: warning: 'full' uses 64 bytes

// ROOMY: data = [1, 1, 0, 1]
// FULL:  data = [2, 2, 0, 2]

func.func @meet(%x: i32) {
  %odd = arith.trunci %x : i32 to i1
  shader.assert %odd, "even"
  shader.barrier
  return
}

// CHECK-LABEL: shader.entry compute @roomy
// CHECK-NOT:     at full
// CHECK:         "error: even{{.*}}at meet{{.*}}at roomy
// CHECK-NOT:     at full
shader.entry compute @roomy(%i: index builtin(LocalInvocationIndex),
    %data: memref<4xi32> storage(0, 0)) workgroup_size(4, 1, 1) {
  %x = memref.load %data[%i] : memref<4xi32>
  func.call @meet(%x) : (i32) -> ()
  %y = arith.addi %x, %x : i32
  memref.store %y, %data[%i] : memref<4xi32>
  shader.return
}

// CHECK-LABEL: shader.entry compute @full
// CHECK-NOT:     at roomy
// CHECK:         "error: even{{.*}}at meet{{.*}}at full
// CHECK-NOT:     at roomy
shader.entry compute @full(%i: index builtin(LocalInvocationIndex),
    %data: memref<4xi32> storage(0, 0), %tile: memref<16xi32> workgroup) workgroup_size(4, 1, 1) {
  %x = memref.load %data[%i] : memref<4xi32>
  memref.store %x, %tile[%i] : memref<16xi32>
  func.call @meet(%x) : (i32) -> ()
  %z = memref.load %tile[%i] : memref<16xi32>
  %y = arith.addi %x, %z : i32
  memref.store %y, %data[%i] : memref<4xi32>
  shader.return
}
