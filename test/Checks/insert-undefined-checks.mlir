// RUN: shader-opt %s --split-input-file --shader-insert-undefined-checks -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-opt %t.mlir --split-input-file --shader-insert-undefined-checks | FileCheck %s
// RUN: shader-opt %s --split-input-file --shader-insert-undefined-checks=continue \
// RUN:   | FileCheck %s --check-prefix=CONTINUE
// RUN: shader-opt %s --split-input-file --shader-insert-undefined-checks=workgroup-memory-limit=256 \
// RUN:   2>&1 | FileCheck %s --check-prefix=FULL

// FULL:     remark: 'tile' is not checked in full for undefined values: workgroup memory has no room
// FULL-NOT: shader_written

// A tag crosses control flow beside its value, which is still zero.
// CHECK-LABEL: @one_branch
// CHECK:       %[[TAG:.*]] = arith.constant {{[1-9][0-9]*}} : i32
// CHECK:       %[[R:.*]]:2 = scf.if
// CHECK:       } else {
// CHECK:         scf.yield %c0_i32{{.*}}, %[[TAG]] : i32, i32
// CHECK:       arith.cmpi eq, %[[R]]#1
// CHECK:       shader.assert %{{.*}}, "a value from `gain`, which was never written, is stored to `out`{{.*}}"uninit"
// CHECK-NEXT:  shader.store %[[R]]#0
// CHECK-NOT:   shader.assert
// CHECK:       shader.string "shaderdialect.checked uninit"
// CONTINUE-LABEL: @one_branch
// CONTINUE:       shader.expect %{{.*}}, "a value from `gain`
shader.global @in : !shader.ptr<i1, Input>
shader.global @out : !shader.ptr<i32, Output>
shader.entry vertex @one_branch() {
  %gain = shader.variable : !shader.ptr<i32, Function> loc("gain")
  %in = shader.address_of @in : !shader.ptr<i1, Input>
  %out = shader.address_of @out : !shader.ptr<i32, Output>
  %c = shader.load %in : !shader.ptr<i1, Input>
  scf.if %c {
    %four = arith.constant 4 : i32
    shader.store %four, %gain : !shader.ptr<i32, Function>
  }
  %x = shader.load %gain : !shader.ptr<i32, Function>
  shader.store %x, %out : !shader.ptr<i32, Output>
  shader.return
}

// -----

// A component that is never used, and a print, need nothing.
// CHECK-LABEL: @unused
// CHECK-NOT:   shader.assert
// CHECK-NOT:   shader.string
shader.global @out : !shader.ptr<f32, Output>
shader.entry vertex @unused() {
  %out = shader.address_of @out : !shader.ptr<f32, Output>
  %one = arith.constant 1.0 : f32
  %none = ub.poison : vector<2xf32>
  %half = shader.insert %one, %none[0] : vector<2xf32>
  %square = arith.mulf %half, %half : vector<2xf32>
  %x = shader.extract %square[0] : vector<2xf32>
  shader.store %x, %out : !shader.ptr<f32, Output>
  shader.print "{}"(%square : vector<2xf32>)
  shader.return
}

// -----

// A callee gets a pointer to the tags, and returns a tag.
// CHECK-LABEL: func.func private @read(
// CHECK-SAME:    %{{.*}}: !shader.ptr<f32, Function>, %[[TAGS:.*]]: !shader.ptr<i32, Function>) -> (f32, i32)
// CHECK:         %[[TAG:.*]] = shader.load %[[TAGS]]
// CHECK:         return %{{.*}}, %[[TAG]]
// CHECK:       %[[R:.*]]:2 = func.call @read
// CHECK:       arith.cmpi eq, %[[R]]#1
func.func private @read(%p: !shader.ptr<f32, Function>) -> f32 {
  %x = shader.load %p : !shader.ptr<f32, Function>
  return %x : f32
}
shader.global @out : !shader.ptr<f32, Output>
shader.entry vertex @calls() {
  %v = shader.variable : !shader.ptr<f32, Function>
  %out = shader.address_of @out : !shader.ptr<f32, Output>
  %x = func.call @read(%v) : (!shader.ptr<f32, Function>) -> f32
  shader.store %x, %out : !shader.ptr<f32, Output>
  shader.return
}

// -----

// Workgroup memory has a bit for each element, cleared ahead of a barrier.
// CHECK:       shader.global @shader_written : !shader.ptr<!shader.array<4 x i32>, Workgroup>
// CHECK-LABEL: @shares
// CHECK:       scf.while
// CHECK:         "OpAtomicStore"
// CHECK:       shader.barrier
// CHECK:       "OpAtomicOr"
// CHECK-NEXT:  shader.store
// CHECK-NEXT:  shader.barrier
// CHECK:       "OpAtomicLoad"
// CHECK:       shader.assert %{{.*}}, "a value from `tile`, which no invocation had written yet, decides a branch
shader.global @tile : !shader.ptr<!shader.array<64 x i1>, Workgroup>
shader.entry compute @shares() workgroup_size(32, 1, 1) {
  %tile = shader.address_of @tile : !shader.ptr<!shader.array<64 x i1>, Workgroup>
  %true = arith.constant true
  %first = shader.access %tile[0] : !shader.ptr<!shader.array<64 x i1>, Workgroup>
  shader.store %true, %first : !shader.ptr<i1, Workgroup>
  shader.barrier
  %last = shader.access %tile[63] : !shader.ptr<!shader.array<64 x i1>, Workgroup>
  %c = shader.load %last : !shader.ptr<i1, Workgroup>
  scf.if %c {
    shader.print "set"
  }
  shader.return
}

// -----

// CHECK-LABEL: @initialized
// CHECK-NOT:   shader.assert
shader.global @flag : !shader.ptr<i1, Workgroup> init(unit)
shader.entry compute @initialized() workgroup_size(32, 1, 1) {
  %flag = shader.address_of @flag : !shader.ptr<i1, Workgroup>
  %c = shader.load %flag : !shader.ptr<i1, Workgroup>
  scf.if %c {
    shader.print "set"
  }
  shader.return
}

// -----

// CHECK-LABEL: @shuffles
// CHECK:       "OpGroupNonUniformShuffleUp"
// CHECK:       "OpGroupNonUniformBallot"
// CHECK:       shader.assert %{{.*}}, "a value from an invocation that is not active is stored to `out`{{.*}}"lane"
shader.global @out : !shader.ptr<i32, Output>
shader.entry vertex @shuffles() {
  %out = shader.address_of @out : !shader.ptr<i32, Output>
  %one = arith.constant 1 : i32
  %x = shader.instr "OpGroupNonUniformShuffleUp"(%one, %one : i32, i32) [3 : i32, unit, unit] -> i32
  shader.store %x, %out : !shader.ptr<i32, Output>
  shader.return
}
