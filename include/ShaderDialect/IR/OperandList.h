// Reads an operand list, as the dialect's description defines it, against the
// grammar. The verifiers and the exporter share this one reading.

#ifndef SHADERDIALECT_IR_OPERANDLIST_H
#define SHADERDIALECT_IR_OPERANDLIST_H

#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OpImplementation.h"

namespace mlir::shader {

struct ListedOperand {
  const grammar::OperandKind *kind;
  Attribute entry;
  /// For an enum, its value and the enumerants that make it up. For the opcode
  /// inside an OpSpecConstantOp, that opcode.
  uint32_t value = 0;
  SmallVector<const grammar::Enumerant *, 2> enumerants;

  bool isId() const {
    return kind->category == grammar::OperandKind::Category::Id;
  }
};

/// Pairs each entry with its kind, or reports why the list does not fit.
FailureOr<SmallVector<ListedOperand>>
readOperandList(function_ref<InFlightDiagnostic()> emitError,
                ArrayRef<grammar::Operand> expected, ArrayRef<Attribute> list);

/// The operand lists that the value of a decoration or execution mode stands
/// for: one, or several if the key repeats.
SmallVector<SmallVector<Attribute>> splitOperandLists(Attribute value);

/// Checks that `opcode` exists and that `list` fits it and has `valueCount` SSA
/// operands. A null list stands for SSA operands alone.
FailureOr<const grammar::Instruction *>
verifyInstruction(function_ref<InFlightDiagnostic()> emitError,
                  StringAttr opcode, ArrayAttr list, size_t valueCount);

/// An optional dictionary in an assembly format. TableGen's own would take a
/// trailing location for one.
ParseResult parseDecorations(OpAsmParser &parser, DictionaryAttr &decorations);
void printDecorations(OpAsmPrinter &printer, Operation *op,
                      DictionaryAttr decorations);

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_OPERANDLIST_H
