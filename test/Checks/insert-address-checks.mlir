// RUN: shader-opt %s --shader-insert-address-checks | FileCheck %s
// RUN: shader-opt %s --shader-insert-address-checks=continue=true | FileCheck %s --check-prefix=GO
// RUN: shader-opt %s --shader-insert-address-checks --shader-insert-address-checks | FileCheck %s
// RUN: shader-opt %s --shader-insert-address-checks --shader-simplify --shader-optimize-checks \
// RUN:   | FileCheck %s --check-prefix=LOOP
// RUN: shader-compile %s --check=address --emit=scf | FileCheck %s --check-prefix=LOW
// RUN: shader-opt %s --shader-insert-address-checks --shader-simplify \
// RUN:   --shader-lower-aborts='abort=report report-address=push:120 pushed-rooms' \
// RUN:   | FileCheck %s --check-prefix=GIVEN --implicit-check-not=shader_search_room

!Words = !shader.struct<"Words" (at: !shader.array<? x i32, stride 4> {Offset = 8}) {Block}>
!Address = !shader.ptr<!Words, PhysicalStorageBuffer>
!Push = !shader.struct<(words: !Address {Offset = 0}, count: i32 {Offset = 8}) {Block}>

shader.global @push : !shader.ptr<!Push, PushConstant>

// CHECK:      %[[ROOM:.*]] = shader.room_at
// CHECK:      %[[FITS:.*]] = shader.expect silent
// CHECK-NEXT: %[[GOOD:.*]] = scf.if %[[FITS]]
// CHECK:      } else {
// CHECK:        shader.judge_access {{.*}} size 4 alignment 4
// CHECK:        shader.assert {{.*}} "the read of 4 bytes at `push.words.at[]` is bad
// CHECK:      scf.if %[[GOOD]]
// CHECK-NEXT:   shader.load {{.*}} PhysicalStorageBuffer
// CHECK:        shader.assert {{.*}} "the write of 4 bytes
// CHECK-NOT:  shader.judge_access

// The host's rooms start 128 bytes before the root, and spare the search.
// GIVEN: shader.entry
// GIVEN: arith.constant 128
// GIVEN: %[[ROOM:.*]] = shader.address_of @shader_room
// GIVEN: shader.store %{{.*}}, %[[ROOM]]

// GO-NOT: shader.assert
// GO:     shader.expect %{{.*}}, "the read of 4 bytes

// One search serves both accesses, and the first copy of the loop has no test.
// LOOP:     shader.room_at
// LOOP-NOT: shader.room_at
// LOOP:     scf.while
// LOOP-NOT: {{scf.if|shader.room_at|shader.judge_access}}
// LOOP:     shader.store
// LOOP:     } else {
// LOOP:     shader.judge_access

// LOW:     call @shader_search_room
// LOW-NOT: call @shader_{{room_at|search_room}}
// LOW:     call @shader_judge_access
// LOW-NOT: shader.expect
// LOW:     "shaderdialect.tables 1 0"
shader.entry compute @main() workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %push = shader.address_of @push : !shader.ptr<!Push, PushConstant>
  %first = shader.access %push[0] : !shader.ptr<!Push, PushConstant>
  %second = shader.access %push[1] : !shader.ptr<!Push, PushConstant>
  %words = shader.load %first : !shader.ptr<!Address, PushConstant>
  %count = shader.load %second : !shader.ptr<i32, PushConstant>
  scf.while (%i = %c0) : (i32) -> i32 {
    %more = arith.cmpi ult, %i, %count : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %word = shader.access %words[0, %i : i32] : !Address
    %old = shader.load %word ["Aligned", 4] : !shader.ptr<i32, PhysicalStorageBuffer>
    %new = arith.addi %old, %c1 : i32
    shader.store %new, %word ["Aligned", 4] : !shader.ptr<i32, PhysicalStorageBuffer>
    %next = arith.addi %i, %c1 : i32
    scf.yield %next : i32
  }
  shader.return
}
