// A failed invocation skips the store, but not the derivative. It leaves with the others, after
// the barrier.
// RUN: glslang -V --target-env vulkan1.3 %s -o %t.spv
// RUN: shader-compile %t.spv -O0 --emit=scf -o - | FileCheck %s --strict-whitespace

// CHECK:     shader.entry
// CHECK-NOT: shader.leave
// CHECK:     call @shader_fail
// CHECK-NOT: shader.leave
// CHECK:     {{^    %[^ ]* = shader.instr "OpDPdx"}}
// CHECK:     {{^      shader.store .* StorageBuffer>}}
// CHECK-NOT: shader.leave
// CHECK:     {{^    shader.barrier}}
// CHECK:     "OpAtomicLoad"
// CHECK:     shader.leave

#version 450
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 2, local_size_y = 2) in;
layout(derivative_group_quadsKHR) in;
layout(binding = 0) buffer D { float data[]; };
layout(binding = 1) buffer E { float slopes[4]; };
void main() {
  slopes[1] = dFdx(data[gl_LocalInvocationIndex]);
  barrier();
  slopes[0] = 0;
}
