// Helpers that treat the three kinds of check alike: shader.check_index,
// shader.assert and shader.expect.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_CHECKOPS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_CHECKOPS_H

#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// Whether a failure of `op` stops the invocation. Only the code after such a
/// check can rely on its condition.
inline bool isStoppingCheck(Operation *op) {
  return isa<CheckIndexOp, AssertOp>(op);
}

inline bool isCheck(Operation *op) {
  return isStoppingCheck(op) || isa<ExpectOp>(op);
}

/// For a check that an index is below a length, the index and the length. Null
/// for any other check, and for an assert.
inline std::pair<Value, Value> matchIndexCheck(Operation *check) {
  if (auto index = dyn_cast<CheckIndexOp>(check))
    return {index.getIndex(), index.getLength()};
  std::optional<Comparison> test = isa<ExpectOp>(check)
                                       ? matchComparison(check->getOperand(0))
                                       : std::nullopt;
  if (test && test->predicate == arith::CmpIPredicate::ugt)
    test = test->swapped();
  if (!test || test->predicate != arith::CmpIPredicate::ult)
    return {};
  return {test->left, test->right};
}

/// Whether `condition` is the result of inserted checks that go on. A branch on
/// it skips an access that has failed, and is not the program's own.
inline bool isGuardCondition(Value condition, unsigned depth = 0) {
  constexpr unsigned kDeepest = 4;
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return depth < kDeepest && isGuardCondition(both.getLhs(), depth + 1) &&
           isGuardCondition(both.getRhs(), depth + 1);
  auto check = condition.getDefiningOp<ExpectOp>();
  return check && getFindingKind(check) != "assert";
}

/// Erases a check as one that passes, so that what it guards always runs.
inline void eraseCheck(Operation *check) {
  if (isa<ExpectOp>(check))
    check->getResult(0).replaceAllUsesWith(Emitter(check).boolean(true));
  check->erase();
}

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_CHECKOPS_H
