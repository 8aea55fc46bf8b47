// An undefined divisor or amount is reported where the result is used, and not for the value that
// it happens to have. A defined one is still checked.
// RUN: glslang -V -g --target-env vulkan1.2 %s -o %t.spv
// RUN: not shader-run %t.spv --check=all --on-failure=continue --buffer Data=zeros:4 --print none \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=error

#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { int zero, quotient, rest, shifted; };
void main() {
  int divisor;
  uvec2 amounts;
  if (gl_LocalInvocationIndex == 1) {
    if (zero == 1) divisor = 1;
    amounts.x = 1;
    int unused = 7 / divisor;
    // CHECK-DAG: error: a value from `divisor`, which was never written, is stored to `quotient`
    quotient = 7 / divisor;
    // CHECK-DAG: error: a value from `amounts`, which was never written, is stored to `rest`
    rest = int((uvec2(7) % amounts).y);
    // CHECK-DAG: error: a value from `amounts`, which was never written, is stored to `shifted`
    shifted = 1 << amounts.y - 1;
    divisor = zero;
  }
  // CHECK-DAG: error: attempt to divide 9 by zero
  // CHECK-DAG: in invocation (1, 0, 0){{$}}
  int unused = 9 / divisor;
}
