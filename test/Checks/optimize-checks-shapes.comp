// RUN: glslang --quiet -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --remarks --abort=report -o %t.out.spv 2>&1 | FileCheck %s --implicit-check-not=remark:

// Without lines, each check that remains is named by its instruction.
// RUN: spirv-opt --strip-debug %t.spv -o %t.stripped.spv
// RUN: shader-compile %t.stripped.spv --remarks --abort=report -o %t.out.spv 2>&1 | FileCheck %s --check-prefix=STRIPPED --implicit-check-not=remark:
// STRIPPED-COUNT-8: remark: instruction {{[0-9]+}}: the check of an array ({{set 0, binding [01]|storage class Function}}) remains

#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint COUNT = 2;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };
layout(push_constant) uniform Parameters { uint n, m; };
shared uint points[16];

void main() {
  uint t = gl_LocalInvocationID.x, own[COUNT * 2], sum = 0;
  // The stages of an FFT need no check.
  for (uint stage = 0; stage < 4; stage++) {
    uint span = 1u << stage, first = t / span * 2 * span + t % span;
    points[first] = points[first + span];
    barrier();
  }
  for (uint i = 0; i < COUNT; i++)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `own` remains: the driver drops it
    own[2 * i + 1] = i;
  for (uint i = 0; i < n; i++)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `source` remains: it is tested once
    sum += source[(sum * 31 + i) & 0xfffff];
  for (uint i = 0; i < n; i++)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `source` remains: it is tested once
    sum += source[i & ~3u];
  for (uint64_t i = 0; i < n; i++)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `source` remains: it is tested once
    sum += source[uint(i * m + t)];
  // A field of a word may be much wider than the array, so a test would always fail.
  for (uint i = 0; i < n; i++)
    // CHECK-DAG: :[[@LINE+2]]:{{.*}} remark: the check of `source` remains: it is tested once
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `source` remains: its loop runs with clamped
    sum += source[source[i] & 0xffffff];
  for (uint i = 0; i < n; i++)
    if (t < n && i < m)
      // CHECK-DAG: :[[@LINE+1]]:{{.*}} remark: the check of `target` remains: it is tested once
      target[t * m + i] = sum + own[t % 2 * COUNT];
}
