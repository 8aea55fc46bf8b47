// RUN: shader-opt %s --convert-shader-to-spirv -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-compile %t.mlir -o %t.spv

!Word = !shader.ptr<i32, Workgroup>
!Words = !shader.ptr<!shader.array<4 x i32>, Workgroup>

// CHECK: spirv.GlobalVariable @signed : !spirv.ptr<!spirv.array<4 x si32>, Workgroup>
// CHECK: spirv.GlobalVariable @mixed : !spirv.ptr<i32, Workgroup>
shader.global @signed : !Words
shader.global @mixed : !Word

// CHECK:      %[[OLD:.*]] = spirv.AtomicSMax
// CHECK-NEXT: spirv.Store "Workgroup" %{{.*}}, %[[OLD]] : si32
// CHECK-NEXT: spirv.AtomicUMin
// CHECK:      spirv.AtomicCompareExchange
shader.entry compute @main() workgroup_size(1, 1, 1) {
  %x = arith.constant -5 : i32
  %signed = shader.address_of @signed : !Words
  %p = shader.access %signed[1] : !Words
  %old = shader.instr "OpAtomicSMax"(%p, %x : !Word, i32) [unit, 2 : i32, 0 : i32, unit] -> i32
  shader.store %old, %p : !Word
  %q = shader.address_of @mixed : !Word
  %a = shader.instr "OpAtomicUMin"(%q, %x : !Word, i32) [unit, 2 : i32, 0 : i32, unit] -> i32
  %b = shader.instr "OpAtomicSMin"(%q, %x : !Word, i32) [unit, 2 : i32, 0 : i32, unit] -> i32
  shader.return
}
