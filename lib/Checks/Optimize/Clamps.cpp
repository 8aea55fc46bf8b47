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

static void addTest(Operation *clamp) {
  Value result = clamp->getResult(0);
  Emitter emit(clamp->getLoc(), clamp->getNextNode());
  // Besides its index, a clamp asks whether the buffer is empty.
  Value isNeedless = result;
  Value plain = emit.boolean(true);
  if (isa<arith::MinUIOp>(clamp)) {
    // Folding may have swapped the operands.
    unsigned side = matchConstant(clamp->getOperand(1)) &&
                    matchLength(emit, clamp->getOperand(0));
    Value length = matchLength(emit, clamp->getOperand(1 - side));
    if (!length)
      return;
    plain = clamp->getOperand(side);
    isNeedless = emit.below(plain, length);
  }
  auto test = ExpectOp::create(emit, isNeedless, "", ValueRange(),
                               /*warning=*/false, /*silent=*/true);
  setFindingKind(test, kClampMark);
  Value chosen = emit.select(test, plain, result);
  result.replaceUsesWithIf(chosen, [&](OpOperand &use) {
    return use.getOwner() != test && use.getOwner() != chosen.getDefiningOp();
  });
}

void mlir::shader::addTestsToClamps(ModuleOp module) {
  SmallVector<Operation *> clamps;
  module.walk([&](Operation *op) {
    if (isa<arith::MinUIOp, arith::CmpIOp>(op) &&
        getFindingKind(op) == kClampMark)
      clamps.push_back(op);
  });
  for (Operation *clamp : clamps) {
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
