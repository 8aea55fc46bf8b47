// RUN: shader-compile %s --abort=report -o %t.spv --sites %t.sites
// RUN: not shader-run --no-compile %t.spv --save-report %t.bin
// RUN: test-c-decode fields %t.spv %t.bin | FileCheck %s
// RUN: test-c-decode fields %t.sites %t.bin | FileCheck %s

// RUN: not shader-report --json %t.spv %t.bin > %t.json
// RUN: test-c-decode json %t.spv %t.bin | diff - %t.json
// RUN: not shader-report %t.spv %t.bin > %t.source
// RUN: test-c-decode source %t.spv %t.bin | diff - %t.source
// RUN: not shader-report --no-source %t.spv %t.bin > %t.text
// RUN: test-c-decode text %t.spv %t.bin | diff - %t.text

// RUN: test-c-decode fields %t.bin %t.bin | FileCheck %s --check-prefix=BAD
// BAD: shader refused: {{.+}}
// BAD-NEXT: dump refused: {{.+}}

// CHECK: binding 0:0
// CHECK-NEXT: counts 4 0 0
// CHECK-COUNT-4: print 'hello' compute {{[0-3]}},0,0 'invocation ({{[0-3]}}, 0, 0)' count 1
// CHECK: abort '{{.*}}' compute {{[0-3]}},0,0 'invocation ({{[0-3]}}, 0, 0)' count 4
// CHECK-NEXT: value i32 -7
// CHECK-NEXT: value u32 4294967289
// CHECK-NEXT: value f32 0.5 -2
// CHECK-NEXT: value b{{[0-9]+}} 1
func.func private @fail(%a: i32) {
  %v = arith.constant dense<[0.5, -2.0]> : vector<2xf32>
  %t = arith.constant true
  // CHECK-NEXT: frame fail {{.*}}decode.mlir [[#@LINE+1]] 3
  shader.abort "{} {:u} {} {}"(%a, %a, %v, %t : i32, i32, vector<2xf32>, i1)
  return
}

shader.entry compute @main() workgroup_size(4, 1, 1) {
  %a = arith.constant -7 : i32
  shader.print "hello"
  // CHECK-NEXT: frame main {{.*}}decode.mlir [[#@LINE+1]] 3
  func.call @fail(%a) : (i32) -> ()
  shader.return
}
