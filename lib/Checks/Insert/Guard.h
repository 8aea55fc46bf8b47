// Keeps an op harmless after a check of it has failed and the invocation goes
// on.
//
// Where it can, the op is skipped and its results are zero. That is not
// possible if a result has no zero, as a descriptor has none, or if neighbours
// need the op for their derivatives. Then it runs with index 0, and its results
// are *tainted*: the op that finally uses them is skipped, or its results
// dropped.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_GUARD_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_GUARD_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// For an index, a pointer or a descriptor, the condition under which it is
/// good.
using Taints = DenseMap<Value, Value>;

/// The guard of one op. `emit` stands before the op, and follows it as it
/// moves.
class Guard {
public:
  /// Takes over the taints of the operands.
  Guard(Operation *op, Emitter &emit, Taints &taints);

  /// Guards nothing, and only collects the conditions of some checks.
  Guard(Emitter &emit, Taints &taints) : emit(emit), taints(taints) {}

  bool skipsOp() const { return skips; }
  Value getPassed() const { return passed ? passed : emit.boolean(true); }

  /// Adds a condition without a check of its own.
  void require(Value condition);

  /// Adds the check that `write` writes, which gives its condition. It runs
  /// only if the op's earlier checks have passed, so that one fault is one
  /// finding. Returns what to use for `index`.
  Value add(Value index, function_ref<Value()> write);

  /// Called after the last check.
  void finish();

  /// Taints `value`, which stands for the op's result.
  void taint(Value value);

private:
  void skipUnless(Value condition);

  Operation *op = nullptr;
  Emitter &emit;
  Taints &taints;
  bool skips = false;
  /// For an op that is not skipped, whether all has passed; null if so.
  Value passed;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_GUARD_H
