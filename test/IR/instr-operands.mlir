// Passes compute with these operands, so their types are verified before any pass runs.

// RUN: shader-opt %s --split-input-file --verify-diagnostics

func.func @index(%v: vector<4xf32>) {
  // expected-error @below {{OpVectorExtractDynamic takes a vector, and an integer as its index}}
  %x = shader.instr "OpVectorExtractDynamic"(%v, %v : vector<4xf32>, vector<4xf32>) -> f32
  return
}

// -----

func.func @counts(%n: i32, %x: f32) {
  // expected-error @below {{OpSetMeshOutputsEXT takes two integers}}
  shader.instr "OpSetMeshOutputsEXT"(%n, %x : i32, f32)
  return
}

// -----

func.func @coordinate(%n: i32, %x: f32) {
  // expected-error @below {{OpImageWrite takes an image and integer coordinates}}
  shader.instr "OpImageWrite"(%n, %x, %x : i32, f32, f32)
  return
}

// -----

func.func @copy(%n: i32) {
  // expected-error @below {{OpCopyObject takes a value of its result's type}}
  %p = shader.instr "OpCopyObject"(%n : i32) -> !shader.ptr<i32, Function>
  return
}
