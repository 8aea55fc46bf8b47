// RUN: shader-opt --shader-narrow-index --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK: shader.global @table : !shader.ptr<!shader.array<2 x i32>, Private> init(dense<[1, 2]> : tensor<2xi32>)
shader.global @table : !shader.ptr<!shader.array<2 x index>, Private>
    init(dense<[1, 4294967298]> : tensor<2xindex>)

// CHECK-LABEL: func @constants() -> (i32, vector<2xi32>, i32, i1)
// CHECK: arith.constant 5 : i32
// CHECK: arith.constant dense<[-1, 0]> : vector<2xi32>
// CHECK: arith.constant 32 : i32
// CHECK: arith.constant true
func.func @constants() -> (index, vector<2xindex>, index, i1) {
  %0 = index.constant 4294967301
  %1 = arith.constant dense<[4294967295, 4294967296]> : vector<2xindex>
  %2 = index.sizeof
  %3 = index.bool.constant true
  return %0, %1, %2, %3 : index, vector<2xindex>, index, i1
}

// CHECK-LABEL: func @casts
// CHECK-NEXT: arith.extsi %arg0 : i32 to i64
// CHECK-NEXT: arith.extui %arg0 : i32 to i64
// CHECK-NEXT: arith.trunci %arg0 : i32 to i8
// CHECK-NEXT: %[[PLAIN:.*]] = shader.cast %arg1 : si8 to i8
// CHECK-NEXT: arith.extsi %[[PLAIN]] : i8 to i32
// CHECK-NEXT: arith.cmpi ult, %arg0, %arg0 : i32
// CHECK-NEXT: return %arg0 : i32
func.func @casts(%i: index, %s: si8) -> i32 {
  %0 = arith.index_cast %i : index to i64
  %1 = index.castu %i : index to i64
  %2 = arith.index_castui %i : index to i8
  %3 = index.casts %s : si8 to index
  %4 = index.cmp ult(%i, %i)
  %5 = arith.index_cast %i : index to i32
  return %5 : i32
}

// CHECK-LABEL: func @keeps_a_cast
// CHECK: %[[AT:.*]] = arith.index_castui %arg0 : i32 to index
// CHECK: vector.extract %arg1[%[[AT]]]
// CHECK: %[[ON:.*]] = arith.index_castui %arg0 : i32 to index
// CHECK: scf.index_switch %[[ON]]
// CHECK: case 4294967295
func.func @keeps_a_cast(%i: index, %v: vector<4xf32>) {
  %0 = vector.extract %v[%i] : f32 from vector<4xf32>
  scf.index_switch %i
  case -1 { scf.yield }
  default {}
  return
}

// -----

func.func @same_cases(%i: index) {
  // expected-error @+1 {{cases -1 and 4294967295 are the same, since an index has 32 bits}}
  scf.index_switch %i
  case -1 { scf.yield }
  case 4294967295 { scf.yield }
  default {}
  return
}

// -----

func.func @too_early() {
  // expected-error @+1 {{has a memref that was not lowered}}
  %m = memref.alloca() : memref<4xf32>
  return
}
