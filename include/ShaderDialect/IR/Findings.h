// What a report says of a check besides its message: its kind, and where it
// was in the binary that the module came from.

#ifndef SHADERDIALECT_IR_FINDINGS_H
#define SHADERDIALECT_IR_FINDINGS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// The kind of a check or an abort: `shader.kind`, or else "bounds" for
/// shader.check_index and "assert" for any other.
StringRef getFindingKind(Operation *op);
void setFindingKind(Operation *op, StringRef kind);

/// The start of each shader.string that marks a module, and the binary made
/// from it, as checked.
constexpr StringLiteral kCheckedMark = "shaderdialect.checked";

/// The mark of a module that has the checks of `kind` already.
inline std::string getCheckedMark(StringRef kind) {
  return (kCheckedMark + " " + kind).str();
}

/// The message, with placeholders for an index and a length, of a bad index
/// into `subject`.
std::string getIndexMessage(StringRef subject);

/// `loc` with the number of an instruction in the original binary, from 1.
Location withInstruction(Location loc, uint32_t number);

/// 0 if `loc` names none.
uint32_t getInstructionNumber(Location loc);

/// The binary that a module was imported from. Like the module's lines, it
/// travels in a location.
struct Original {
  /// Empty if the module came from none.
  static Original get(ModuleOp module);
  void attachTo(ModuleOp module) const;

  ArrayRef<uint32_t> words;
  /// Lines of embedded source, each as the name of its FileLineColLoc.
  SmallVector<NameLoc> lines;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_FINDINGS_H
