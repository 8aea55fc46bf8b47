// A loop that indexes a local array keeps its hint, and idles after an exit.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv -DROUNDS=100
// RUN: shader-compile %t.spv --abort=report --emit=scf -o - -O0 | FileCheck %s --check-prefix=IR
// DEFINE: %{run} = not shader-run %t.spv --buffer Table=1,1,1,1,1,1,1,1,1,1,1,1 --buffer Sums=zeros:8 --print Sums
// RUN: %{run} --buffer Steps=0,1,2,3 2>&1 | FileCheck %s
// RUN: %{run} --buffer Steps=0,1,2,3 -O0 2>&1 | FileCheck %s

// A loop that is known to be long loses its hint.
// RUN: shader-compile %t.spv --specialize=rounds=129 --emit=spvasm -o - | not grep -w Unroll
// RUN: shader-compile %t.spv --specialize=rounds=128 --emit=spvasm -o - | grep -w Unroll

// With this many rounds an idle loop would run for hours. The first invocation breaks at once.
// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv -DROUNDS=4000000000u
// RUN: %{run} --buffer Steps=9,1,2,3 2>&1 | FileCheck %s --check-prefix=LONG

// IR:      scf.while
// IR:      } do {
// IR:        %[[RUNS:.*]] = arith.cmpi eq
// IR-NEXT:   scf.if %[[RUNS]]
// IR:          shader.array_length
// IR:      } attributes {shader.control = ["Unroll"]}

// Invocation 1 leaves by its break. The next two fail, in rounds 60 and 40.
// CHECK-DAG: Sums = [50, 100, 46, 91, 0, 0, 0, 0]
// CHECK-DAG: error: index 12 is out of bounds for `table`
// CHECK-DAG: 1 more invocation

// LONG: Sums = [1, 1, 46, 91, 0, 0, 0, 0]

#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint rounds = ROUNDS;
layout(constant_id = 1) const uint width = 2;
layout(binding = 0) readonly buffer Steps { uint steps[]; };
layout(binding = 1) readonly buffer Table { uint table[]; };
layout(binding = 2) writeonly buffer Sums { uint results[]; };

void main() {
  uint id = gl_LocalInvocationIndex, step = steps[id], total = 0;
  uint sums[width];
  sums[0] = sums[1] = 0;
  [[unroll]] for (uint k = 0; k < rounds; k++) {
    sums[k % 2] += table[k * step / 10];
    total += 1;
    if (step == 9 || (id == 1 && k == 90))
      break;
  }
  results[2 * id] = sums[0];
  results[2 * id + 1] = total;
}
