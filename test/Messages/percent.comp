// A percent sign straight after a number stays, and draws no warning from the validation layer.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: %debug-printf-warning shader-run %t.spv --abort=printf --buffer In=-3,171 \
// RUN:   | FileCheck %s --implicit-check-not=DEBUG-PRINTF-FORMATTING

#version 450
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer In { int v[2]; };

void main() {
  // CHECK: changed by -3%{{$}}
  debugPrintfEXT("changed by %d%%", v[0]);
  // CHECK: 24.4% done{{$}}
  debugPrintfEXT("%.1f%% done", v[1] / 7.0);
}
