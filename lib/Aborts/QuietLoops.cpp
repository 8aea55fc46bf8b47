#include "QuietLoops.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Analysis/Pointers.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

constexpr int64_t kMostIterations = 64;

/// The carried value that ends `loop` within kMostIterations; null if none
/// does.
static BlockArgument findShortCounter(scf::WhileOp loop) {
  std::optional<Comparison> test =
      matchComparison(loop.getConditionOp().getCondition());
  BlockArgument counter = test ? getCarried(test->left) : BlockArgument();
  std::optional<int64_t> bound =
      counter ? matchConstant(test->right) : std::nullopt;
  if (!bound || *bound < 0 || *bound > (1 << 16) ||
      !counter.getType().isInteger(32) ||
      counter.getOwner() != loop.getBeforeBody())
    return {};
  Operation *step =
      loop.getYieldOp().getOperand(counter.getArgNumber()).getDefiningOp();
  if (!step || step->getNumOperands() != 2 ||
      getCarried(step->getOperand(0)) != counter)
    return {};
  int64_t amount = matchConstant(step->getOperand(1)).value_or(0);
  int64_t first =
      matchConstant(loop.getInits()[counter.getArgNumber()]).value_or(-1);
  bool shifts = amount >= 1 && amount <= 8;
  bool scales = amount >= 2 && amount <= 256;

  bool isShort = false;
  if (test->predicate == Predicate::ugt ||
      (test->predicate == Predicate::ne && *bound == 0))
    isShort = (isa<arith::ShRUIOp>(step) && shifts) ||
              (isa<arith::DivUIOp>(step) && scales);
  else if (test->predicate == Predicate::sgt)
    isShort = (isa<arith::ShRSIOp>(step) && shifts) ||
              (isa<arith::DivSIOp>(step) && scales);
  else if (llvm::is_contained(
               {Predicate::ult, Predicate::slt, Predicate::ule, Predicate::sle},
               test->predicate))
    isShort = isa<arith::AddIOp>(step)
                  ? shifts && first >= 0 && *bound < kMostIterations
                  : first > 0 && ((isa<arith::ShLIOp>(step) && shifts) ||
                                  (isa<arith::MulIOp>(step) && scales));
  return isShort ? counter : BlockArgument();
}

/// Whether the next value of `carried` depends only on its current value and a
/// constant.
static bool followsItself(scf::WhileOp loop, BlockArgument carried) {
  Operation *step =
      carried
          ? loop.getYieldOp().getOperand(carried.getArgNumber()).getDefiningOp()
          : nullptr;
  return step && step->getNumOperands() == 2 &&
         getCarried(step->getOperand(0)) == carried &&
         matchConstant(step->getOperand(1));
}

namespace {
/// Tracks the *stale* values: those that may be wrong because a failed
/// invocation has stopped writing workgroup memory.
class Staleness {
public:
  Staleness(scf::WhileOp loop, const SymbolTable &symbols)
      : loop(loop), symbols(symbols) {
    for (Region &region : loop->getRegions())
      for (Value argument : region.getArguments())
        if (!followsItself(loop, getCarried(argument)))
          stale.insert(argument);
  }

  bool isQuiet(Region &region, bool isChosenByStale) {
    return llvm::all_of(region.getOps(), [&](Operation &op) {
      return isQuiet(op, isChosenByStale);
    });
  }

private:
  bool isQuiet(Operation &op, bool isChosenByStale) {
    bool usesStale = llvm::any_of(op.getOperands(),
                                  [&](Value v) { return stale.contains(v); });
    if (usesStale || isa<LoadOp, scf::IfOp>(op))
      stale.insert_range(op.getResults());
    if (isa<scf::IfOp>(op))
      return llvm::all_of(op.getRegions(), [&](Region &arm) {
        return isQuiet(arm, isChosenByStale || usesStale);
      });
    if (isa<BarrierOp>(op))
      return op.getParentOp() == loop;
    if (!isa<LoadOp, StoreOp>(op))
      return isa<AbortOp, AccessOp>(op) ||
             op.hasTrait<OpTrait::IsTerminator>() ||
             isHarmlessIfBound(&op, symbols) ||
             (isa<InstrOp>(op) && isMemoryEffectFree(&op));

    Value pointer = op.getOperands().back();
    auto type = cast<PointerType>(pointer.getType());
    if (isAlwaysInBounds(pointer) && (isa<LoadOp>(op) || !isShared(type)))
      return true;
    return type.getStorage() == spv::StorageClass::Workgroup &&
           !stale.contains(pointer) && !isChosenByStale;
  }

  scf::WhileOp loop;
  const SymbolTable &symbols;
  DenseSet<Value> stale;
};
} // namespace

bool mlir::shader::isQuietLoop(scf::WhileOp loop, const SymbolTable &symbols) {
  if (!findShortCounter(loop))
    return false;
  Staleness staleness(loop, symbols);
  return staleness.isQuiet(loop.getBefore(), false) &&
         staleness.isQuiet(loop.getAfter(), false);
}
