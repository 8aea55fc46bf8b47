// abortEXT and debugPrintfEXT become our own aborts and prints.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: spirv-opt -O %t.spv -o %t.opt.spv
// RUN: not shader-run %t.spv --buffer Data=7,1 2>&1 | FileCheck %s
// RUN: not shader-run %t.opt.spv --buffer Data=7,1 2>&1 | FileCheck %s
// RUN: not shader-run %t.spv --buffer Data=7,2 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: not shader-run %t.opt.spv --buffer Data=7,2 2>&1 | FileCheck %s --check-prefix=PLAIN

// The device needs nothing for them, not even the 8-bit integers of the text.
// RUN: shader-compile %t.spv --abort=report --emit=spvasm -o - | FileCheck %s --check-prefix=NEEDS \
// RUN:   --implicit-check-not='{{OpCapability (Int8|Abort|ConstantData)|OpExtension|OpAbortKHR}}'
// NEEDS: OpCapability Shader

#version 460
#extension GL_EXT_abort : require
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(binding = 0) buffer Data { uint word, mode; };

void main() {
  // CHECK-DAG: {7} is 100% of -7, 7 and 00000070
  debugPrintfEXT("{%u} is 100%% of %i, %5d and %08x\n", word, -word, word, word * 16);
  // CHECK-DAG: 30064771072 or 700000000; 3.500; %u and %q stay
  debugPrintfEXT("%lu or %ul; %.3f; %u and %q stay", uint64_t(word) << 32, uint64_t(word) << 32, word / 2.0);
  // CHECK-DAG: error: bad 7 at -7, 1 ≥ 0.250000
  // CHECK-DAG: at main ({{.*}}messages.comp:[[#@LINE+1]]
  if (mode == 1) abortEXT("bad %u at %v2d ≥ %f", word, ivec2(-word, mode), 0.25);
  // PLAIN: error: no values {here}
  // PLAIN: at main ({{.*}}messages.comp:[[#@LINE+1]]
  if (mode == 2) abortEXT("no values {here}");
}
