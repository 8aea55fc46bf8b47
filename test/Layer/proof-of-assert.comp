// An assert is proven like any check. But a shader with OpAbortKHR gets no plan, since the driver
// would then have to compile that instruction.
// DEFINE: %{compile} = glslang --quiet -V --target-env vulkan1.2 -I%root/share %s -o %t.spv
// DEFINE: %{prove} = prove-plan %build/lib/shaderdialect/shader-sanitize-worker %t.spv %t.request \
// DEFINE:   < %t.dispatches | FileCheck %s --match-full-lines
// RUN: echo 1 1 1 16 4 > %t.dispatches
// RUN: echo 1 1 1 16 3 >> %t.dispatches
// RUN: %{compile} -DSHADERDIALECT_USE_PRINTF
// RUN: %{prove}
// RUN: %{compile}
// RUN: %{prove} --check-prefix=NATIVE
// CHECK: proven
// CHECK-NEXT: unproven
// NATIVE-COUNT-2: no plan
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shaderdialect/assert.glsl"
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint count; };

void main() {
  assertThat(gl_GlobalInvocationID.x < count);
  data[gl_GlobalInvocationID.x] = 1;
}
