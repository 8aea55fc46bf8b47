// RUN: shader-opt --convert-shader-to-spirv --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: spirv.func @contraction
// CHECK: spirv.FMul {{.*}}NoContraction, RelaxedPrecision
// CHECK: spirv.FAdd %{{[a-z0-9]+}}, %{{[a-z0-9]+}} : f32
func.func @contraction(%a: f32) -> f32 {
  %product = arith.mulf %a, %a {shader.decorations = {RelaxedPrecision}} : f32
  %r = arith.addf %product, %a fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: spirv.func @approximate
// CHECK-NEXT: Tanh
// CHECK-NEXT: spirv.GL.FMax
// CHECK-NEXT: spirv.ReturnValue
func.func @approximate(%a: f32) -> f32 {
  %t = math.tanh %a fastmath<afn> : f32
  %r = arith.maximumf %t, %a fastmath<nnan, nsz> : f32
  return %r : f32
}

// An f64 function neither goes through f32 nor needs 64-bit integers.
// CHECK-LABEL: spirv.func @twice
// CHECK-NOT: {{f32|i64}}
// CHECK: spirv.ReturnValue
func.func @twice(%a: f64) -> f64 {
  %r = math.powf %a, %a fastmath<afn> : f64
  return %r : f64
}

// naga refuses an infinite literal.
// CHECK-LABEL: spirv.func @infinity
// CHECK-NOT: 0xFF800000
// CHECK: spirv.Bitcast %{{.*}} : i32 to f32
func.func @infinity() -> f32 {
  %r = arith.constant 0xFF800000 : f32
  return %r : f32
}

// -----

// CHECK-LABEL: spirv.func @like_a_minimum
// CHECK-SAME: (%[[A:.*]]: f32, %[[B:.*]]: f32)
// CHECK: %[[LESS:.*]] = spirv.Select %{{.*}}, %[[A]], %[[B]]
// CHECK: %[[NAN:.*]] = spirv.IsNan %[[B]]
// CHECK: spirv.Select %[[NAN]], %[[B]], %[[LESS]]
func.func @like_a_minimum(%a: f32, %b: f32) -> f32 {
  %less = arith.cmpf olt, %a, %b : f32
  %r = arith.select %less, %a, %b : f32
  return %r : f32
}

// -----

func.func @scaled(%a: f16, %scale: f32) -> f32 {
  // expected-error @+1 {{'arith.scaling_extf' op cannot be compiled for Vulkan}}
  %r = arith.scaling_extf %a, %scale : f16, f32 to f32
  return %r : f32
}

// -----

func.func @unsplit(%a: vector<8xf32>) {
  // expected-error @+1 {{cannot be compiled for type 'vector<8xf32>'}}
  %r = arith.negf %a : vector<8xf32>
  return
}
