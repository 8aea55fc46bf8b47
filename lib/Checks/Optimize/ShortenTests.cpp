// The test before a versioned loop is put together check by check, so it says
// many things twice. Once equal values have been merged, that is easy to see.

#include "Steps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// The conditions whose `and` is `whole`, each once and in their order.
static SetVector<Value> findParts(Value whole) {
  SetVector<Value> parts;
  DenseSet<Value> seen;
  SmallVector<Value> pending{whole};
  while (!pending.empty()) {
    Value part = pending.pop_back_val();
    if (!seen.insert(part).second)
      continue;
    if (auto both = part.getDefiningOp<arith::AndIOp>())
      pending.append({both.getRhs(), both.getLhs()});
    else
      parts.insert(part);
  }
  return parts;
}

static bool alwaysHolds(Value condition) {
  std::optional<Comparison> test = matchComparison(condition);
  if (test && test->predicate == Predicate::uge)
    test = test->swapped();
  return test && test->predicate == Predicate::ule &&
         (matchPattern(test->left, m_Zero()) ||
          matchConstant(test->right) == -1);
}

void mlir::shader::shortenTests(FunctionOpInterface function) {
  function.walk([](scf::IfOp branch) {
    if (!getDialect(branch).getVersionedAttrHelper().isAttrPresent(branch))
      return;
    Emitter emit(branch);
    Value all;
    for (Value part : findParts(branch.getCondition()))
      if (!alwaysHolds(part))
        all = all ? emit.bitAnd(all, part) : part;
    if (all)
      branch.getConditionMutable().set(all);
  });
}
