// A million invocations fail at one site and a single one at another, after each has printed. No
// count is lost in a buffer of any size, and test-host finds its guard words untouched.
// RUN: shader-compile %s -o %t.spv --abort=report

// RUN: test-host 2048 16384 1 %t.bin %t.spv
// RUN: not shader-report %t.spv %t.bin | FileCheck %s
// CHECK: note: 1048{{[0-9][0-9][0-9]}} prints did not fit in the report buffer
// CHECK-DAG: error: one of many
// CHECK-DAG: ; 1048574 more invocations failed here
// CHECK-DAG: error: only 1000000 fails here
// CHECK-DAG: in invocation (1000000, 0, 0){{$}}
// CHECK-NOT: no room

// RUN: test-host 4 2 1 %t.bin %t.spv
// RUN: not shader-report %t.spv %t.bin | FileCheck %s --check-prefix=COUNT
// RUN: test-host 60 2 1 %t.bin %t.spv
// RUN: not shader-report %t.spv %t.bin | FileCheck %s --check-prefix=COUNT
// RUN: test-host 64 2 1 %t.bin %t.spv
// RUN: not shader-report %t.spv %t.bin | FileCheck %s --check-prefix=COUNT
// RUN: not shader-run %s --groups 2 --report-size 4 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: 128 invocations aborted, but the report buffer had no room to say where

shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationId))
    workgroup_size(64, 1, 1) {
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  shader.print "at {}"(%x : i32)
  %million = arith.constant 1000000 : i32
  %other = arith.cmpi ne, %x, %million : i32
  shader.assert %other, "only {} fails here"(%x : i32)
  shader.abort "one of many"
  shader.return
}
