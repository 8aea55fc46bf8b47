// A short loop with stores first runs without them, to learn whether an index from memory is bad.

// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --remarks -o %t.out.spv 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: shader-run %t.spv --buffer Order=3,0,2,1 --buffer Data=0,0,0,0 --buffer Chain=1,2,3,0 \
// RUN:   | FileCheck %s --check-prefix=GOOD
// GOOD-DAG: Data = [2, 4, 3, 1]
// GOOD-DAG: Chain = [1, 0, 3, 0]

// The stores before the bad index are made once, and none after it.
// RUN: not shader-run %t.spv --buffer Order=3,0,4,1 --buffer Data=0,0,0,0 --buffer Chain=1,2,3,0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD
// BAD-DAG: index 4 is out of bounds for `data` of length 4
// BAD-DAG: Data = [2, 0, 0, 1]

#version 460
layout(binding = 0) readonly buffer Order { uint order[]; };
layout(binding = 1) buffer Data { uint data[]; };
layout(binding = 2) buffer Chain { uint chain[]; };
layout(binding = 2) readonly buffer Links { uint links[]; };

void main() {
  // REMARK: :[[#@LINE+1]]:{{.*}} `data` remains: its loop is rehearsed without its stores
  for (uint i = 0; i < 4; ++i) data[order[i]] += i + 1;
  // Here a store changes the next index.
  // REMARK: :[[#@LINE+1]]:{{.*}} `chain` remains: its index is not affine, and its loop has stores
  for (uint i = 0; i < 2; ++i) chain[chain[i]] = i;
  // So it does here, through another block at the same binding.
  // REMARK: :[[#@LINE+1]]:{{.*}} `chain` remains: its index is not affine, and its loop has stores
  for (uint i = 0; i < 2; ++i) chain[links[i + 2]] += 0;
}
