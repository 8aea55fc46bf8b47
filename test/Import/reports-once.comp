// A module that reports never gets checks in its reporting code, or a second report buffer.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=report --bounds=off -o %t.off.spv
// RUN: shader-run %t.off.spv --buffer Data=5 2>&1 | FileCheck %s --check-prefixes=OFF,CHECK
// RUN: shader-compile %t.spv --abort=report -o %t.on.spv
// RUN: shader-run %t.on.spv --buffer Data=5 2>&1 | FileCheck %s --implicit-check-not=warning
// OFF: warning: this module reports already, so it takes no bounds checks
// CHECK: the value is 5

#version 460
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer Data { uint value; };
void main() { debugPrintfEXT("the value is %u", value); }
