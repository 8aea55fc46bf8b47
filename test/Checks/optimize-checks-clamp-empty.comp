// RUN: glslang --quiet -V %s -o %t.spv
// RUN: shader-compile %t.spv --bounds=clamp --emit=scf -o - | FileCheck %s
// RUN: shader-run %t.spv --bounds=clamp --buffer Words=1,2,3 --buffer Sum=0 --set count=5 | FileCheck %s --check-prefix=PAST

// The fast copy of the loop does not ask whether its buffer is empty, though the load ahead of it does.
// CHECK:     scf.while
// CHECK-NOT: {{arith.minui|scf.if}}
// CHECK:     } else {
// CHECK:     scf.while
// CHECK:     arith.minui
// CHECK:     scf.if

// PAST: Sum = [13]

#version 450
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Sum { uint sum[]; };
layout(push_constant) uniform Push { uint count; };

void main() {
  uint total = words[gl_GlobalInvocationID.x];
  for (uint index = 0; index < count; ++index)
    total += words[index];
  sum[0] = total;
}
