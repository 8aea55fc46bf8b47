// Imports the body of one function.
//
// Regions get no results: a phi is a variable that each incoming edge stores
// to, and a value may be used outside the region that defines it.
// `repairDominance` mends that once the module is whole.

#ifndef SHADERDIALECT_LIB_IMPORT_FUNCTIONIMPORTER_H
#define SHADERDIALECT_LIB_IMPORT_FUNCTIONIMPORTER_H

#include "ModuleImporter.h"

namespace mlir::shader::importer {

class FunctionImporter {
public:
  /// `body` runs from the OpFunction up to its end; `function` has no block.
  FunctionImporter(ModuleImporter &module, FunctionOpInterface function,
                   ArrayRef<Inst> body, SourcePosition position);

  void run();

  // What liftControlFlow builds with.

  /// Imports instructions that stay within their block.
  void importInstructions(ArrayRef<Inst> instructions, SourcePosition position);
  /// Imports a terminator that leaves the function or the invocation.
  void importExit(const Inst &inst);
  /// Gives `phi` the value that it has on the edge being taken.
  void storeIncoming(const Inst &phi, Id value);
  /// The value of `id`, with integers signless.
  Value getSignlessValue(Id id);

  ModuleImporter &module;
  const Binary &binary;
  Location &loc;
  OpBuilder builder;
  /// Appends to what will open the function: constants, addresses, variables.
  OpBuilder prologue;

private:
  // Instructions.cpp
  ArrayRef<Inst> importParameters(Block &entry);
  void findPlainVariables();
  void finish(Block &entry);

  Value lookUp(Id id, bool signless);
  Value getValue(Id id);
  TypedValue<PointerType> getPointer(Id id);
  Value convert(Value value, Type type);
  void define(const Inst &inst, Value value);
  void decorate(const Inst &inst, Operation *op);
  Value getPhiVariable(const Inst &phi);

  /// Each of these returns false to leave `inst` to the generic op.
  bool raise(const Inst &inst, Type type);
  bool raiseAccess(const Inst &inst, Type type);
  bool raiseComposite(const Inst &inst, Type type);
  bool raiseBarrier(const Inst &inst);

  void importInstruction(const Inst &inst);
  void importVariable(const Inst &inst, Type type);
  void importPhi(const Inst &inst);
  void importCall(const Inst &inst, Type type);
  void importGeneric(const Inst &inst, Type type);
  ArrayAttr readOperands(const Inst &inst, SmallVectorImpl<Value> &values);

  // Arithmetic.cpp
  bool raiseArithmetic(const Inst &inst, Type type);
  /// Whether `type` holds integers that the module may compute with.
  bool canCompute(Type type) const;

  // Messages.cpp
  void importPrintf(const Inst &inst);
  void importAbort(const Inst &inst);

  FunctionOpInterface function;
  ArrayRef<Inst> body;
  SourcePosition start;
  /// An integer here may lack the sign of its SPIR-V type.
  DenseMap<const Inst *, Value> values;
  DenseMap<std::pair<Attribute, Type>, Value> constants;
  DenseMap<const Inst *, Value> phiVariables;
  /// The variables that are only ever loaded and stored whole.
  DenseSet<const Inst *> plainVariables;
  bool hasAborts = false;
};

/// Builds `scf` regions from `blocks`, the instructions from the first label
/// on, by their merge instructions (ControlFlow.cpp).
void liftControlFlow(FunctionImporter &function, ArrayRef<Inst> blocks,
                     SourcePosition position);

} // namespace mlir::shader::importer

#endif // SHADERDIALECT_LIB_IMPORT_FUNCTIONIMPORTER_H
