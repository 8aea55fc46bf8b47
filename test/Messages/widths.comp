// A print gives the text that C's printf would, under each strategy.

// RUN: glslang --quiet -V -g --target-env vulkan1.3 %s -o %t.spv
// DEFINE: %{run} = shader-run %t.spv --buffer In=-3,171,10 -Werror
// DEFINE: %{check} = FileCheck %s --strict-whitespace --implicit-check-not=DEBUG-PRINTF-FORMATTING
// RUN: %{run} | %{check} --check-prefixes=CHECK,REPORT
// RUN: %debug-printf-warning %{run} --abort=printf | %{check} --check-prefixes=CHECK,LAYER

// Under `native` a print takes the same way.
// RUN: shader-compile %t.spv --bounds=off --abort=printf -o %t.printf.spv
// RUN: shader-compile %t.spv --bounds=off --abort=native -o %t.native.spv
// RUN: cmp %t.printf.spv %t.native.spv

#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer In { int v[3]; };
layout(buffer_reference) buffer Far { int word; };

void main() {
  int64_t big = int64_t(v[0]) * 3000000000l;
  // CHECK: A -9000000000 ab -3{{$}}
  debugPrintfEXT("A %ld %x %d", big, v[1], v[0]);
  // CHECK: B -3 -3 171 -0.750000{{$}}
  debugPrintfEXT("B %d %d %u %f", int8_t(v[0]), int16_t(v[0]), uint8_t(v[1]), float16_t(v[0]) / 4.0hf);
  // CHECK: C 21.375000 1099511627776, 171 171{{$}}
  debugPrintfEXT("C %f %v2lu %u", double(v[1]) / 8.0lf, u64vec2(1ul << 40, v[1]), v[1]);
  // CHECK: D [-9000000000] [000000ab] [0AAB] [24.429]{{$}}
  debugPrintfEXT("D [%8ld] [%08x] [%02X%02X] [%.3f]", big, v[1], v[2], v[1], float(v[1]) / 7.0);
  // CHECK: E -3.00, 171.00, 0.50, 0.33{{$}}
  debugPrintfEXT("E %1.2v4f", vec4(v[0], v[1], 0.5, 1.0 / 3.0));
  // CHECK: F 0xab00000000 ab, a 0xa000000b0{{$}}
  debugPrintfEXT("F 0x%ul %v2ul %p", uint64_t(v[1]) << 32, u64vec2(v[1], v[2]), Far(uvec2(176, v[2])));
  // The validation layer is given the code of a character that is not constant.
  // REPORT: G K 171 [A  ] -3{{$}}
  // LAYER: G \x4b 171 [A  ] -3{{$}}
  debugPrintfEXT("G %c %d [%-3c] %i", v[2] + 65, v[1], 65, v[0]);
  // CHECK: H {10}: 171lines, 100%d{{$}}
  debugPrintfEXT("H {%d}: %ulines, 100%%d\n", v[2], v[1]);
  // CHECK: I [  171] [10  ] [0.14] -85 1{{$}}
  debugPrintfEXT("I [%*d] [%*d] [%.*f] %hhd %d", 5, v[1], -4, v[2], 2, 1.0 / 7.0, v[1], v[0] < 0);
}
