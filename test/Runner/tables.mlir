// The runner makes the tables that a shader reads: here set 1's, and the list of addresses.
// RUN: shader-run --bounds=off %s --buffer a=zeros:5 --buffer b=zeros:7 --range b=12 --memory m=1,2,3 --print out \
// RUN:   --reflect %t.json | FileCheck %s
// CHECK: out = [24, 2, 12, 1, 0, 0, 0, 0, 16, 2, 13, 1, 24, 16, 1, 1]
// RUN: %python -c "import json; print(json.load(open(r'%t.json'))['tables'])" | FileCheck %s --check-prefix=JSON
// JSON: {'version': 1, 'numbers': [0, 4], 'set': 1, 'binding': 3}

// RUN: shader-run --bounds=off %s --buffer a=unwritten --buffer b=zeros:0 --binding-slot=1:2=1 --print out | FileCheck %s --check-prefix=OTHER
// OTHER: out = [1, 2, 8, 0, 4, 2, 9, 1, 1, 4, 0, 0, 0, 0, 1, 0]

// RUN: shader-compile %s --emit=spvasm -o %t.spvasm
// RUN: sed 's/shaderdialect.tables 1/shaderdialect.tables 2/' %t.spvasm | spirv-as --target-env vulkan1.2 - -o %t.spv
// RUN: not shader-run --no-compile %t.spv 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: error: the shader reads the host's tables in version 2, but this build knows only version 1

shader.entry compute @main(%out: memref<16xi32> storage(0, 0), %a: memref<?xi32> storage(1, 0),
                           %b: memref<?xi32> storage(1, 2)) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c14 = arith.constant 14 : index
  %c15 = arith.constant 15 : index
  scf.for %i = %c0 to %c14 step %c1 {
    %at = arith.index_cast %i : index to i32
    %word = shader.host_word 4[%at]
    memref.store %word, %out[%i] : memref<16xi32>
  }
  %zero = arith.constant 0 : i32
  %list = shader.host_word 0[%zero]
  %count = shader.host_word 0[%list]
  memref.store %list, %out[%c14] : memref<16xi32>
  memref.store %count, %out[%c15] : memref<16xi32>
  shader.return
}
