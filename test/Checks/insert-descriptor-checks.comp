// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=shader -o %t.mlir
// DEFINE: %{opt} = shader-opt %t.mlir --shader-promote-variables
// RUN: %{opt} --shader-insert-descriptor-checks | FileCheck %s
// RUN: %{opt} --shader-insert-descriptor-checks --shader-insert-descriptor-checks | FileCheck %s
// RUN: %{opt} --shader-insert-descriptor-checks='binding-slot=1:900=5 states=false' | FileCheck %s --check-prefix=SLOT --implicit-check-not=unusable
// RUN: shader-compile %t.spv --check=descriptor,bounds --on-failure=continue --emit=scf | FileCheck %s --check-prefix=LOOP
// RUN: shader-compile %t.spv --emit=scf | FileCheck %s --check-prefix=OFF

// A single descriptor is reported once, and guarded at each use.
// CHECK:      shader.host_word 4[%c3600_i32
// CHECK:      shader.assert {{.*}} "the descriptor of `shape` is unusable
// CHECK:      shader.assert {{.*}} "the read of 4 bytes at byte {:u}, in `shape.stride`, is out of bounds
// CHECK:      shader.expect silent
// CHECK:      scf.if
// CHECK-NEXT:   shader.load {{.*}} Uniform>
// CHECK:      "the descriptor of `src` is unusable
// CHECK-NOT:  "the descriptor of `src`
// CHECK:      "index {} is out of bounds for `dst` of length {:u}"
// CHECK:      "descriptor {:u} of `dst` is unusable
// CHECK:      scf.if
// CHECK-NEXT:   shader.access {{.*}} in_bounds
// CHECK-NOT:  shader.assert

// SLOT: shader.host_word 4[%c20_i32
// SLOT: only {:u} bytes are bound

// The copy for good descriptors has no guard, so the index that `shape.stride` gives is tested ahead.
// LOOP:     scf.while
// LOOP-NOT: scf.if
// LOOP:     } else {
// LOOP:     "shaderdialect.tables 1 3 4"

// OFF-NOT: shader_tables

#version 460
layout(set = 1, binding = 900) uniform Shape { uint stride; } shape;
layout(binding = 0) readonly buffer Src { uint at[]; } src;
layout(binding = 1) buffer Dst { uint at[]; } dst[2];
layout(push_constant) uniform Push { uint count, which; };

void main() {
  uint sum = 0;
  for (uint k = 0; k < count; ++k)
    sum += src.at[k * shape.stride] + src.at[k];
  dst[which].at[0] = sum;
}
