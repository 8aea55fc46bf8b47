// Where a whole workgroup fails together, an abort just returns, and all of it is reported.
// RUN: glslang -V --target-env vulkan1.2 -DINDEX=gl_WorkGroupID.x %s -o %t.spv
// RUN: shader-compile %t.spv -O0 --emit=scf -o - | FileCheck %s --implicit-check-not=Workgroup\>
// RUN: shader-compile %t.spv --abort=report --report-binding=0:2 -o %t.out.spv
// RUN: %python -m support.interpret %t.out.spv --groups 2 --schedules 2 | FileCheck %s --check-prefix=RUNS
// RUN: glslang -V --target-env vulkan1.2 -DINDEX=gl_GlobalInvocationID.x/7 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=report --report-binding=0:2 -o %t.out.spv
// RUN: %python -m support.interpret %t.out.spv --groups 2 --schedules 2 | FileCheck %s --check-prefix=APART

// CHECK:     shader.leave
// CHECK:     shader.barrier
// CHECK-NOT: shader.barrier

// RUNS:  dst: 0 0 0 0 0 0 0 0 0 1 0 0
// RUNS:  reported aborts: 4
// APART: dst: 0 0 0 0 0 0 0 0 0 1 0 0
// APART: reported aborts: 1

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer S { uint src[]; };
layout(binding = 1) buffer D { uint dst[11]; };
void main() {
  uint one = src[INDEX * 1000] + 1;
  barrier();
  if (gl_LocalInvocationIndex == 0) dst[9] = one;
}
