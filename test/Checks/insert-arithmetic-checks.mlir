// RUN: shader-opt %s --shader-insert-arithmetic-checks=check=div-zero,overflow,shift,nan -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=shader.assert < %t.mlir
// RUN: shader-opt %t.mlir --shader-insert-arithmetic-checks=check=div-zero,nan | diff - %t.mlir
// RUN: shader-opt %s --shader-insert-arithmetic-checks=check=shift \
// RUN:   | FileCheck %s --check-prefix=SHIFT --implicit-check-not=shader.assert

func.func @f(%a: i32, %b: i32, %x: f32) {
  // CHECK:      shader.assert %{{.*}}, "attempt to divide {} by zero"(%arg0 : i32)
  // CHECK:      shader.assert %{{.*}}, "overflow in {} / {}"(%arg0, %arg1 : i32, i32)
  // CHECK-NEXT: arith.divsi
  %0 = arith.divsi %a, %b : i32
  // CHECK: shader.assert %{{.*}}, "attempt to take the remainder of {:u} by zero"
  %1 = arith.remui %a, %b : i32
  %wraps = arith.addi %a, %b : i32
  // CHECK: shader.assert %{{.*}}, "overflow in {} * {}"
  // CHECK: shader.assert %{{.*}}, "overflow in {:u} * {:u}"
  %2 = arith.muli %a, %b overflow<nsw, nuw> : i32
  // CHECK: shader.assert %{{.*}}, "overflow in {} - {}"
  %3 = arith.subi %a, %b {shader.signed} : i32
  // CHECK: shader.assert %{{.*}}, "attempt to shift a value of 32 bits by {}"
  // CHECK: shader.assert %{{.*}}, "overflow in {:u} << {:u}"
  // SHIFT: shader.assert %{{.*}}, "attempt to shift
  %4 = arith.shli %a, %b overflow<nuw> : i32
  // CHECK:      %[[ROOT:.*]] = math.sqrt
  // CHECK-NEXT: %[[OK:.*]] = arith.cmpf ord, %[[ROOT]], %[[ROOT]]
  // CHECK-NEXT: shader.assert %[[OK]], "NaN from math.sqrt({})"(%arg2 : f32)
  %5 = math.sqrt %x : f32
  %moved = arith.extf %x : f32 to f64
  return
}
