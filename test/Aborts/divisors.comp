// An invocation that goes on after a failed check must not divide by zero.
// RUN: glslang -V --target-env vulkan1.1 %s -o %t.spv
// RUN: shader-compile %t.spv --check=div-zero --emit=scf -o - | FileCheck %s
// RUN: shader-compile %t.spv --check=div-zero --target-env=vulkan1.1 -o %t.out.spv
// RUN: %newest-spirv-val --target-env vulkan1.1 %t.out.spv
// RUN: not shader-run %t.spv --check=div-zero --buffer D=1,2,3,0 | FileCheck %s --check-prefix=RUNS

// CHECK:     %[[SAFE:.*]] = arith.select %{{.*}}, %{{.*}}, %[[GIVEN:.*]] : i32
// CHECK:     %[[USED:.*]] = arith.select %{{.*}}, %[[SAFE]], %[[GIVEN]] : i32
// CHECK:     arith.divui %{{.*}}, %[[USED]]

// Invocation 3 divides by one.
// RUNS: D = [12, 12, 16, 0]

#version 450
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 4) in;
layout(derivative_group_linearKHR) in;
layout(binding = 0) buffer D { uint data[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  uint quotient = 24 / data[i];
  data[i] = uint(abs(dFdxFine(float(quotient))));
}
