// Values land at the offsets that the shader declares, whatever the layout.
// RUN: glslang -V --target-env vulkan1.2 %s -o %t.spv
// DEFINE: %{matrices} = --set byColumn=1,2,3,4,5,6 --set camera.byRow=10,20,30,40,50,60 --set weights[1]=0.25
// DEFINE: %{items} = --buffer list=1,2,3,4,5,6,7,-8 --set list.count=2 --set items[0].id=9
// DEFINE: %{narrow} = --set tiny=-128 --set half_=0.1 --set wide=0xffffffffffffffff --set precise_=0.1
// DEFINE: %{constants} = --set enabled=true --set 8=-5000000000 --set slots=3
// DEFINE: %{array} = --buffer parts[0]=1 --buffer parts[2]=30,40
// RUN: shader-run --no-compile %t.spv %{matrices} %{items} %{narrow} %{constants} %{array} | FileCheck %s

// CHECK: list = {count: 2, items: [{position: (1, 2, 3), id: 9}, {position: (5, 6, 7), id: -8}]}
// CHECK: result = {columns: (4, 5, 6), rows: (40, 50, 60), weight: 0.25, last: (5, 6, 7),
// CHECK-SAME: small: -128, fraction: 0.1, large: 18446744073709551615, exact: 0.1,
// CHECK-SAME: constant: -5000000000, part: 41, sized: [0, 0, 3]}

// RUN: not shader-run --no-compile %t.spv --buffer list=1,2,3 2>&1 | FileCheck %s --check-prefix=PARTIAL
// PARTIAL: error: --buffer list: got 3 values, but each element holds 4
// RUN: not shader-run --no-compile %t.spv --set weights[2]=1 2>&1 | FileCheck %s --check-prefix=PAST
// PAST: error: --set weights[2]: the shader has no such member
// RUN: not shader-run --no-compile %t.spv --set half_=70000 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: error: --set half_: '70000' is not a value of type f16
// RUN: not shader-run --no-compile %t.spv --save list=%t.npy --set slots=1 --buffer parts[2]=0,0 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: error: --save list: it holds values of several types

#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_nonuniform_qualifier : require

layout(constant_id = 7) const bool enabled = false;
layout(constant_id = 8) const int64_t big = 0;
layout(constant_id = 9) const int slots = 1;

struct Item { vec3 position; int id; };

layout(binding = 0, std140) uniform Camera {
  mat2x3 byColumn;
  layout(row_major) mat2x3 byRow;
  float weights[2];
} camera;
layout(binding = 1) buffer List { uint count; Item items[]; } list;
layout(binding = 2, scalar) buffer Result {
  vec3 columns; vec3 rows; float weight; vec3 last;
  int8_t small; float16_t fraction; uint64_t large; double exact;
  int64_t constant; int part; int sized[slots];
} result;
layout(binding = 3) readonly buffer Part { int values[]; } parts[];
layout(push_constant) uniform Push { int8_t tiny; float16_t half_; uint64_t wide; double precise_; };

void main() {
  if (!enabled)
    return;
  result.columns = camera.byColumn[1];
  result.rows = camera.byRow[1];
  result.weight = camera.weights[1];
  result.last = list.items[list.count - 1].position;
  result.small = tiny;
  result.fraction = half_;
  result.large = wide;
  result.exact = precise_;
  result.constant = big;
  result.part = parts[0].values[0] + parts[list.count].values[1];
  result.sized[slots - 1] = slots;
}
