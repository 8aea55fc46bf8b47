// rust-gpu prints a panic and returns. That is an abort, so the barrier after it is safe.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: not shader-run %t.spv --buffer Data=0,0 --print Data 2>&1 | FileCheck %s
// CHECK-DAG: error: [Rust panicked at src/lib.rs:9:5]
// CHECK-DAG: {{^}} index out of bounds: the len is 1 but the index is 1
// CHECK-DAG: in invocation (1, 0, 0)
// CHECK-DAG: [7, 0]

#version 460
#extension GL_EXT_debug_printf : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint words[]; };

void main() {
  uint i = gl_LocalInvocationID.x;
  if (i >= 1) {
    debugPrintfEXT("\n[Rust panicked at src/lib.rs:9:5]\n index out of bounds: the len is %u but the index is %u\n", 1, i);
    return;
  }
  words[0] = 7;
  barrier();
  words[1] = 8;
}
