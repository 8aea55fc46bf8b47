// Creates the instructions of one `spirv.func`.

#ifndef SHADERDIALECT_LIB_CONVERSION_INSTRUCTIONBUILDER_H
#define SHADERDIALECT_LIB_CONVERSION_INSTRUCTIONBUILDER_H

#include "ShaderDialect/Conversion/Upstream.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::shader {

/// What the functions of a module share while they are lowered.
struct LoweringContext {
  TargetAttr target;
  UpstreamOps ops;
  UpstreamTypes types;
  /// What each global and definition became.
  DenseMap<StringAttr, Operation *> symbols;
};

/// Every type and value here is one of the `spirv` stage.
class InstructionBuilder : public OpBuilder {
public:
  InstructionBuilder(LoweringContext &lowering, spirv::FuncOp function);

  /// Creates upstream's op if it can stand for the instruction, or else a
  /// generic one. `type` is null for an instruction without a result, and so is
  /// the value returned.
  Value emit(Location loc, const GenericForm &form, Type type,
             ValueRange values, DictionaryAttr decorations = {});
  /// The same for an instruction that has `values` and then `literals`.
  Value emit(Location loc, Opcode code, Type type, ValueRange values,
             ArrayRef<Attribute> literals = {},
             DictionaryAttr decorations = {});
  /// Ends the block with an instruction that has no successor.
  void terminate(Location loc, const GenericForm &form, ValueRange values);

  /// The form that has `count` SSA operands and then `literals`.
  GenericForm getForm(Opcode code, size_t count,
                      ArrayRef<Attribute> literals = {});

  /// Changes the signedness of `value`, undoing an earlier change if it can.
  Value bitcast(Location loc, Value value, Type type);

  /// These stand at the start of the function, once for equal arguments.
  Value getConstant(Type type, Attribute value);
  Value getIndex(int64_t index);
  Value getUndef(Type type);
  Value getSymbol(FlatSymbolRefAttr symbol, Type type);

  /// Adds a variable to the start of the function.
  Value createVariable(Location loc, Type type, DictionaryAttr decorations);

  /// Erases the casts and constants that ended up without a use.
  void finish();

private:
  Value emitAsIs(Location loc, const GenericForm &form, Type type,
                 ValueRange values, DictionaryAttr decorations);
  Value emitSigned(Location loc, const GenericForm &form, Type type,
                   ValueRange values, DictionaryAttr decorations,
                   unsigned operandMask);
  Value getHoisted(Attribute key, Type type, function_ref<Value()> create);
  Value hoist(function_ref<Value()> create);

  LoweringContext &lowering;
  spirv::FuncOp function;
  /// The last of the ops at the start of the function.
  Operation *lastHoisted = nullptr;
  DenseMap<std::pair<Attribute, Type>, Value> hoisted;
  llvm::SetVector<Operation *> erasableIfUnused;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CONVERSION_INSTRUCTIONBUILDER_H
