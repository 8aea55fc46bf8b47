// A loop that indexes a local array must stay unrolled, or the array leaves the
// registers for the whole shader. Such a loop's exits are *postponed*: the loop
// idles through its remaining iterations, which then follow one another at the
// same depth.
//
//   for (i = 0; i < N; ++i) {          for (i = 0; i < N; ++i)
//     if (bad) return;          =>       if (goal == 0) {
//     use(sums[i]);                        if (bad) goal = 1;
//   }                                      else use(sums[i]);
//                                        }
//                                      if (goal == 1) return;

#include "Unrolling.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Analysis/Registers.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// Mesa unrolls up to this many iterations without a hint, and any number with
/// the hint Unroll.
constexpr uint64_t kMostUnrolled = 32;
/// The levels that unrolling may add to a whole nest of loops.
constexpr uint64_t kMostLevels = 48;
/// Past this many iterations, unrolling costs a driver more time than the
/// registers are worth.
constexpr uint64_t kMostPostponed = 128;
/// A loop with a higher bound does not idle, but ends at once.
constexpr int64_t kHighestIdleBound = 1024;

/// The trip count of `loop`, give or take one, if constants alone determine it.
static std::optional<uint64_t> countIterations(scf::WhileOp loop) {
  std::optional<ConstantCounter> counter = matchConstantCounter(loop);
  if (!counter || counter->step == 0)
    return std::nullopt;
  return llvm::AbsoluteDifference(counter->bound, counter->first) /
         llvm::AbsoluteValue(counter->step);
}

SmallVector<Operation *> mlir::shader::findExits(Operation *op) {
  SmallVector<Operation *> exits;
  op->walk([&](Operation *inner) {
    auto jump = dyn_cast<BreakOp>(inner);
    if (jump ? !op->isAncestor(jump.getTarget()) : isExit(inner))
      exits.push_back(inner);
  });
  return exits;
}

/// Whether the driver knows `value` when it compiles.
static bool isKnownToDriver(Value value) {
  if (auto cast = value.getDefiningOp<CastOp>())
    value = cast->getOperand(0);
  return matchConstant(value) || value.getDefiningOp<GetOp>();
}

/// Whether a small bound makes the loop short, whatever its body does or skips.
static bool countsUp(const Counter &counter) {
  auto isSmall = [](std::optional<int64_t> number, int64_t least) {
    return number && *number >= least && *number <= kHighestIdleBound;
  };
  const Recurrence &recurrence = counter.recurrence;
  scf::WhileOp loop = recurrence.loop;
  Operation *step = recurrence.next.getDefiningOp();
  return !counter.testsNext && !recurrence.saturation &&
         recurrence.next.getType().isInteger(32) &&
         llvm::is_contained(
             {Predicate::ult, Predicate::ule, Predicate::slt, Predicate::sle},
             counter.test.predicate) &&
         isSmall(matchConstant(recurrence.first), 0) &&
         isSmall(recurrence.getConstantStep(), 1) &&
         isKnownToDriver(counter.test.right) &&
         step->getBlock() == loop.getAfterBody() &&
         llvm::all_of(step->getOperands(), [&](Value operand) {
           return isa<BlockArgument>(operand) ||
                  isDefinedOutside(operand, loop) || matchConstant(operand);
         });
}

/// Whether specialization constants give the size of the variable that `access`
/// leads into.
static bool hasOpenSize(Operation *access) {
  Type type = getRootPointer(access->getResult(0)).getType();
  return type.walk([](FlatSymbolRefAttr) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static bool canPostpone(scf::WhileOp loop, ArrayRef<Operation *> exits) {
  // A loop of unknown length is taken to be short if it may be as long as its
  // array.
  std::optional<uint64_t> iterations = countIterations(loop);
  if (iterations > kMostPostponed)
    return false;
  bool hasArray = false;
  bool hasBarrier = false;
  loop.walk([&](Operation *op) {
    hasArray |= indexesLocalArray(op) && (iterations || hasOpenSize(op));
    hasBarrier |= isa<BarrierOp>(op);
  });
  auto isTest = [](Operation &op) {
    return isa<arith::CmpIOp, arith::ConstantOp, scf::ConditionOp>(op);
  };
  return hasArray && !hasBarrier &&
         llvm::all_of(*loop.getBeforeBody(), isTest) &&
         llvm::all_of(loop.getOperandTypes(), isStorable) &&
         llvm::all_of(exits, [](Operation *exit) {
           return llvm::all_of(
               exit->getOperands().drop_front(isa<BreakOp>(exit)).getTypes(),
               isStorable);
         });
}

/// Leaves values that no longer dominate their uses.
static void postponeExits(scf::WhileOp loop, const Counter &counter,
                          ArrayRef<Operation *> exits) {
  Emitter before(loop);
  Value goal = before.variable(before.getI32Type());
  before.store(before.i32(0), goal);
  auto isRunning = [&](Emitter &emit) {
    return emit.equal(emit.load(goal), emit.i32(0));
  };

  // The driver folds this to the test that the loop had.
  scf::ConditionOp test = loop.getConditionOp();
  Emitter head(test);
  Value isShort = head.atMost(counter.test.right, head.i32(kHighestIdleBound));
  test.getConditionMutable().set(
      head.bitAnd(test.getCondition(), head.bitOr(isShort, isRunning(head))));

  // The counter's step stays outside the part that an idle iteration skips.
  Block &body = *loop.getAfterBody();
  Operation *step = counter.recurrence.next.getDefiningOp();
  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  Emitter tail(&body.back());
  BlockOp skipped;
  tail.ifThen(isRunning(tail), [&] { skipped = BlockOp::create(tail); });
  for (Operation *op : ops)
    if (op != step && !isa<arith::ConstantOp>(op))
      op->moveBefore(&skipped.getBody()->back());

  // Exits to one place share a goal, and variables for their values.
  llvm::MapVector<std::pair<OperationName, Value>, SmallVector<Operation *>>
      alike;
  for (Operation *exit : exits)
    alike[{exit->getName(), isa<BreakOp>(exit) ? exit->getOperand(0) : Value()}]
        .push_back(exit);
  Emitter after(loop.getLoc(), loop->getNextNode());
  int64_t number = 0;
  for (ArrayRef<Operation *> group : llvm::make_second_range(alike)) {
    Operation *late = group.front()->clone();
    Emitter::Values variables;
    after.ifThen(after.equal(after.load(goal), before.i32(++number)), [&] {
      for (OpOperand &value :
           late->getOpOperands().drop_front(isa<BreakOp>(late))) {
        variables.push_back(before.variable(value.get().getType()));
        value.set(after.load(variables.back()));
      }
      after.insert(late);
    });
    for (Operation *exit : group) {
      Emitter emit(exit);
      for (auto [value, variable] : llvm::zip_equal(
               exit->getOperands().take_back(variables.size()), variables))
        emit.store(value, variable);
      emit.store(emit.i32(number), goal);
      BreakOp::create(emit, skipped.getLabel(), ValueRange());
      exit->erase();
    }
  }
}

/// Returns the levels that unrolling may still add inside `op`.
static uint64_t limit(Operation *op, bool hasChecks, bool &hasPostponed) {
  uint64_t inside = 0;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Operation &inner : llvm::make_early_inc_range(block))
        inside = std::max(inside, limit(&inner, hasChecks, hasPostponed));
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop || !llvm::is_contained(getLoopHints(loop), "Unroll"))
    return inside;
  SmallVector<Operation *> exits = findExits(loop);
  if (exits.empty())
    return inside;
  uint64_t iterations =
      countIterations(loop).value_or(hasChecks ? kMostUnrolled + 1 : 0);
  if (iterations <= kMostUnrolled && inside + iterations <= kMostLevels)
    return inside + iterations;
  std::optional<Counter> counter = matchCounter(loop);
  if (counter && countsUp(*counter) && canPostpone(loop, exits)) {
    postponeExits(loop, *counter, exits);
    hasPostponed = true;
  } else {
    getDialect(op).getControlAttrHelper().removeAttr(op);
  }
  return inside;
}

void mlir::shader::limitUnrolling(FunctionOpInterface function,
                                  bool hasChecks) {
  bool hasPostponed = false;
  limit(function, hasChecks, hasPostponed);
  if (!hasPostponed)
    return;
  repairDominance(function);
  promoteVariables(function);
}
