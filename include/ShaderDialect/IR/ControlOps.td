// Ways to leave an `scf` region early. Included by ShaderOps.td.

def Shader_BlockOp : Shader_Op<"block", [RecursiveMemoryEffects]> {
  let summary = "A region that `shader.break` can leave";
  let description = [{
    The body runs once. The results are those of the `shader.yield` at its end,
    or of a `shader.break` to its label. Around a loop it is the target of
    `break`; inside one, of `continue`.

    The op hides its control flow from upstream passes on purpose: they then
    assume nothing about results that can arrive by a jump they cannot see.

    ```mlir
    %r = shader.block %found -> i32 {
      scf.if %hit { shader.break %found(%i : i32) }
      shader.yield %none : i32
    }
    ```
  }];
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  // Creates the body with its label, and with a yield if there are no results.
  let builders = [OpBuilder<(ins CArg<"::mlir::TypeRange", "{}">:$resultTypes)>];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Block *getBody() { return &getRegion().front(); }
    ::mlir::BlockArgument getLabel() { return getBody()->getArgument(0); }
  }];
}

def Shader_YieldOp : Shader_Op<"yield", [Pure, Terminator, HasParent<"BlockOp">]> {
  let summary = "Ends the body of a `shader.block`";
  let description = [{
    The values become the results of the block, unless a break came first.
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^ `:` type($values))? attr-dict";
}

def Shader_BreakOp : Shader_Op<"break", [Shader_Jump, Shader_Ordered]> {
  let summary = "Leaves an enclosing `shader.block`";
  let description = [{
    The values become the results of the block. The op is not a terminator, but
    nothing after it runs.
  }];
  let arguments = (ins Shader_LabelType:$label, Variadic<AnyType>:$values);
  let assemblyFormat = "$label (`` `(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{ BlockOp getTarget(); }];
}

def Shader_LeaveOp : Shader_Op<"leave", [Shader_Jump, Shader_Ordered]> {
  let summary = "Returns from the function, from inside any region";
  let description = [{
    The values become the function's results. The op is not a terminator, but
    nothing after it runs.
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^ `:` type($values))? attr-dict";
  let hasVerifier = 1;
}

def Shader_TerminateOp : Shader_Op<"terminate", [Shader_Jump, Shader_Ordered]> {
  let summary = "A SPIR-V instruction that ends the invocation";
  let description = [{
    `OpKill`, `OpEmitMeshTasksEXT`, `OpAbortKHR`, `OpUnreachable` and their kin,
    with operands as in `shader.instr`.
  }];
  let arguments = (ins StrAttr:$opcode, Variadic<AnyType>:$values,
                       OptionalAttr<ArrayAttr>:$layout);
  let builders = [
    OpBuilder<(ins "Opcode":$opcode, CArg<"::mlir::ValueRange", "{}">:$values,
                   CArg<"::mlir::ArrayAttr", "{}">:$layout)>
  ];
  let assemblyFormat = [{
    $opcode (`` `(` $values^ `:` type($values) `)`)? ($layout^)? attr-dict
  }];
  let hasVerifier = 1;
}
