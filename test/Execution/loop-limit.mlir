// Each form of loop runs exactly %n times, twice over.
// RUN: shader-run %s --loop-limit=5 --set n=5 | FileCheck %s --check-prefix=WITHIN
// RUN: not shader-run %s --loop-limit=5 --set n=6 2>&1 | FileCheck %s --check-prefix=PAST

// WITHIN:   trips = [10, 10, 10, 10]
// PAST-DAG: trips = [5, 5, 5, 5]
// PAST-DAG: error: the loop ran past the limit of 5 iterations

func.func @trip(%trips: memref<4xindex>, %lane: index, %i: index) -> index {
  %c1 = arith.constant 1 : index
  %old = memref.load %trips[%lane] : memref<4xindex>
  %new = arith.addi %old, %c1 : index
  memref.store %new, %trips[%lane] : memref<4xindex>
  %next = arith.addi %i, %c1 : index
  return %next : index
}

func.func @loops(%trips: memref<4xindex>, %lane: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %form = arith.index_castui %lane : index to i32
  cf.switch %form : i32, [default: ^for, 1: ^while(%c0 : index), 2: ^do(%c0 : index),
                          3: ^continue(%c0 : index)]
^for:
  scf.for %i = %c0 to %n step %c1 {
    %next = func.call @trip(%trips, %lane, %i) : (memref<4xindex>, index, index) -> index
  }
  return
^while(%i: index):
  %more = arith.cmpi ult, %i, %n : index
  cf.cond_br %more, ^body, ^end
^body:
  %i1 = func.call @trip(%trips, %lane, %i) : (memref<4xindex>, index, index) -> index
  cf.br ^while(%i1 : index)
^do(%j: index):
  %j1 = func.call @trip(%trips, %lane, %j) : (memref<4xindex>, index, index) -> index
  %again = arith.cmpi ult, %j1, %n : index
  cf.cond_br %again, ^do(%j1 : index), ^end
^continue(%k: index):
  %goesOn = arith.cmpi ult, %k, %n : index
  cf.cond_br %goesOn, ^first, ^end
^first:
  %k1 = func.call @trip(%trips, %lane, %k) : (memref<4xindex>, index, index) -> index
  %odd = arith.index_castui %k : index to i1
  cf.cond_br %odd, ^continue(%k1 : index), ^second
^second:
  %same = arith.maxui %k, %k1 : index
  cf.br ^continue(%same : index)
^end:
  return
}

shader.entry compute @main(%lane: index builtin(LocalInvocationIndex),
    %trips: memref<4xindex> storage(0, 0), %n: index push_constant) workgroup_size(4, 1, 1) {
  func.call @loops(%trips, %lane, %n) : (memref<4xindex>, index, index) -> ()
  func.call @loops(%trips, %lane, %n) : (memref<4xindex>, index, index) -> ()
  shader.return
}
