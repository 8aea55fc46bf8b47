// Each invocation is judged by the length of the buffer that it chooses.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv --buffer Data=0,0,1,1 --buffer 'b[0]=1,2' --print Data
// RUN: %{run} --buffer 'b[1]=10,11,12,13' | FileCheck %s
// RUN: %{run} --buffer 'b[1]=10,11,12,13' -O0 | FileCheck %s
// RUN: %{run} --buffer 'b[1]=10,11,12,13' --bounds=clamp | FileCheck %s
// RUN: %{run} --buffer 'b[1]=10,11,12,13' --on-failure=continue | FileCheck %s
// CHECK: [1, 2, 12, 13]
// RUN: not %{run} --buffer 'b[1]=10,11,12' 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: [1, 2, 12, 1]
// BAD: index 3 is out of bounds for `b[].v`{{.*}} of length 3

// RUN: shader-compile %t.spv --emit=scf | FileCheck %s --check-prefix=IR
// IR: shader.array_length {{.*}}!B
// IR: scf.while
// IR: shader.array_length {{.*}}!B

#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer B { uint v[]; } b[2];
void main() {
  uint i = gl_LocalInvocationIndex;
  data[i] = b[nonuniformEXT(i / 2)].v[i];
}
