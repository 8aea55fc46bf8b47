// Past the limit on further prints, the validation layer still gets every message whole.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=printf --emit=spvasm | grep 'OpString "row' | count 67
// RUN: %debug-printf GALLIVM_PERF=nopt shader-run %t.spv --abort=printf --buffer In=-3,171 | FileCheck %s

#version 450
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer In { int v[2]; };

void main() {
  // Of each message only the first number has its own forms: 20, 16 and 10.
  // CHECK: row -3%-3-3%% 171
  debugPrintfEXT("row %d%%%d%d%%%% %d", v[0], v[0], v[0], v[1]);
  // CHECK: row ABABAB 171{{[^ ]*}}lines -3
  debugPrintfEXT("row %X%X%X %ulines %d", v[1], v[1], v[1], v[1], v[0]);
  // CHECK: row 171% -0.75% -3
  debugPrintfEXT("row %u%% %.2f%% %d", v[1], v[0] / 4.0, v[0]);
  // CHECK: row -3% 171
  debugPrintfEXT("row %+d%% %d", v[0], v[1]);
  // Only 2 of the 64 are left for this one.
  // CHECK: row -3% 171
  debugPrintfEXT("row %d%% %d", v[0], v[1]);
}
