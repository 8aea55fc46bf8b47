// Each shape of the lowering gives the right values on a device.
// RUN: shader-opt %s --convert-shader-to-spirv | shader-compile - -o %t.spv
// RUN: shader-run --no-compile %t.spv --buffer dst=zeros:26 | FileCheck %s -D#%%d,WRAP=0
// RUN: spirv-opt -O %t.spv -o %t.opt.spv
// RUN: shader-run --no-compile %t.opt.spv --buffer dst=zeros:26 | FileCheck %s -D#%%d,WRAP=0

// The same with an unsigned atomic too, so that the buffer cannot become signed.
// RUN: sed 's|// UNSIGNED||' %s | shader-opt --convert-shader-to-spirv | shader-compile - -o %t.spv
// RUN: shader-run --no-compile %t.spv --buffer dst=zeros:26 | FileCheck %s -D#%%d,WRAP=4294967296

// CHECK:      0, 0, 4, 16,
// CHECK-SAME: 8, 8, 12, 8,
// CHECK-SAME: 10, 1, 20, 30,
// CHECK-SAME: 3, 12, 6, 9,
// CHECK-SAME: 7, 70, 7, 70,
// CHECK-SAME: [[#%d,WRAP-1]], 0, 0, 0,
// CHECK-SAME: [[#%d,WRAP-2]], 1

!Buffer = !shader.struct<(dst: !shader.array<? x i32, stride 4> {Offset = 0}) {Block}>
!Dst = !shader.ptr<!Buffer, StorageBuffer>
!Word = !shader.ptr<i32, StorageBuffer>
!Pair = !shader.struct<"Pair" (a: i32, b: i32)>

shader.global @dst : !Dst {DescriptorSet = 0, Binding = 0}
shader.global @id : !shader.ptr<i32, Input> {BuiltIn = "LocalInvocationIndex"}

shader.entry compute @main() workgroup_size(4, 1, 1) {
  %idp = shader.address_of @id : !shader.ptr<i32, Input>
  %id = shader.load %idp : !shader.ptr<i32, Input>
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %sum = func.call @break_and_continue(%id) : (i32) -> i32
  func.call @put(%c0, %id, %sum) : (i32, i32, i32) -> ()
  %doubled = func.call @do_while(%id) : (i32) -> i32
  func.call @put(%c1, %id, %doubled) : (i32, i32, i32) -> ()
  %case = func.call @cases(%id) : (i32) -> i32
  func.call @put(%c2, %id, %case) : (i32, i32, i32) -> ()
  %one = func.call @one_case(%id) : (i32) -> i32
  func.call @put(%c3, %id, %one) : (i32, i32, i32) -> ()
  %first, %second = func.call @swap(%id) : (i32) -> (i32, i32)
  func.call @put(%c4, %id, %first) : (i32, i32, i32) -> ()

  // -2, -1, 0 and 1: halved towards zero, and their signed extremes.
  %signed = arith.subi %id, %c2 : i32
  %half = arith.divsi %signed, %c2 : i32
  func.call @put(%c5, %id, %half) : (i32, i32, i32) -> ()
  %dst = shader.address_of @dst : !Dst
  %low = shader.access %dst[0, 24] : !Dst
  %high = shader.access %dst[0, 25] : !Dst
  %a = shader.instr "OpAtomicSMin"(%low, %signed : !Word, i32) [unit, 1 : i32, 0 : i32, unit] -> i32
  %b = shader.instr "OpAtomicSMax"(%high, %signed : !Word, i32) [unit, 1 : i32, 0 : i32, unit] -> i32
  // UNSIGNED %u = shader.instr "OpAtomicUMax"(%high, %c0 : !Word, i32) [unit, 1 : i32, 0 : i32, unit] -> i32
  shader.return
}

func.func @put(%row: i32, %id: i32, %value: i32) {
  %c4 = arith.constant 4 : i32
  %start = arith.muli %row, %c4 : i32
  %at = arith.addi %start, %id : i32
  %dst = shader.address_of @dst : !Dst
  %p = shader.access %dst[0, %at : i32] : !Dst
  shader.store %value, %p : !Word
  return
}

// The sum of the odd numbers below id * id.
func.func @break_and_continue(%id: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %true = arith.constant true
  %n = arith.muli %id, %id : i32
  %r = shader.block %done -> i32 {
    %never:2 = scf.while (%i = %c0, %sum = %c0) : (i32, i32) -> (i32, i32) {
      scf.condition(%true) %i, %sum : i32, i32
    } do {
    ^bb0(%i: i32, %sum: i32):
      %total = shader.block %next -> i32 {
        %end = arith.cmpi eq, %i, %n : i32
        %odd = arith.trunci %i : i32 to i1
        scf.if %odd {
          scf.if %end { shader.break %done(%sum : i32) }
          %more = arith.addi %sum, %i : i32
          shader.break %next(%more : i32)
        }
        scf.if %end { shader.break %done(%sum : i32) }
        shader.yield %sum : i32
      }
      %j = arith.addi %i, %c1 : i32
      scf.yield %j, %total : i32, i32
    }
    shader.yield %never#1 : i32
  }
  return %r : i32
}

// Doubles id + 1 until it is 8 or more; 1 goes there at once.
func.func @do_while(%id: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %start = arith.addi %id, %c1 : i32
  %r = scf.while (%i = %start) : (i32) -> i32 {
    %j = shader.block %next -> i32 {
      %first = arith.cmpi eq, %i, %c1 : i32
      scf.if %first { shader.break %next(%c8 : i32) }
      %twice = arith.addi %i, %i : i32
      shader.yield %twice : i32
    }
    %more = arith.cmpi ult, %j, %c8 : i32
    scf.condition(%more) %j : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  }
  return %r : i32
}

func.func @cases(%id: i32) -> i32 {
  %c10 = arith.constant 10 : i32
  %c20 = arith.constant 20 : i32
  %c30 = arith.constant 30 : i32
  %odd = arith.trunci %id : i32 to i1
  %i = arith.index_cast %id : i32 to index
  %r = shader.block %out -> i32 {
    %s = scf.index_switch %i -> i32
    case 2 { scf.yield %c20 : i32 }
    case 3 {
      shader.leave %c30 : i32
      scf.yield %c10 : i32
    }
    default {
      scf.if %odd { shader.break %out(%id : i32) }
      scf.yield %c10 : i32
    }
    shader.yield %s : i32
  }
  return %r : i32
}

// Counts by threes from 3 * id. Case 1 leaves the loop once it is past 9.
func.func @one_case(%id: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %c9 = arith.constant 9 : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %i = arith.index_castui %id : i32 to index
  %start = arith.muli %id, %c3 : i32
  %r = shader.block %loop -> i32 {
    %end = scf.while (%x = %start) : (i32) -> i32 {
      %y = shader.block %out -> i32 {
        %s = scf.index_switch %i -> i32
        case 1 {
          %past = arith.cmpi ugt, %x, %c9 : i32
          scf.if %past { shader.break %loop(%x : i32) }
          %next = arith.addi %x, %c3 : i32
          scf.yield %next : i32
        }
        default {
          %zero = arith.cmpi eq, %x, %c0 : i32
          scf.if %zero { shader.break %out(%c3 : i32) }
          scf.yield %x : i32
        }
        shader.yield %s : i32
      }
      %again = arith.cmpi eq, %id, %c1 : i32
      scf.condition(%again) %y : i32
    } do {
    ^bb0(%x: i32):
      scf.yield %x : i32
    }
    shader.yield %end : i32
  }
  return %r : i32
}

// Swaps the members of a struct id times.
func.func @swap(%id: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %start = shader.constant([7 : i32, 70 : i32]) : !Pair
  %end:2 = scf.while (%i = %c0, %p = %start) : (i32, !Pair) -> (i32, !Pair) {
    %more = arith.cmpi ult, %i, %id : i32
    scf.condition(%more) %i, %p : i32, !Pair
  } do {
  ^bb0(%i: i32, %p: !Pair):
    %a = shader.extract %p["a"] : !Pair
    %b = shader.extract %p["b"] : !Pair
    %half = shader.insert %b, %p["a"] : !Pair
    %q = shader.insert %a, %half["b"] : !Pair
    %j = arith.addi %i, %c1 : i32
    scf.yield %j, %q : i32, !Pair
  }
  %zero = shader.constant(unit) : !Pair
  %keep = arith.cmpi ult, %id, %c4 : i32
  %chosen = arith.select %keep, %end#1, %zero : !Pair
  %a = shader.extract %chosen["a"] : !Pair
  %b = shader.extract %chosen["b"] : !Pair
  return %a, %b : i32, i32
}
