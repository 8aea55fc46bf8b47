// A driver keeps a local array in registers only if it unrolls each loop that
// indexes the array, and the code that notes a failure may keep it from that.
// So in such a loop a check that goes on only remembers its first failure,
// without a branch, and is reported after the loop.

#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Analysis/Registers.h"
#include "Steps.h"

using namespace mlir;
using namespace mlir::shader;

/// Each check keeps its values in registers for as long as its loop runs.
constexpr size_t kMostChecks = 4;

bool mlir::shader::indexesRegisters(scf::WhileOp loop, Operation *except) {
  return loop
      .walk([&](Operation *op) {
        if (!indexesLocalArray(op))
          return WalkResult(failure(isa<func::CallOp>(op)));
        auto array =
            getRootPointer(op->getResult(0)).getDefiningOp<VariableOp>();
        return WalkResult(
            success(array && except && except->isAncestor(array)));
      })
      .wasInterrupted();
}

/// The checks in `whole`; none if an invocation may not come out at its end.
static SmallVector<ExpectOp> findChecks(Operation *whole) {
  SmallVector<ExpectOp> checks;
  WalkResult walked = whole->walk([&](Operation *op) {
    if (auto check = dyn_cast<ExpectOp>(op)) {
      if (!check.getSilent())
        checks.push_back(check);
      return WalkResult(success(checks.size() <= kMostChecks));
    }
    if (auto jump = dyn_cast<BreakOp>(op))
      return WalkResult(success(whole->isAncestor(jump.getTarget())));
    Semantics semantics = getSemantics(op);
    return WalkResult(
        failure(semantics.hasOtherEffects || semantics.needsWholeScope));
  });
  return walked.wasInterrupted() ? SmallVector<ExpectOp>() : checks;
}

static void defer(ExpectOp check, Operation *whole) {
  Emitter before(check.getLoc(), whole);
  Emitter inside(check);
  Emitter after(check.getLoc(), whole->getNextNode());
  auto remember = [&](Value first) {
    Value variable = before.variable(first.getType());
    before.store(first, variable);
    return variable;
  };
  Value passed = remember(before.boolean(true));
  Value wasGood = inside.load(passed);
  // Until the first failure the values follow along. Then they stay.
  for (OpOperand &value : check.getValuesMutable()) {
    if (isDefinedOutside(value.get(), whole))
      continue;
    Value kept = remember(before.zero(value.get().getType()));
    inside.store(inside.select(wasGood, value.get(), inside.load(kept)), kept);
    value.set(after.load(kept));
  }
  inside.store(inside.bitAnd(wasGood, check.getCondition()), passed);
  check.replaceAllUsesWith(check.getCondition());
  check.getConditionMutable().set(after.load(passed));
  check->moveBefore(after.getBlock(), after.getInsertionPoint());
}

bool mlir::shader::needsNoCopy(scf::WhileOp loop) {
  SmallVector<ExpectOp> checks = indexesRegisters(loop)
                                     ? findChecks(getWhole(loop))
                                     : SmallVector<ExpectOp>();
  auto isUnrolled = [](scf::WhileOp inner) {
    return WalkResult(
        success(llvm::is_contained(getLoopHints(inner), "Unroll") &&
                matchConstantCounter(inner)));
  };
  return !checks.empty() && llvm::all_of(checks, [](ExpectOp check) {
    return check.use_empty();
  }) && !loop.walk(isUnrolled).wasInterrupted();
}

void mlir::shader::deferReports(FunctionOpInterface function) {
  function.walk<WalkOrder::PreOrder>([](scf::WhileOp loop) {
    if (!indexesRegisters(loop))
      return WalkResult::skip();
    Operation *whole = getWhole(loop);
    SmallVector<ExpectOp> checks = findChecks(whole);
    for (ExpectOp check : llvm::reverse(checks))
      defer(check, whole);
    return checks.empty() ? WalkResult::advance() : WalkResult::skip();
  });
}
