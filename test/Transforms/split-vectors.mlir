// RUN: shader-opt --shader-split-vectors --split-input-file --verify-diagnostics %s | FileCheck %s

// The elements go from op to op without being packed in between.
// CHECK-LABEL: func @chain(%arg0: !shader.array<6 x f32>) -> !shader.array<6 x f32>
// CHECK-NOT: shader.construct
// CHECK-COUNT-6: arith.negf %{{.*}} : f32
// CHECK-NOT: shader.construct
// CHECK-COUNT-6: math.absf %{{.*}} : f32
// CHECK-NEXT: shader.construct
// CHECK-NEXT: return
func.func @chain(%v: vector<2x3xf32>) -> vector<3x2xf32> {
  %0 = arith.negf %v : vector<2x3xf32>
  %1 = vector.transpose %0, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %2 = math.absf %1 : vector<3x2xf32>
  return %2 : vector<3x2xf32>
}

// CHECK-LABEL: func @constant
// CHECK: shader.constant(dense<7> : tensor<1xi32>) : !shader.array<1 x i32>
func.func @constant() -> vector<i32> {
  %0 = arith.constant dense<7> : vector<i32>
  return %0 : vector<i32>
}

// CHECK-LABEL: func @dynamic
// CHECK: %[[LENGTH:.*]] = arith.constant 5 : i32
// CHECK: shader.subscript %arg2, %[[LENGTH]], "a vector" : i32
// CHECK-COUNT-4: arith.select
// CHECK: vector.extract %arg1[%{{.*}}] : f32 from vector<4xf32>
func.func @dynamic(%wide: vector<5xf32>, %plain: vector<4xf32>, %i: i32) {
  %at = arith.index_castui %i : i32 to index
  %0 = vector.extract %wide[%at] : f32 from vector<5xf32>
  %1 = vector.extract %plain[%at] : f32 from vector<4xf32>
  return
}

// CHECK-LABEL: func @message
// CHECK: shader.print "({:x}, {:x}, {:x}, {:x}, {:x}) and {}"
func.func @message(%wide: vector<5xi32>, %plain: vector<2xi32>) {
  shader.print "{:x} and {}"(%wide, %plain : vector<5xi32>, vector<2xi32>)
  return
}

// CHECK-LABEL: func @buffer
// CHECK: shader.load %arg0 : !shader.ptr<!shader.array<8 x f16, stride 2>, StorageBuffer>
// CHECK: shader.construct {{.*}} -> !shader.array<8 x f16>
// CHECK: shader.store %{{.*}}, %arg1 : !shader.ptr<!shader.array<8 x f16>, Function>
func.func @buffer(%from: !shader.ptr<vector<8xf16>, StorageBuffer>,
                  %to: !shader.ptr<vector<8xf16>, Function>) {
  %0 = shader.load %from : !shader.ptr<vector<8xf16>, StorageBuffer>
  shader.store %0, %to : !shader.ptr<vector<8xf16>, Function>
  return
}

// -----

// expected-error @+1 {{a vector in a uniform buffer, an input or an output must have two to four elements}}
shader.global @in : !shader.ptr<vector<8xf32>, Input>

// -----

func.func @instruction(%v: vector<8xf32>) {
  // expected-error @+1 {{'shader.instr' cannot be compiled for vectors of this shape}}
  %0 = shader.instr "GLSL.std.450.Length"(%v : vector<8xf32>) -> f32
  return
}

// -----

// expected-error @+2 {{a shader cannot use the type 'i128'}}
// expected-note @+1 {{use an integer}}
func.func private @wide(i128)
