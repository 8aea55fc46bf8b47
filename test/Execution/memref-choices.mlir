// Control flow chooses the variable that a memref lies in.
// RUN: shader-run %s --buffer a=1,0,0,0 --set rounds=3 | FileCheck %s
// RUN: shader-compile %s -o %t.spv && %newest-spirv-val --target-env vulkan1.2 %t.spv
// RUN: spirv-opt -O %t.spv -o %t.opt.spv
// RUN: shader-run --no-compile %t.opt.spv --buffer a=1,0,0,0 --set rounds=3 | FileCheck %s

!M = memref<4xi32>

func.func @add(%from: !M, %to: !M, %i: index, %n: i32) {
  %c0 = arith.constant 0 : index
  %x = memref.load %from[%c0] : !M
  %sum = arith.addi %x, %n : i32
  memref.store %sum, %to[%i] : !M
  return
}

func.func @pick(%first: i1, %x: !M, %y: !M) -> !M {
  cf.cond_br %first, ^first, ^second
^first:
  return %x : !M
^second:
  return %y : !M
}

// CHECK: a = [21, 131, 0, 41]
// CHECK: b = [31, 0, 1021, 0]
shader.entry compute @main(%a: !M storage(0, 0), %b: !M storage(0, 1), %shared: !M workgroup,
    %rounds: index push_constant) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %ten = arith.constant 10 : i32
  %hundred = arith.constant 100 : i32
  %thousand = arith.constant 1000 : i32
  // b = 11, a = 21, b = 31.
  %last:2 = scf.for %i = %c0 to %rounds step %c1 iter_args(%from = %a, %to = %b) -> (!M, !M) {
    func.call @add(%from, %to, %c0, %ten) : (!M, !M, index, i32) -> ()
    scf.yield %to, %from : !M, !M
  }
  func.call @add(%last#0, %last#1, %c1, %hundred) : (!M, !M, index, i32) -> ()

  %yes = arith.cmpi eq, %rounds, %c3 : index
  %no = arith.cmpi ne, %rounds, %c3 : index
  %selected = arith.select %yes, %a, %shared : !M
  %returned = func.call @pick(%no, %a, %b) : (i1, !M, !M) -> !M
  func.call @add(%selected, %returned, %c2, %thousand) : (!M, !M, index, i32) -> ()

  // Through private and workgroup memory: shared = 31, local = 41.
  %local = memref.alloca() : !M
  cf.br ^loop(%a, %shared, %c0 : !M, !M, index)
^loop(%source: !M, %target: !M, %trip: index):
  func.call @add(%source, %target, %c0, %ten) : (!M, !M, index, i32) -> ()
  %again = arith.cmpi eq, %trip, %c0 : index
  cf.cond_br %again, ^loop(%target, %local, %c1 : !M, !M, index), ^done(%target : !M)
^done(%result: !M):
  %x = memref.load %result[%c0] : !M
  memref.store %x, %a[%c3] : !M
  shader.return
}
