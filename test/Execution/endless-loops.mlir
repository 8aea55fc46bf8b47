// RUN: not shader-run %s --entry main > %t.out 2> %t.err
// RUN: FileCheck %s --check-prefix=OUT < %t.out
// RUN: FileCheck %s --implicit-check-not=warning: --implicit-check-not=error: < %t.err
// RUN: shader-compile %s -o %t.spv && spirv-opt -O %t.spv -o %t.opt.spv
// RUN: shader-run --no-compile %t.opt.spv --entry main | FileCheck %s --check-prefix=DST
// RUN: not shader-run %s --entry barriers --groups 2 2>&1 | FileCheck %s --check-prefix=BARRIERS

// CHECK-COUNT-5: warning: this loop never ends
// CHECK-COUNT-4: error: entered an endless loop

// OUT:      invocation (1, 0, 0): once
// OUT-NEXT: dst = [1, 1, 1, 1, 2, 2]
// DST:      dst = [1, 1, 1, 1, 2, 2]
shader.entry compute @main(%lane: index builtin(LocalInvocationIndex),
    %dst: memref<6xi32> storage(0, 0)) workgroup_size(6, 1, 1) {
  %true = arith.constant true
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %x = arith.index_castui %lane : index to i32
  %holds = arith.trunci %x : i32 to i1
  memref.store %one, %dst[%lane] : memref<6xi32>
  cf.switch %x : i32, [default: ^end, 0: ^while, 1: ^print, 2: ^irreducible, 3: ^invariant,
                       4: ^invariant, 5: ^wait]
^while:
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    scf.yield
  }
  cf.br ^end
^print:
  shader.print "once"
  cf.br ^print
^irreducible:
  cf.cond_br %holds, ^ping, ^pong
^ping:
  cf.br ^pong
^pong:
  cf.br ^ping
^invariant:
  %odd = arith.trunci %x : i32 to i1
  cf.cond_br %odd, ^invariant, ^end
^wait:
  %seen = memref.load %dst[%lane] : memref<6xi32>
  %waits = arith.cmpi ne, %seen, %one : i32
  cf.cond_br %waits, ^wait, ^end
^end:
  memref.store %two, %dst[%lane] : memref<6xi32>
  shader.return
}

// BARRIERS-DAG: error: entered an endless loop
// BARRIERS-DAG: done = [0, 1]
shader.entry compute @barriers(%group: vector<3xindex> builtin(WorkgroupId),
    %done: memref<2xi32> storage(0, 0)) workgroup_size(4, 1, 1) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %g = vector.extract %group[0] : index from vector<3xindex>
  %first = arith.cmpi eq, %g, %c0 : index
  cf.cond_br %first, ^spin, ^end
^spin:
  shader.barrier
  cf.br ^spin
^end:
  memref.store %one, %done[%g] : memref<2xi32>
  shader.return
}
