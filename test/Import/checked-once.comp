// Compiling our own output again adds no checks, and keeps its reports.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=report -o %t.once.spv
// RUN: shader-compile %t.once.spv --abort=report -o %t.twice.spv
// RUN: not shader-run %t.twice.spv --buffer Data=9,0 2>&1 | FileCheck %s
// CHECK: error: index 9 is out of bounds
// CHECK: checked-once.comp:
// CHECK-NOT: error:

// DEFINE: %{abort} =
// DEFINE: %{same} = shader-compile %t.spv --abort=%{abort} -o %t.once.spv \
// DEFINE:   && shader-compile %t.once.spv --abort=%{abort} -o %t.twice.spv \
// DEFINE:   && spirv-dis %t.once.spv | grep -cE 'OpArrayLength|OpAtomic|OpExtInst|OpAbort' > %t.once \
// DEFINE:   && spirv-dis %t.twice.spv | grep -cE 'OpArrayLength|OpAtomic|OpExtInst|OpAbort' | diff - %t.once
// REDEFINE: %{abort} = exit
// RUN: %{same}
// REDEFINE: %{abort} = report
// RUN: %{same}
// REDEFINE: %{abort} = printf
// RUN: %{same}
// REDEFINE: %{abort} = native
// RUN: %{same}

#version 460
layout(binding = 0) buffer Data { uint words[]; };
void main() { words[words[0]] = 1; }
