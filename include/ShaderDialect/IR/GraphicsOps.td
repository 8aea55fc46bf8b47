// What graphics stages do, and the mathematics that they use. Included by
// ShaderOps.td.

class Shader_DerivativeOp<string mnemonic>
    : Shader_Op<mnemonic, [Shader_Ordered, Shader_Described, SameOperandsAndResultType]> {
  let extraClassDefinition = [{
    Semantics $cppClass::describe() {
      return Semantics::among(Convergence::Quad, /*needsWholeScope=*/true);
    }
  }];
  let description = [{
    Only in a fragment shader, and where the four pixels of a quad all run it.
    `fine` uses the pixel's own row or column, and `coarse` may use any of the
    quad's.
  }];
  let arguments = (ins
      AnyTypeOf<[F32, FixedVectorOfLengthAndType<[2, 3, 4], [F32]>]>:$value,
      OptionalAttr<Shader_Precision>:$precision);
  let results = (outs AnyType:$result);
  let assemblyFormat = "($precision^)? $value attr-dict `:` type($result)";
}

def Shader_DPdxOp : Shader_DerivativeOp<"dpdx"> {
  let summary = "How a value changes from a pixel to the one on its right";
}

def Shader_DPdyOp : Shader_DerivativeOp<"dpdy"> {
  let summary = "How a value changes from a pixel to the one below";
}

def Shader_FwidthOp : Shader_DerivativeOp<"fwidth"> {
  let summary = "The sum of the magnitudes of both derivatives";
}

def Shader_DiscardOp : Shader_Op<"discard", [Shader_Jump, Shader_Ordered]> {
  let summary = "Ends a fragment without drawing it";
  let description = "Like `shader.abort`, it is no terminator. It is not reported.";
  let assemblyFormat = "attr-dict";
}

def Shader_SetMeshOutputsOp : Shader_Op<"set_mesh_outputs", [
    Shader_Ordered, Shader_Described]> {
  let summary = "Says how many vertices and primitives a mesh workgroup draws";
  let description = [{
    The whole workgroup runs it, at most once, before any output is written. It
    stands in the entry point, whose limits bound the counts.
  }];
  let arguments = (ins I32:$vertices, I32:$primitives);
  let assemblyFormat = "$vertices `,` $primitives attr-dict";
}

def Shader_EmitMeshTasksOp : Shader_Op<"emit_mesh_tasks", [Shader_Jump, Shader_Ordered]> {
  let summary = "Ends a task shader, and launches a grid of mesh workgroups";
  let description = [{
    The whole workgroup runs it. It stands in the entry point, and passes on that
    entry point's `payload`. Like `shader.abort`, it is no terminator.
  }];
  let arguments = (ins I32:$x, I32:$y, I32:$z);
  let assemblyFormat = "$x `,` $y `,` $z attr-dict";
}

def Shader_MatMulOp : Shader_Op<"matmul", [Pure]> {
  let summary = "A product of matrices, vectors and scalars";
  let description = [{
    A matrix times a matrix, a column vector or a scalar; a row vector times a
    matrix; or the outer product of two vectors.

    ```mlir
    %p = shader.matmul %mvp, %v : !shader.matrix<4 x vector<4xf32>>, vector<4xf32>
    ```
  }];
  let arguments = (ins AnyType:$lhs, AnyType:$rhs);
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Shader_GlslOp : Shader_Op<"glsl", [Pure]> {
  let summary = "A function of GLSL that `math` lacks";
  let description = [{
    The type is that of the first operand, and gives the others.

    | Functions | First operand |
    |---|---|
    | `fract`, `sign`, `step`, `smoothstep`, `mix`, `modf`, `frexp`, `ldexp`, `radians`, `degrees`, `length`, `distance`, `normalize`, `faceforward`, `reflect`, `refract` | Floats |
    | `dot`, `cross` | A vector of floats |
    | `transpose`, `determinant`, `inverse` | A matrix |
    | `ssign`, `find_lsb`, `find_umsb`, `find_smsb` | `i32`, or a vector of it |
    | `pack_unorm4x8`, `pack_snorm4x8`, `pack_unorm2x16`, `pack_snorm2x16`, `pack_half2x16` | A vector of `f32` |
    | `unpack_unorm4x8` and so on | `i32` |
    | `interpolate_at_centroid`, `interpolate_at_sample`, `interpolate_at_offset` | An `input` of a fragment shader |

    ```mlir
    %n = shader.glsl normalize %v : vector<3xf32>
    %fraction, %whole = shader.glsl modf %x : f32
    ```
  }];
  let arguments = (ins StrAttr:$function, Variadic<AnyType>:$values);
  let results = (outs Variadic<AnyType>:$results);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The name of the instruction in SPIRV-Headers' grammar.
    ::llvm::StringRef getInstruction();
    bool interpolates() { return getFunction().starts_with("interpolate"); }
  }];
}
