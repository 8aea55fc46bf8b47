// Computes single ops on constants. A null attribute is a value that is not
// known.

#ifndef SHADERDIALECT_LIB_ANALYSIS_PARTINGS_EVALUATOR_H
#define SHADERDIALECT_LIB_ANALYSIS_PARTINGS_EVALUATOR_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

class Evaluator {
public:
  explicit Evaluator(const SymbolTable &symbols) : symbols(symbols) {}

  /// The one result of `op`, which has no regions and touches no memory.
  Attribute evaluate(Operation *op, function_ref<Attribute(Value)> valueOf);

  /// The size that `entry` has unless the host specializes it.
  std::optional<std::array<uint32_t, 3>> getDefaultSize(EntryOp entry);

private:
  /// Of a number, or of the name of a shader.define.
  Attribute getDefault(Attribute operand, unsigned depth = 0);

  const SymbolTable &symbols;
  DenseMap<Attribute, Attribute> defaults;
  /// A folder may change its op, so it gets a copy.
  DenseMap<Operation *, OwningOpRef<Operation *>> copies;
};

/// A vector of `parts`, if all of them are numbers of its element type.
Attribute makeVector(Type type, ArrayRef<Attribute> parts);

/// A component of a vector.
Attribute getComponent(Attribute vector, int64_t index);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ANALYSIS_PARTINGS_EVALUATOR_H
