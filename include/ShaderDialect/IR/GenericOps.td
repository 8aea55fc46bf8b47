// What the compiler carries without understanding it. Included by ShaderOps.td.

def Shader_InstrOp : Shader_Op<"instr", [Shader_Described,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Any SPIR-V instruction that stays within its block";
  let description = [{
    The name is the grammar's, with the set in front for an extended
    instruction. The operand list may be left out if every operand is an SSA
    value. What it does comes from its class in the grammar and from one table.
    What neither knows is convergent, has effects and stays where it is.

    ```mlir
    %n = shader.instr "GLSL.std.450.Normalize"(%v : vector<3xf32>) -> vector<3xf32>
    %s = shader.instr "OpGroupNonUniformIAdd"(%x : i32) [3 : i32, "Reduce", unit] -> i32
    ```
  }];
  let arguments = (ins StrAttr:$opcode, Variadic<AnyType>:$values,
                       OptionalAttr<ArrayAttr>:$layout);
  let results = (outs Optional<AnyType>:$result);
  let builders = [
    // `type` is null for an instruction without a result, or with a void one.
    OpBuilder<(ins "::mlir::Type":$type, "::llvm::StringRef":$opcode,
                   "::mlir::ValueRange":$values), [{
      build($_builder, $_state, type, opcode, values, ::mlir::ArrayAttr());
    }]>,
    OpBuilder<(ins "::mlir::Type":$type, "Opcode":$opcode, "::mlir::ValueRange":$values,
                   CArg<"::mlir::ArrayAttr", "{}">:$layout)>
  ];
  let assemblyFormat = [{
    $opcode (`` `(` $values^ `:` type($values) `)`)? ($layout^)? attr-dict
    (`->` type($result)^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Behavior getBehavior();
    /// Whether the instruction computes a derivative, itself or to pick a level
    /// of detail.
    bool takesDerivative();
  }];
}

def Shader_DefineOp : Shader_Op<"define", [Symbol]> {
  let summary = "A module-level value, such as a specialization constant";
  let description = [{
    The instruction and its operand list. The opcode inside an
    `OpSpecConstantOp` is its name, and the default of an `OpSpecConstant` is a
    number of the type.

    ```mlir
    shader.define @rounds = "OpSpecConstant" [4 : i32] : i32 {SpecId = 0}
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$opcode, ArrayAttr:$layout,
      TypeAttr:$type, OptionalAttr<DictionaryAttr>:$decorations,
      OptionalAttr<StrAttr>:$label);
  let assemblyFormat = [{
    $sym_name (`as` $label^)? `=` $opcode $layout `:` $type `` custom<Decorations>($decorations)
    attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def Shader_GetOp : Shader_Op<"get", [
    Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The value of a `shader.define`";
  let description = [{
    A specialization constant's default is never folded in.
  }];
  let arguments = (ins FlatSymbolRefAttr:$definition);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$definition attr-dict `:` type($result)";
}

def Shader_TypeDefOp : Shader_Op<"type_def", [Symbol]> {
  let summary = "Gives `!shader.named` its meaning";
  let description = [{
    The type may refer to its own name, behind a pointer.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttr:$type);
  let assemblyFormat = "$sym_name `=` $type attr-dict";
}

def Shader_StringOp : Shader_Op<"string", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Text that travels in the binary as an `OpString`";
  let description = [{
    The site table travels this way, as do the marks of checks that a module
    already has.
  }];
  let arguments = (ins StrAttr:$text);
  let assemblyFormat = "$text attr-dict";
}
