// RUN: shader-opt --shader-expand-ops --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: func @affine
// CHECK: scf.for
// CHECK: memref.load
// CHECK-NOT: affine.
func.func @affine(%m: memref<8xf32>, %n: index) {
  affine.for %i = 0 to 4 {
    %unused = affine.load %m[%i * 2 + 1] : memref<8xf32>
    %a, %b = affine.delinearize_index %n into (4, 8) : index, index
  }
  return
}

// At 64 bits this would fold to 65536, but the product wraps to zero.
// CHECK-LABEL: func @nothing_is_folded
// CHECK: arith.muli
// CHECK: arith.divsi
func.func @nothing_is_folded() -> index {
  %c = arith.constant 65536 : index
  %square = affine.apply affine_map<()[s] -> (s * 65536)>()[%c]
  %r = affine.apply affine_map<()[s] -> (s floordiv 65536)>()[%square]
  return %r : index
}

// CHECK-LABEL: func @parallel
// CHECK: scf.for %[[I:.*]] = {{.*}} iter_args(%[[SUM:.*]] = %arg1)
// CHECK:   %[[NEXT:.*]] = arith.addi %[[SUM]], %[[I]]
// CHECK:   scf.yield %[[NEXT]]
// CHECK: scf.for
// CHECK-NOT: scf.forall
func.func @parallel(%n: index, %start: index) -> index {
  %r = scf.parallel (%i) = (%start) to (%n) step (%n) init (%start) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }
  scf.forall (%i) in (4) {}
  return %r : index
}

// CHECK-LABEL: func @no_loops
// CHECK-NEXT: %[[R:.*]] = arith.negf
// CHECK-NEXT: shader.print
// CHECK-NEXT: return %[[R]]
func.func @no_loops(%x: f32) -> f32 {
  %r = affine.parallel () = () to () reduce ("addf") -> f32 {
    %y = arith.negf %x : f32
    affine.yield %y : f32
  }
  scf.forall () in () {
    shader.print "once"
  }
  return %r : f32
}

// CHECK-LABEL: func @messages
// CHECK: shader.assert %arg0, "a {{[{][{]}}brace
// CHECK: shader.print "{}"(%{{.*}} : vector<4xi32>)
// CHECK: shader.barrier
func.func @messages(%ok: i1, %v: vector<2x2xi32>) {
  cf.assert %ok, "a {brace}"
  vector.print %v : vector<2x2xi32>
  gpu.barrier
  return
}

// CHECK-LABEL: func @unused_load
// CHECK-COUNT-3: memref.load
func.func @unused_load(%m: memref<?xf32>, %i: index) {
  %unused = vector.load %m[%i] : memref<?xf32>, vector<3xf32>
  return
}

// CHECK-LABEL: func @transfer
// CHECK: %[[LENGTH:.*]] = memref.dim
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %arg1, %[[LENGTH]]
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: memref.load
// CHECK: else
// CHECK-NEXT: scf.yield %arg2
func.func @transfer(%m: memref<?xf32>, %i: index, %pad: f32) -> vector<1xf32> {
  %v = vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<1xf32>
  return %v : vector<1xf32>
}

// -----

// expected-error @+2 {{a shader cannot use the type 'i7'}}
// expected-note @+1 {{use an integer of 1, 8, 16, 32 or 64 bits}}
func.func private @odd(vector<2xi7>)

// -----

func.func @brain(%x: f32) {
  // expected-error @+2 {{a shader cannot use the type 'bf16'}}
  // expected-note @+1 {{use f16, f32 or f64}}
  %y = arith.truncf %x : f32 to bf16
  return
}

// -----

func.func @tensor() {
  // expected-error @+2 {{a shader cannot use the type 'tensor<2xf32>'}}
  // expected-note @+1 {{bufferize}}
  %t = arith.constant dense<1.0> : tensor<2xf32>
  return
}

// -----

func.func @scalable(%x: f32) {
  // expected-error @+2 {{a shader cannot use the type 'vector<[4]xf32>'}}
  // expected-note @+1 {{fixed size}}
  %v = vector.broadcast %x : f32 to vector<[4]xf32>
  return
}

// -----

func.func @huge(%x: f32) {
  // expected-error @+2 {{a shader cannot use the type}}
  // expected-note @+1 {{the limit for a vector is 4096 elements}}
  %v = vector.broadcast %x : f32 to vector<4294967296x4294967296xf32>
  return
}

// -----

func.func @scale() {
  // expected-error @+1 {{'vector.vscale' cannot be compiled for Vulkan}}
  %n = vector.vscale
  return
}

// -----

func.func @products(%a: vector<64x64xf32>, %b: vector<64x64xf32>, %c: vector<64x64xi32>) {
  // expected-error @+1 {{a contraction cannot sum products of 'f32' as 'i32'}}
  %r = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>]}
      %a, %b, %c : vector<64x64xf32>, vector<64x64xf32> into vector<64x64xi32>
  return
}

// -----

func.func @kind(%v: vector<4xf32>, %x: f32) {
  // expected-error @+1 {{cannot combine elements of type 'f32' with 'minsi'}}
  %r = vector.multi_reduction <minsi>, %v, %x [0] : vector<4xf32> to f32
  return
}

// -----

func.func @assign(%x: f32) {
  // expected-error @+1 {{'assign' is not a way to reduce values}}
  %r = affine.parallel (%i) = (0) to (4) reduce ("assign") -> f32 {
    affine.yield %x : f32
  }
  return
}
