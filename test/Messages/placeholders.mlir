// Placeholders with a format, in each strategy and in the site table.

// RUN: not shader-run %s --set n=171 --set x=0.1 2>&1 | FileCheck %s --strict-whitespace
// RUN: %debug-printf-warning shader-run %s --set n=171 --set x=0.1 --abort=printf \
// RUN:   | FileCheck %s --strict-whitespace --implicit-check-not=DEBUG-PRINTF-FORMATTING
// CHECK-DAG: [171] [0x00ab] [  171]
// CHECK-DAG: +0.10 0.1{{$}}
// CHECK-DAG: 171%{{$}}
// CHECK-DAG: 171, 171, 171, 171, 171 (AB, AB)
// CHECK-DAG: 0.1{{0*1?}} is an f64
// CHECK-DAG: error: bad [+171] AB

// A decoder that knows no formats finds basic placeholders in a table of version 1.
// RUN: shader-compile %s --abort=report -o %t.spv --sites %t.sites
// RUN: FileCheck %s --check-prefix=TABLE < %t.sites
// TABLE: ShaderDialect.sites 1
// TABLE: {{^}}t bad [{:d}] {:x}{{$}}
// TABLE: {{^}}t format 5 bad [{:-+4d}] {:X}{{$}}

// The host of OpAbortKHR gets C's own specifiers.
// RUN: shader-compile %s --abort=native -o %t.native.spv
// RUN: spirv-opt --strip-debug %t.native.spv -o %t.stripped.spv
// RUN: shader-compile %t.stripped.spv --emit=shader -Werror | FileCheck %s --check-prefix=NATIVE
// NATIVE: shader.abort "error: bad [{:-+4d}] {:X}

shader.entry compute @main(%n: i32 push_constant, %x: f64 push_constant) workgroup_size(1, 1, 1) {
  shader.print "[{:-2d}] [{:#06x}] [{:5}]"(%n, %n, %n : i32, i32, i32)
  shader.print "{:+.2f} {:g}"(%x, %x : f64, f64)
  shader.print "{:u}%"(%n : i32)
  %five = vector.broadcast %n : i32 to vector<5xi32>
  %two = vector.broadcast %n : i32 to vector<2xi32>
  shader.print "{:vu} {:X}"(%five, %two : vector<5xi32>, vector<2xi32>)
  shader.print "{} is an f64"(%x : f64)
  shader.abort "bad [{:-+4d}] {:X}"(%n, %n : i32, i32)
  shader.return
}
