// RUN: not shader-run %s --set bad=1 > %t.out 2> %t.err
// RUN: cat %t.out %t.err | FileCheck %s --check-prefixes=TEXT,DST -DTRUE=true
// RUN: %debug-printf shader-run %s --set bad=1 --abort=printf \
// RUN:   | FileCheck %s --check-prefixes=TEXT,DST -DTRUE=1
// RUN: shader-run %s --set bad=1 --abort=exit | FileCheck %s --check-prefix=EXIT --match-full-lines
// RUN: shader-run %s --abort=assume | FileCheck %s --check-prefix=ASSUME --implicit-check-not=values
// RUN: shader-compile %s --abort=native --target-env=vulkan1.3 -o %t.spv
// RUN: spirv-val --target-env vulkan1.3 %t.spv && %newest-spirv-val --target-env vulkan1.3 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --check-prefix=NATIVE

// TEXT-DAG: values -5 251 fb -300 -5000000000 18446744068709551616 fffffffed5fa0e00 0.5 -1.25 0.125 [[TRUE]] (1.5, -2) (-1, 5000000000) end
// TEXT-DAG: error: 100% of %s 1% 1%% 11% "größe" {1} \n ✓ -5000000000 (1.5, -2) [[TRUE]]{{$}}
// TEXT-DAG: at check ({{.*}}strategies.mlir:[[#@LINE+15]]:3)
// DST-DAG:  dst = [1, 0]
// EXIT:     dst = [1, 0]
// ASSUME:   dst = [1, 1]
// NATIVE:   OpCapability AbortKHR
// NATIVE:   OpAbortKHR

!Floats = vector<2xf32>

func.func @check(%x: i32) {
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %long = arith.constant -5000000000 : i64
  %floats = arith.constant dense<[1.5, -2.0]> : !Floats
  %ok = arith.cmpi eq, %x, %zero : i32
  shader.assert %ok, "100% of %s {}% {}%% {}{}% \"größe\" {{{}}} \\n ✓ {} {} {}"(
    %x, %x, %x, %x, %x, %long, %floats, %true : i32, i32, i32, i32, i32, i64, !Floats, i1)
  return
}

shader.entry compute @main(%dst: memref<2xi32> storage(0, 0), %bad: i32 push_constant)
    workgroup_size(1, 1, 1) {
  %byte = arith.constant -5 : i8
  %short = arith.constant -300 : i16
  %long = arith.constant -5000000000 : i64
  %half = arith.constant 0.5 : f16
  %float = arith.constant -1.25 : f32
  %double = arith.constant 0.125 : f64
  %true = arith.constant true
  %floats = arith.constant dense<[1.5, -2.0]> : !Floats
  %longs = arith.constant dense<[-1, 5000000000]> : vector<2xi64>
  shader.print "values {} {:u} {:x} {:d} {} {:u} {:x} {} {} {} {} {} {} end"(
    %byte, %byte, %byte, %short, %long, %long, %long, %half, %float, %double, %true, %floats, %longs
    : i8, i8, i8, i16, i64, i64, i64, f16, f32, f64, i1, !Floats, vector<2xi64>)

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  func.call @check(%zero) : (i32) -> ()
  memref.store %one, %dst[%c0] : memref<2xi32>
  // The report names the caller that failed.
  // TEXT-DAG: at main ({{.*}}strategies.mlir:[[#@LINE+1]]:3)
  func.call @check(%bad) : (i32) -> ()
  memref.store %one, %dst[%c1] : memref<2xi32>
  shader.return
}
