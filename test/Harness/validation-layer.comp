// A message from the validation layer stops a test.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: echo 1 %t.spv | run-binaries | FileCheck %s --check-prefix=VALID
// VALID: "dst": [1, 1, 1, 1, 0,

// Without its Block decoration the module is invalid, and run-binaries does not validate.
// RUN: spirv-dis %t.spv | grep -v "Results Block" | spirv-as --target-env vulkan1.2 - -o %t.bad.spv
// RUN: echo 1 %t.bad.spv | not --crash run-binaries 2>&1 | FileCheck %s --check-prefix=INVALID
// INVALID: Validation Error

#version 450
layout(local_size_x = 4) in;
layout(binding = 1) buffer Results { uint dst[]; };

void main() { dst[gl_LocalInvocationIndex] = 1; }
