// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-run --list-devices | FileCheck %s --check-prefix=LIST
// LIST: 0: llvmpipe{{.*}} (cpu, Vulkan 1.{{[2-9]}})

// RUN: shader-run --no-compile %t.spv --device 0 | FileCheck %s
// RUN: shader-run --no-compile %t.spv --device LLVMpipe | FileCheck %s
// CHECK: result = 7

// RUN: not shader-run --no-compile %t.spv --device 3 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: no device matches '3'; there are:
// NONE-NEXT: 0: llvmpipe

// RUN: not env VK_DRIVER_FILES=%t.missing shader-run --no-compile %t.spv 2>&1 | FileCheck %s --check-prefix=DRIVER
// DRIVER: error: no Vulkan device was found; install

// RUN: not shader-run --no-compile %t.spv --set 0=5000 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: error: cannot run 'main': a dimension of the workgroup size is 5000, past the device's limit
// RUN: not shader-run --no-compile %t.spv --set 0=0 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: error: cannot run 'main': the workgroup size is zero
// RUN: not shader-run --no-compile %t.spv --set words=1000000 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: error: cannot run 'main': the workgroup memory in bytes is 8000000, past the device's limit

// RUN: not shader-run --no-compile %t.spv --entry other 2>&1 | FileCheck %s --check-prefix=ENTRY
// ENTRY: error: no entry point is named 'other'; there are: main (compute)
// RUN: not shader-run --no-compile %s 2>&1 | FileCheck %s --check-prefix=TEXT
// TEXT: error: {{.*}}devices.comp: not a SPIR-V binary

// RUN: glslang -V --target-env vulkan1.2 -DPRINT %s -o %t.print.spv
// RUN: %debug-printf shader-run --no-compile %t.print.spv | FileCheck %s --check-prefix=PRINT
// PRINT: the layer prints 7
// PRINT: result = 7

#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint words = 2;
layout(binding = 0) buffer Result { uint value; } result;
shared uint tile[words * 2];

void main() {
  tile[0] = 7;
  result.value = tile[0];
#ifdef PRINT
  debugPrintfEXT("the layer prints %u\n", tile[0]);
#endif
}
