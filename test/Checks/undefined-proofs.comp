// Variables that are surely written before they are read get no shadow: the binary is the same as
// without the check. Each fault takes one proof away.
// RUN: glslang -V --target-env vulkan1.2 -DFAULT=0 %s -o %t.spv
// RUN: shader-compile %t.spv --abort=report -o %t.plain.spv
// RUN: shader-compile %t.spv --abort=report --check=uninit,lane -o - | cmp - %t.plain.spv

// DEFINE: %{fault} =
// DEFINE: %{name} =
// DEFINE: %{check} = glslang -V --target-env vulkan1.2 -DFAULT=%{fault} %s -o %t.spv \
// DEFINE:   && not shader-run %t.spv --check=uninit --buffer Dst=zeros:32 2>&1 \
// DEFINE:   | FileCheck %s -DNAME=%{name}
// CHECK: error: a value from `[[NAME]]`, which {{was never written|no invocation had written yet}}, is stored to `dst`

// REDEFINE: %{fault} = 1
// REDEFINE: %{name} = grid
// RUN: %{check}
// REDEFINE: %{fault} = 2
// REDEFINE: %{name} = tile
// RUN: %{check}
// REDEFINE: %{fault} = 3
// REDEFINE: %{name} = table
// RUN: %{check}
// REDEFINE: %{fault} = 4
// REDEFINE: %{name} = total
// RUN: %{check}
// REDEFINE: %{fault} = 5
// REDEFINE: %{name} = pair
// RUN: %{check}
#version 460
layout(local_size_x = 8, local_size_y = 4) in;
layout(binding = 0) buffer Dst { uint dst[]; };
shared uint tile[4][8], table[100], total;
uint seed;

void fill(out uvec2 pair) {
  pair.x = seed;
  if (FAULT != 5) pair.y = 2;
}

void main() {
  uint i = gl_LocalInvocationIndex, grid[3][4];
  seed = dst[i];
  for (int row = 2; row >= 0; row--)
    for (int column = 0; column < (FAULT == 1 ? 3 : 4); column++)
      grid[row][column] = seed;
  tile[gl_LocalInvocationID.y][gl_LocalInvocationID.x / (FAULT == 2 ? 2 : 1)] = seed;
  for (uint k = i; k < 100; k += FAULT == 3 ? 33 : 32)
    table[k] = k;
  if (i == (FAULT == 4 ? 32 : 31))
    total = seed;
  for (uint step = 4; step > 0; step /= 2)
    barrier();
  uvec2 both;
  fill(both);
  uint at = seed + i;
  dst[i] = grid[at % 3][at % 4] + tile[at % 4][at % 8] + table[at + 32] + total + both.x + both.y;
}
