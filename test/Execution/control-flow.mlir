// RUN: shader-run %s --entry main --set one=1 | FileCheck %s
// RUN: shader-run %s --entry subgroups | FileCheck %s --check-prefix=LANES
// RUN: shader-compile %s -o %t.spv && %newest-spirv-val --target-env vulkan1.2 %t.spv
// RUN: %python %S/Inputs/check-headers.py %t.spv

func.func @count(%from: i32, %to: i32, %step: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %signed = scf.for %i = %from to %to step %step iter_args(%n = %zero) -> i32 : i32 {
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  %unsigned = scf.for unsigned %i = %from to %to step %step iter_args(%n = %zero) -> i32 : i32 {
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  shader.print "{} signed and {} unsigned trips"(%signed, %unsigned : i32, i32)
  return
}

// Cases that are equal in their low word, and a case that is given twice.
func.func @cases(%x: i64) {
  %low = arith.trunci %x : i64 to i32
  %a = arith.constant 10 : i32
  %b = arith.constant 20 : i32
  %c = arith.constant 30 : i32
  %wide = scf.execute_region -> i32 {
    cf.switch %x : i64, [default: ^end(%c : i32), 1: ^end(%a : i32), 4294967297: ^end(%b : i32)]
  ^end(%r: i32):
    scf.yield %r : i32
  }
  cf.switch %low : i32, [default: ^one(%c : i32), 1: ^one(%a : i32), 1: ^one(%b : i32), -1: ^one(%b : i32)]
^one(%narrow: i32):
  cf.switch %low : i32, [default: ^end(%c : i32), 1: ^end(%a : i32)]
^end(%single: i32):
  shader.print "cases {} {} {}"(%wide, %narrow, %single : i32, i32, i32)
  return
}

shader.entry compute @main(%one: i32 push_constant) workgroup_size(1, 1, 1) {
  %c5 = arith.constant 5 : i32
  %step = arith.muli %one, %c5 : i32
  // The last step of each of these loops wraps around.
  // CHECK: 2 signed and 2 unsigned trips
  %high = arith.constant 0x7ffffff8 : i32
  %highest = arith.constant 0x7fffffff : i32
  func.call @count(%high, %highest, %step) : (i32, i32, i32) -> ()
  // CHECK-NEXT: 2 signed and 2 unsigned trips
  %m8 = arith.constant -8 : i32
  %m1 = arith.constant -1 : i32
  func.call @count(%m8, %m1, %step) : (i32, i32, i32) -> ()
  // CHECK-NEXT: 3 signed and 0 unsigned trips
  func.call @count(%m8, %c5, %step) : (i32, i32, i32) -> ()
  // CHECK-NEXT: 0 signed and 2 unsigned trips
  func.call @count(%one, %m1, %highest) : (i32, i32, i32) -> ()

  // CHECK-NEXT: cases 10 10 10
  %small = arith.extui %one : i32 to i64
  func.call @cases(%small) : (i64) -> ()
  // CHECK-NEXT: cases 20 10 10
  %large = arith.constant 4294967297 : i64
  func.call @cases(%large) : (i64) -> ()
  // CHECK-NEXT: cases 30 20 30
  %negative = arith.constant -1 : i64
  func.call @cases(%negative) : (i64) -> ()
  shader.return
}

// Lanes 0 and 1 break in the first trip, and the others in the second.
func.func @breaks(%pair: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  cf.br ^header(%zero : i32)
^header(%trip: i32):
  %more = arith.cmpi slt, %trip, %nine : i32
  cf.cond_br %more, ^body, ^after(%zero : i32)
^body:
  %mine = arith.cmpi eq, %trip, %pair : i32
  cf.cond_br %mine, ^break, ^latch
^break:
  %inside = shader.subgroup_reduce add %one : i32
  cf.br ^after(%inside : i32)
^latch:
  %next = arith.addi %trip, %one : i32
  cf.br ^header(%next : i32)
^after(%breaking: i32):
  %everybody = shader.subgroup_reduce add %one : i32
  return %breaking, %everybody : i32, i32
}

func.func @returns(%pair: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  cf.br ^header(%zero : i32)
^header(%trip: i32):
  %more = arith.cmpi slt, %trip, %nine : i32
  cf.cond_br %more, ^body, ^after
^body:
  %mine = arith.cmpi eq, %trip, %pair : i32
  cf.cond_br %mine, ^return, ^latch
^return:
  %inside = shader.subgroup_reduce add %one : i32
  return %inside : i32
^latch:
  %next = arith.addi %trip, %one : i32
  cf.br ^header(%next : i32)
^after:
  return %zero : i32
}

// LANES-COUNT-4: 2 break, 4 go on, 2 return
shader.entry compute @subgroups(%lane: i32 builtin(LocalInvocationIndex)) workgroup_size(4, 1, 1) {
  %one = arith.constant 1 : i32
  %pair = arith.shrui %lane, %one : i32
  %counts:2 = func.call @breaks(%pair) : (i32) -> (i32, i32)
  %returning = func.call @returns(%pair) : (i32) -> i32
  shader.print "{} break, {} go on, {} return"(%counts#0, %counts#1, %returning : i32, i32, i32)
  shader.return
}
