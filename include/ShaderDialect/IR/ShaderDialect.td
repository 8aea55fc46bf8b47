#ifndef SHADERDIALECT_IR_SHADERDIALECT_TD
#define SHADERDIALECT_IR_SHADERDIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Shader_Dialect : Dialect {
  let name = "shader";
  let cppNamespace = "::mlir::shader";
  let summary = "Vulkan shaders that can abort";
  let description = [{
    A program is this dialect mixed with `func`, `arith`, `math`, `vector`,
    `memref`, `index`, `ub`, `affine`, `scf` and `cf`. The dialect adds only
    what those lack: entry points, aborts, SPIR-V's memory model, a way to leave
    a region early, and generic forms of every other SPIR-V instruction, type
    and decoration.

    A signless integer is SPIR-V's unsigned one. `si32` and its kin appear only
    where SPIR-V's types must match: in interfaces and generic instructions.

    **Operand lists.** Generic forms give their operands as an array in the
    order of SPIRV-Headers' grammar. Where the grammar has an id, `unit` is the
    op's next SSA operand, a type is that type, a symbol is that function,
    global or definition, a string is an `OpString`, and a typed number is that
    constant. Where it has a literal, the entry is an integer (of 32 bits to a
    word) or a string. An enumerant is its name, and a mask is names joined by
    `|`; their parameters follow.

    **Decorations and execution modes** are dictionaries keyed by the grammar's
    names. A value is `unit`, one operand, an operand list, or a list of lists
    for a key that repeats: `{Block, Offset = 16, BuiltIn = "Position"}`. Any op
    or function argument may carry them as `shader.decorations`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::ub::UBDialect"];
  let discardableAttrs = (ins
    "::mlir::DictionaryAttr":$decorations,
    // An operand list for the LoopControl, SelectionControl or FunctionControl.
    "::mlir::ArrayAttr":$control,
    // Arithmetic that its source language typed as signed.
    "::mlir::UnitAttr":$signed,
    // On the `scf.if` that picks one of two copies of some code. Its else arm has
    // the checks. If the code holds a barrier, a workgroup takes one arm as a whole.
    "::mlir::UnitAttr":$versioned,
    // On a global: another global of the same binding is writable.
    "::mlir::UnitAttr":$aliased,
    // On a module: whether it came from a binary, and so follows SPIR-V's own rules.
    "::mlir::BoolAttr":$imported,
    // On a check or an abort: the kind of finding, if it is not the op's own.
    "::mlir::StringAttr":$kind,
    // On a module: a #shader.target.
    "::mlir::Attribute":$target
  );
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
    void registerTypes();
  }];
}

class Shader_Op<string mnemonic, list<Trait> traits = []>
    : Op<Shader_Dialect, mnemonic, traits>;

// Nothing after the op runs, though it does not end its block.
def Shader_Jump : NativeOpTrait<"Jump"> {
  let cppNamespace = "::mlir::shader";
}

#endif // SHADERDIALECT_IR_SHADERDIALECT_TD
