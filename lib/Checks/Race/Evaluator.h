// Computes an integer for all the invocations of a workgroup at once.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_EVALUATOR_H
#define SHADERDIALECT_LIB_CHECKS_RACE_EVALUATOR_H

#include "Accesses.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::shader::race {

/// The name and the component of the builtin that `value` is; else no name.
std::pair<StringRef, uint64_t> matchBuiltin(Value value,
                                            const SymbolTable &symbols);

/// Knows only what is the same in every workgroup of every dispatch.
class Evaluator {
public:
  /// A value in each invocation; empty if it is not known.
  using Column = ArrayRef<uint32_t>;

  Evaluator(const SymbolTable &symbols, ArrayRef<uint32_t> size, uint32_t count)
      : symbols(symbols), size(size), count(count) {}

  uint32_t getCount() const { return count; }

  void assume(Value value, Column column) {
    columns[OpFoldResult(value).getOpaqueValue()] = column.vec();
  }

  /// For a value whose op runs again.
  void forget(Value value) {
    columns.erase(OpFoldResult(value).getOpaqueValue());
  }

  /// The invocations that the branches around `op` may let through.
  const llvm::BitVector &findActive(Operation *op);

  Column evaluate(OpFoldResult value, unsigned depth = 0);

private:
  std::vector<uint32_t> evaluateOp(Value value, unsigned depth);

  const SymbolTable &symbols;
  ArrayRef<uint32_t> size;
  uint32_t count;
  DenseMap<void *, std::vector<uint32_t>> columns;
  DenseMap<Block *, llvm::BitVector> actives;
};

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_EVALUATOR_H
