#ifndef SHADERDIALECT_CONVERSION_SPIRVEXTENSION_TD
#define SHADERDIALECT_CONVERSION_SPIRVEXTENSION_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Stands for upstream's dialect, so that the ops get its prefix. No class is
// generated from it.
def SPIRVExtension_Dialect : Dialect {
  let name = "spirv";
  let cppNamespace = "::mlir::shader::ext";
  let summary = "What the `spirv` stage adds to upstream's dialect";
  let description = [{
    A `spirv.module` holds only ops of its own dialect, so these are registered
    into it. Operand lists and decorations are those of the `shader` dialect.
  }];
}

class SPIRVExtension_Op<string mnemonic, list<Trait> traits = []>
    : Op<SPIRVExtension_Dialect, "mlir." # mnemonic, traits>;

def SPIRVExtension_InstrOp : SPIRVExtension_Op<"instr"> {
  let summary = "An instruction that upstream lacks, or lacks for these types";
  let description = [{
    In a function it is like `shader.instr`. In the module it is an `OpString`,
    an `OpEntryPoint` or an execution mode.

    ```mlir
    %n = spirv.mlir.instr "OpArrayLength"(%buffer : !Buffer) [unit, 0] -> i32
    ```
  }];
  let arguments = (ins StrAttr:$opcode, Variadic<AnyType>:$values,
                       OptionalAttr<ArrayAttr>:$layout);
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = [{
    $opcode (`` `(` $values^ `:` type($values) `)`)? ($layout^)? attr-dict
    (`->` type($result)^)?
  }];
  let hasVerifier = 1;
}

def SPIRVExtension_TerminateOp : SPIRVExtension_Op<"terminate", [Terminator]> {
  let summary = "Such an instruction that ends its block and has no successor";
  let arguments = (ins StrAttr:$opcode, Variadic<AnyType>:$values,
                       OptionalAttr<ArrayAttr>:$layout);
  let assemblyFormat = [{
    $opcode (`` `(` $values^ `:` type($values) `)`)? ($layout^)? attr-dict
  }];
  let hasVerifier = 1;
}

class SPIRVExtension_JumpOp<string mnemonic, string target>
    : SPIRVExtension_Op<mnemonic, [Terminator]> {
  let summary = "Branches to " # target;
  let description = [{
    A `spirv.Branch` cannot name a block of an outer region. The values are the
    target's arguments. Where a conditional branch that is no header leads to a
    block with only this op, it goes straight to the target in the binary.
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^ `:` type($values))? attr-dict";
  let hasVerifier = 1;
}

def SPIRVExtension_BreakOp
    : SPIRVExtension_JumpOp<"break", "the merge block of the innermost loop">;
def SPIRVExtension_ContinueOp
    : SPIRVExtension_JumpOp<"continue", "the continue block of the innermost loop">;
def SPIRVExtension_BreakSwitchOp
    : SPIRVExtension_JumpOp<"break_switch", "the merge block of the innermost switch">;

def SPIRVExtension_CarryOp : SPIRVExtension_Op<"carry", [Pure]> {
  let summary = "Takes a value of one of our types across a branch";
  let description = [{
    Upstream's branches take only upstream's types, `none` among them. A value
    of another type becomes `none` before the branch and itself again after it.
    The binary has an `OpPhi` of the real type, and nothing for this op.
  }];
  let arguments = (ins AnyType:$source);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def SPIRVExtension_ConstantOp : SPIRVExtension_Op<"constant", [Pure]> {
  let summary = "A null or composite constant, with the value of a `shader.constant`";
  let arguments = (ins AnyAttr:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "`(` $value `)` attr-dict `:` type($result)";
}

def SPIRVExtension_GlobalOp : SPIRVExtension_Op<"global", [Symbol]> {
  let summary = "A `shader.global` that `spirv.GlobalVariable` cannot hold";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttr:$type,
      OptionalAttr<DictionaryAttr>:$decorations, OptionalAttr<StrAttr>:$label,
      OptionalAttr<AnyAttr>:$initializer);
  let assemblyFormat = [{
    $sym_name (`as` $label^)? `:` $type `` custom<Decorations>($decorations)
    (`init` `(` $initializer^ `)`)? attr-dict-with-keyword
  }];
}

def SPIRVExtension_DefineOp : SPIRVExtension_Op<"define", [Symbol]> {
  let summary = "A `shader.define` that `spirv.SpecConstant` cannot hold";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$opcode, ArrayAttr:$layout,
      TypeAttr:$type, OptionalAttr<DictionaryAttr>:$decorations,
      OptionalAttr<StrAttr>:$label);
  let assemblyFormat = [{
    $sym_name (`as` $label^)? `=` $opcode $layout `:` $type `` custom<Decorations>($decorations)
    attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def SPIRVExtension_GetOp : SPIRVExtension_Op<"get", [Pure]> {
  let summary = "The address of a `spirv.mlir.global`, or the value of a `spirv.mlir.define`";
  let arguments = (ins FlatSymbolRefAttr:$symbol);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$symbol attr-dict `:` type($result)";
}

def SPIRVExtension_TypeDefOp : SPIRVExtension_Op<"type_def", [Symbol]> {
  let summary = "Gives `!shader.named` its meaning";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttr:$type);
  let assemblyFormat = "$sym_name `=` $type attr-dict";
}

#endif // SHADERDIALECT_CONVERSION_SPIRVEXTENSION_TD
