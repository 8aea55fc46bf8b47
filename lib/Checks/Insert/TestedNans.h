// A shader that tests a float for NaN expects one there, and deals with it.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_TESTEDNANS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_TESTEDNANS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// Whether `op` computes a float, as opposed to moving one.
bool computesFloat(Operation *op);

/// A vector or a struct counts as one value, and a function's values stand for
/// all its calls.
struct TestedNans {
  explicit TestedNans(ModuleOp module);

  /// The values whose NaN may reach a test.
  DenseSet<Value> tested;
  /// Those, and the values that such a NaN may spread to.
  DenseSet<Value> reached;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_TESTEDNANS_H
