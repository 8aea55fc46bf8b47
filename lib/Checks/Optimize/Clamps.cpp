// A clamp changes nothing while its index is in bounds. So the optimizer gives
// each clamp a silent check, and treats that like any other: where the check
// is proven or tested before a loop, the clamp goes with it. Afterwards the
// checks that are left count as failed, which restores their clamps.

#include "../Insert/Bounds.h"
#include "Steps.h"

using namespace mlir;
using namespace mlir::shader;
using bounds::kClampMark;

/// The length of a clamp's `max(length, 1) - 1`; null for another value.
static Value matchLength(Emitter &emit, Value last) {
  if (std::optional<int64_t> constant = matchConstant(last))
    return *constant < 0 ? Value() : emit.like(last, *constant + 1);
  auto less = last.getDefiningOp<arith::SubIOp>();
  auto most = less ? less.getLhs().getDefiningOp<arith::MaxUIOp>() : nullptr;
  return most && matchConstant(less.getRhs()) == 1 &&
                 matchConstant(most.getRhs()) == 1
             ? most.getLhs()
             : Value();
}

/// An index below `length` also shows that the buffer is not empty. So the
/// branches that ask that after `test` go with the test.
static void skipEmptinessAfter(ExpectOp test, Value length) {
  for (Operation *user : length.getUsers()) {
    auto compare = dyn_cast<arith::CmpIOp>(user);
    if (!compare || compare.getPredicate() != arith::CmpIPredicate::ne ||
        matchConstant(compare.getRhs()) != 0)
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(compare->getUses())) {
      Operation *branch = use.getOwner();
      if (isa<scf::IfOp>(branch) && branch->getBlock() == test->getBlock() &&
          test->isBeforeInBlock(branch))
        use.set(Emitter(branch).bitOr(test, compare));
    }
  }
}

static void addTest(Operation *clamp) {
  Value result = clamp->getResult(0);
  Emitter emit(clamp->getLoc(), clamp->getNextNode());
  // Besides its index, a clamp asks whether the buffer is empty.
  Value isNeedless = result;
  Value plain = emit.boolean(true);
  Value length;
  if (isa<arith::MinUIOp>(clamp)) {
    // Folding may have swapped the operands.
    unsigned side = matchConstant(clamp->getOperand(1)) &&
                    matchLength(emit, clamp->getOperand(0));
    length = matchLength(emit, clamp->getOperand(1 - side));
    if (!length)
      return;
    plain = clamp->getOperand(side);
    isNeedless = emit.below(plain, length);
  }
  auto test = ExpectOp::create(emit, isNeedless, "", ValueRange(),
                               /*warning=*/false, /*silent=*/true);
  setFindingKind(test, kClampMark);
  if (length)
    skipEmptinessAfter(test, length);
  Value chosen = emit.select(test, plain, result);
  result.replaceUsesWithIf(chosen, [&](OpOperand &use) {
    return use.getOwner() != test && use.getOwner() != chosen.getDefiningOp();
  });
}

void mlir::shader::addTestsToClamps(ModuleOp module) {
  SmallVector<Operation *> indices;
  SmallVector<Operation *> comparisons;
  module.walk([&](Operation *op) {
    if (isa<arith::MinUIOp, arith::CmpIOp>(op) &&
        getFindingKind(op) == kClampMark)
      (isa<arith::MinUIOp>(op) ? indices : comparisons).push_back(op);
  });
  // The indices come first, while the branches still use the plain comparisons.
  for (Operation *clamp : llvm::concat<Operation *>(indices, comparisons)) {
    getDialect(clamp).getKindAttrHelper().removeAttr(clamp);
    addTest(clamp);
  }
}

bool mlir::shader::isClampTest(Operation *check) {
  return isa<ExpectOp>(check) && getFindingKind(check) == kClampMark;
}

void mlir::shader::restoreClamp(Operation *test, Value isNeedless) {
  assert(isClampTest(test));
  test->getResult(0).replaceAllUsesWith(
      isNeedless ? isNeedless : Emitter(test).boolean(false));
  test->erase();
}
