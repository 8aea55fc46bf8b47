// An invocation that has aborted goes on to the barriers, with a made-up pointer in place of one
// that it never computed. lavapipe must not load through that pointer.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv --memory s=1,2 --memory w=0,0,0,0,0 --set 'sizes=&s' --set 'words=&w'
// RUN: %{run} --set first=0 --print w | FileCheck %s
// CHECK: w = [2, 2, 2, 2, 0]
// RUN: not %{run} --set first=5 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: is out of bounds, at offset {{20|24|28|32}} of buffer "w"

#version 450
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 4) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Sizes { uint outer, inner; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Push { Sizes sizes; Words words; uint first; };

void main() {
  uint id = gl_LocalInvocationID.x;
  for (uint i = 0; i < sizes.outer; i++) {
    barrier();
    words.at[first + (id ^ i * i)] = 0;
    for (uint k = sizes.inner - 2; k < sizes.inner; k++) {
      barrier();
      atomicAdd(words.at[id], 1);
    }
  }
}
