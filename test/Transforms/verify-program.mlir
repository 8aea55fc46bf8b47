// RUN: shader-opt %s --split-input-file --verify-diagnostics --shader-verify-program=vulkan=1 \
// RUN:   | FileCheck %s

// CHECK: shader.target = #shader.target<vulkan = 1, spirv = 3>
// CHECK-NOT: @unused
// CHECK: func.func @used
func.func @unused() {
  func.call @unused() : () -> ()
  return
}
func.func @used() {
  return
}
shader.entry compute @main() workgroup_size(1, 1, 1) {
  func.call @used() : () -> ()
  shader.return
}

// -----

// expected-error @below {{there is no shader.entry to compile}}
module {}

// -----

// expected-error @below {{needs workgroup_size(x, y, z)}}
shader.entry compute @main() {
  shader.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  shader.return
}
// expected-error @below {{a second compute entry point is named 'main'}}
shader.entry compute @other() as "main" workgroup_size(1, 1, 1) {
  shader.return
}

// -----

func.func @even() {
  // expected-note @below {{'odd' is called here}}
  func.call @odd() : () -> ()
  return
}
func.func @odd() {
  // expected-error @below {{recursion is not possible in a shader: even -> odd -> even}}
  func.call @even() : () -> ()
  return
}
shader.entry compute @main() workgroup_size(1, 1, 1) {
  func.call @even() : () -> ()
  shader.return
}

// -----

func.func private @far()
shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{'far' has no body}}
  func.call @far() : () -> ()
  shader.return
}

// -----

func.func @f() {
  return
}
shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{'func.constant' op cannot be compiled}}
  %f = func.constant @f : () -> ()
  shader.return
}

// -----

// expected-error @below {{cannot stand outside a function}}
%c = arith.constant 0 : i32

// -----

// expected-error @below {{the input is SPIR-V 1.5, which Vulkan 1.1 does not take}}
module attributes {shader.target = #shader.target<vulkan = 2, spirv = 5, memory = "GLSL450">} {
shader.entry compute @main() workgroup_size(1, 1, 1) {
  shader.return
}
}
