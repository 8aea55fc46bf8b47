// A format that does not fit its values gets a warning, and loses none of them.

// RUN: glslang --quiet -V -g --target-env vulkan1.3 %s -o %t.spv
// RUN: shader-run %t.spv --buffer In=-3,1 2> %t.errors | FileCheck %s --check-prefix=OUT
// RUN: FileCheck %s --implicit-check-not=warning: < %t.errors
// RUN: %debug-printf-warning shader-run %t.spv --buffer In=-3,1 --abort=printf \
// RUN:   | FileCheck %s --check-prefix=OUT --implicit-check-not=DEBUG-PRINTF-FORMATTING

#version 450
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer In { int v[]; };

void main() {
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: the format "A %f" does not fit its values: %f is given an integer; write %d
  // OUT: A -3{{$}}
  debugPrintfEXT("A %f", v[0]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %d is given a float; write %f
  // OUT: B -1.5{{$}}
  debugPrintfEXT("B %d", float(v[0]) / 2.0);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %d has no value
  // OUT: C -3 %d{{$}}
  debugPrintfEXT("C %d %d", v[0]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: it shows 1 of its 3 values
  // OUT: D -3 1 4294967293{{$}}
  debugPrintfEXT("D %d", v[0], v[1], uint(v[0]));
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %v4f is given a vector of 2 floats; write %v2f
  // OUT: E -3.000000, 1.000000{{$}}
  debugPrintfEXT("E %v4f", vec2(v[0], v[1]));
  // OUT: F 1{{$}}
  debugPrintfEXT("F %d", v[0] < 0);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %x is given a float; write %f
  // OUT: G 1{{$}}
  debugPrintfEXT("G %x", float(v[1]));
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %u is given a 64-bit integer; write %lu
  // OUT: H 4294967296 -3{{$}}
  debugPrintfEXT("H %u %d", uint64_t(v[1]) << 32, v[0]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: a % starts no specifier; write %% for a percent sign
  // OUT: I 50% done, %q -3 %{{$}}
  debugPrintfEXT("I 50% done, %q %d %", v[0]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %d is given a vector of 2 integers; write %v2d
  // OUT: J (-3, 1){{$}}
  debugPrintfEXT("J %d", ivec2(v[0], v[1]));
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %s is given an integer; write %d
  // OUT: K -3 1{{$}}
  debugPrintfEXT("K %s %d", v[0], v[1]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %*d needs a constant integer for its *
  // OUT: L -3{{$}}
  debugPrintfEXT("L %*d", v[1], v[0]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %99999999999d is past the limit of 999
  // OUT: M -3{{$}}
  debugPrintfEXT("M %99999999999d", v[0]);
  // CHECK: comp:[[#@LINE+2]]:{{.*}} warning: {{.*}}: %f is given something that cannot be printed
  // OUT: N %f 1{{$}}
  debugPrintfEXT("N %f %d", mat2(v[0]), v[1]);
}
