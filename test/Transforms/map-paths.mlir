// RUN: shader-opt %s --shader-map-paths="from=/home,/home/me/src to=others,." --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s
// RUN: not shader-opt %s --shader-map-paths="from=/home" 2>&1 | FileCheck %s --check-prefix=UNPAIRED
// UNPAIRED: each prefix in 'from' needs one in 'to'

func.func @f() {
  // CHECK: loc(callsite("./a.glsl":1:2 at "others/you/b.glsl":3:4))
  shader.abort "stop" loc(callsite("/home/me/src/a.glsl":1:2 at "/home/you/b.glsl":3:4))
  // CHECK: loc("/usr/c.glsl":5:6)
  return loc("/usr/c.glsl":5:6)
}
