// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=scf -o - --workgroup-memory-limit=432 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BEHIND --implicit-check-not=warning
// RUN: shader-compile %t.spv --emit=scf -o - --workgroup-memory-limit=431 2>%t.log \
// RUN:   | FileCheck %s --check-prefix=FULL --strict-whitespace --implicit-check-not=shader_flags
// RUN: FileCheck %s --check-prefix=SAID < %t.log

// BEHIND: = !shader.struct<(_: !shader.array<8 x i32, stride 4> {Offset = 400 : i64}) {Block}>
// BEHIND: shader.global {{.*}}<!Tile, Workgroup> {Aliased}
// BEHIND: shader.global @shader_flags {{.*}} Workgroup> {Aliased}

// SAID:     warning: 'main' uses 400 bytes of workgroup memory, which leaves no room for the 32
// FULL:     shader.entry
// FULL-NOT: shader.leave
// FULL:     {{^    shader.barrier}}

#version 450
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer D { uint data[4]; };
shared Tile { uint tile[100]; };
void main() {
  tile[data[gl_LocalInvocationIndex]] = 1;
  barrier();
  data[0] = tile[0];
}
