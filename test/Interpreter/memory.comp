// The interpreter rejects bad accesses, undefined values and endless loops.

// DEFINE: %{compile} = glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{interpret} = %python -m support.interpret %t.spv --groups 2

// RUN: %{compile} -DCASE=0 && %{interpret} | FileCheck %s --check-prefix=GOOD
// GOOD: dst: 1 2 3 0 5 6 7 4 0

// RUN: %{compile} -DCASE=1 && not %{interpret} | FileCheck %s --check-prefix=BUFFER
// BUFFER: out of bounds: index 256 into {{.*}} of length 256; invocation 7

// RUN: %{compile} -DCASE=2 && not %{interpret} | FileCheck %s --check-prefix=TILE
// TILE: out of bounds: index 4 into %tile of length 4

// RUN: %{compile} -DCASE=3 && not %{interpret} | FileCheck %s --check-prefix=RACE
// RACE: data race on word {{[0-3]}} of %tile

// RUN: %{compile} -DCASE=4 && not %{interpret} | FileCheck %s --check-prefix=BUFFER-RACE
// RUN: %{compile} -DCASE=5 && not %{interpret} | FileCheck %s --check-prefix=BUFFER-RACE
// BUFFER-RACE: data race on word {{[0-7]}} of %_,

// RUN: %{compile} -DCASE=6 && not %{interpret} | FileCheck %s --check-prefix=BRANCH
// BRANCH: an undefined value decides a branch

// RUN: %{compile} -DCASE=7 && not %{interpret} | FileCheck %s --check-prefix=ADDRESS
// ADDRESS: an undefined value decides an address

// RUN: %{compile} -DCASE=8 && not %{interpret} | FileCheck %s --check-prefix=STORE
// RUN: %{compile} -DCASE=9 && not %{interpret} | FileCheck %s --check-prefix=STORE
// STORE: an undefined value decides a visible store

// RUN: %{compile} -DCASE=10 && not %{interpret} | FileCheck %s --check-prefix=FUEL
// FUEL: out of fuel

// RUN: %{compile} -DCASE=11 && not %{interpret} | FileCheck %s --check-prefix=ORDER
// ORDER: the result depends on the schedule

// RUN: %{compile} -DCASE=12 && %{interpret} | FileCheck %s --check-prefix=FENCED
// FENCED: dst: 2 2 2 2 2 2 2 2 0
// RUN: %{compile} -DCASE=13 && not %{interpret} | FileCheck %s --check-prefix=BUFFER-RACE

#version 450
layout(local_size_x = 4) in;
layout(binding = 1) buffer Results { uint dst[]; };
shared uint tile[4];

void main() {
  uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
  uint unset;
  tile[lane] = id;
  barrier();
  switch (CASE) {
  case 0: dst[id] = tile[(lane + 1) % 4]; break;
  case 1: dst[id + 249] = 1; break;
  case 2: dst[id] = tile[lane + 1]; break;
  case 3: tile[lane] = tile[(lane + 1) % 4]; break;
  // No barrier orders one workgroup against another.
  case 4: dst[lane] = 1; break;
  // GLSL's barrier() orders only workgroup memory.
  case 5: dst[id] = 1; barrier(); dst[id ^ 1] = 2; break;
  case 6: if (unset + 1 > 3) dst[id] = 1; break;
  case 7: dst[id] = tile[unset & 3]; break;
  case 8: dst[id] = unset; break;
  // Vulkan leaves the remainder of a negative number undefined.
  case 9: dst[id] = uint((int(id) - 1) % 3); break;
  case 10: while (tile[0] != 9) {} break;
  case 11: dst[id] = atomicAdd(tile[0], 1); break;
  // A memory barrier counts with the barrier beside it, but not for a later store.
  case 12: dst[id] = 1; memoryBarrierBuffer(); barrier(); dst[id ^ 1] = 2; break;
  case 13: memoryBarrierBuffer(); dst[id] = 1; barrier(); dst[id ^ 1] = 2; break;
  }
}
