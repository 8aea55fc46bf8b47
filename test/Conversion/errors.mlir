// RUN: shader-opt %s --split-input-file --verify-diagnostics --convert-shader-to-spirv

func.func @memref_left() {
  // expected-error @below {{'memref.alloca' cannot be lowered to SPIR-V}}
  %m = memref.alloca() : memref<4xi32>
  return
}

// -----

// expected-error @below {{'memref.global' cannot be lowered to SPIR-V}}
memref.global "private" @table : memref<4xi32>

// -----

// expected-error @below {{function 'outside' has no body}}
func.func private @outside()

// -----

// expected-error @below {{the control flow of 'graph' must be structured before this pass}}
func.func @graph() {
  cf.br ^next
^next:
  return
}

// -----

// expected-error @below {{the parameters of 'main' must become globals before this pass}}
shader.entry compute @main(%x: f32 push_constant) workgroup_size(1, 1, 1) {
  shader.return
}

// -----

func.func @two_levels(%c: i1) {
  shader.block %outer {
    shader.block %inner {
      scf.if %c { shader.break %inner }
      // expected-error @below {{this break leaves more than SPIR-V allows at once}}
      // expected-note @below {{run --shader-legalize-breaks first}}
      shader.break %outer
    }
  }
  return
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @main() "None" {
    // expected-error @below {{has no construct to leave}}
    spirv.mlir.break
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @main() "None" {
    // expected-error @below {{unknown instruction "OpMissing"}}
    spirv.mlir.instr "OpMissing"
    spirv.Return
  }
}
