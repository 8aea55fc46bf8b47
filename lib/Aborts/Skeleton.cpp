#include "Skeleton.h"
#include "QuietLoops.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::shader;

static bool isTransfer(Operation *op) { return isa<BreakOp, LeaveOp>(op); }

/// The block or function at whose end `jump` arrives.
static Operation *getTarget(Operation *jump) {
  if (auto op = dyn_cast<BreakOp>(jump))
    return op.getTarget();
  return jump->getParentOfType<FunctionOpInterface>();
}

static bool contains(Operation *op, function_ref<bool(Operation *)> matches) {
  return op
      ->walk([&](Operation *inner) {
        return matches(inner) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

template <typename Body>
static void forEachBlock(Operation *op, Body body) {
  for (Region &region : op->getRegions())
    if (!region.empty())
      body(region.front());
}

Shortages::Shortages(const CallGraph &graph,
                     const DenseMap<Operation *, Room> &rooms) {
  for (Operation *function : graph.getCalleesFirst()) {
    auto entry = dyn_cast<EntryOp>(function);
    if (!entry)
      continue;
    Room room = rooms.lookup(entry);
    if (!entry.hasWorkgroups() || room.kind == Room::Kind::Full)
      passing.insert_range(graph.findReachable(entry));
    if (room.isBorrowed())
      borrowing.insert_range(graph.findReachable(entry));
  }
}

Skeleton::Skeleton(const CallGraph &graph, const SymbolTable &symbols,
                   const DenseSet<Operation *> &collective,
                   const Shortages &shortages)
    : graph(graph), symbols(symbols), shortages(shortages),
      uniformity(graph, symbols) {
  auto functions =
      llvm::filter_to_vector(graph.getCalleesFirst(), [&](Operation *op) {
        return collective.contains(op);
      });
  for (FunctionOpInterface each : functions) {
    each.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      if (isCollective(op) ||
          (call && collective.contains(graph.getCallee(call))))
        while (op != each && holders.insert(op).second)
          op = op->getParentOp();
    });
    function = each;
    targets.assign({{each, false}});
    split(each.front());
    if (alwaysSynchronizes(each.front()))
      synchronizing.insert(each);
  }

  auto visit = [&](FunctionOpInterface each) {
    function = each;
    note(failedAtEnd, each,
         propagate(each.front(), failedAtStart.contains(each)));
  };
  do {
    changed = false;
    llvm::for_each(functions, visit);
    llvm::for_each(llvm::reverse(functions), visit);
  } while (changed);

  for (FunctionOpInterface each : functions) {
    if (failedAtStart.contains(each))
      for (Value argument : each.getArguments()) {
        skipped.insert(argument);
        newlyLost.push_back(argument);
      }
    findLostValues(each.front());
    while (!newlyLost.empty())
      markLost(newlyLost.pop_back_val());
    function = each;
    findFollowable(each.front());
  }
}

//===----------------------------------------------------------------------===//
// Segments
//===----------------------------------------------------------------------===//

/// Whether `op` is `if (uniform) { ...; jump }` with a jump that skips a part
/// of the skeleton. Making such a branch a part of the skeleton saves a vote.
bool Skeleton::isSimpleDecider(Operation *op) const {
  if (!isa<scf::IfOp>(op) || !uniformity.isUniform(op->getOperand(0)))
    return false;
  bool skips = false;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (isTransfer(&inner))
        skips |=
            llvm::is_contained(targets, std::pair(getTarget(&inner), true));
  return skips;
}

void Skeleton::findJumps(Segment &segment) {
  segment.firstAbort =
      llvm::find_if(
          segment.ops,
          [](Operation *op) { return contains(op, llvm::IsaPred<AbortOp>); }) -
      segment.ops.begin();
  for (Operation *op : segment.ops) {
    op->walk([&](Operation *inner) {
      if (!isTransfer(inner) || op->isAncestor(getTarget(inner)))
        return;
      segment.jumps.push_back(inner);
      segment.decides |=
          llvm::is_contained(targets, std::pair(getTarget(inner), true));
    });
  }
}

/// Cuts `block` into segments. The walk goes backwards, so that at each jump it
/// knows whether the jump would skip a part of the skeleton.
void Skeleton::split(Block &block) {
  auto noteSkeleton = [&] {
    for (auto &target : targets)
      target.second = true;
  };
  SmallVector<Segment, 0> found(1);
  found.back().next = &block.back();
  auto close = [&] {
    std::reverse(found.back().ops.begin(), found.back().ops.end());
    findJumps(found.back());
    if (found.back().decides)
      noteSkeleton();
  };
  for (Operation &op : llvm::reverse(block.without_terminator())) {
    if (!holders.contains(&op) && !isTransfer(&op) && !isSimpleDecider(&op)) {
      found.back().ops.push_back(&op);
      continue;
    }
    close();
    found.emplace_back().next = &op;
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      noteSkeleton();
      // A quiet loop lets invocations run past a failure, and any failure that
      // this causes must not be reported. Only the status words can tell which
      // failure came first.
      if ((!shortages.borrowing.contains(function) ||
           shortages.passing.contains(function)) &&
          isQuietLoop(loop, symbols))
        quiet.insert(loop);
    }
    if (isa<BlockOp>(op))
      targets.emplace_back(&op, false);
    // A jump in one arm does not skip the barriers of another arm.
    auto after = targets;
    forEachBlock(&op, [&](Block &inner) {
      targets = after;
      split(inner);
    });
    if (isa<BlockOp>(op))
      targets.pop_back();
    noteSkeleton();
  }
  close();
  std::reverse(found.begin(), found.end());
  segments[&block] = std::move(found);
}

/// Whether every path through `block` reaches a barrier.
bool Skeleton::alwaysSynchronizes(Block &block) const {
  for (Operation &op : block) {
    auto call = dyn_cast<func::CallOp>(op);
    auto inner = dyn_cast<BlockOp>(op);
    if (isa<BarrierOp>(op) ||
        (call && synchronizing.contains(graph.getCallee(call))) ||
        (inner && holders.contains(inner) &&
         alwaysSynchronizes(*inner.getBody())))
      return true;
    // In a loop's body, only the paths to the next iteration matter.
    if (!isa<scf::WhileOp>(block.getParentOp()) && contains(&op, isTransfer))
      return false;
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Where failure may have happened
//===----------------------------------------------------------------------===//

bool Skeleton::isPassed(Operation *op) const {
  if (isWorkgroupReduction(op))
    return true;
  Operation *owner = op->getParentOfType<FunctionOpInterface>();
  // A collective other than a barrier would use operands that the failed
  // invocation has not computed.
  return shortages.passing.contains(owner) &&
         (isa<BarrierOp>(op) || !shortages.borrowing.contains(owner));
}

bool Skeleton::note(DenseSet<Operation *> &set, Operation *op, bool value) {
  if (value)
    changed |= set.insert(op).second;
  return set.contains(op);
}

bool Skeleton::propagate(Block &block, bool failed) {
  for (const Segment &segment : segments.at(&block)) {
    if (failed)
      failedIn.insert(&segment);
    failed |= segment.firstAbort != segment.ops.size();
    for (Operation *jump : segment.jumps)
      note(failedAtEnd, getTarget(jump), failed);
    note(failedAt, segment.next, failed);
    if (segment.next != &block.back())
      failed = propagate(segment.next, failed);
  }
  return failed;
}

bool Skeleton::propagate(Operation *op, bool failed) {
  if (failed)
    walked.insert(function);
  if (isCollective(op))
    return failed && (isPassed(op) || isQuiet(op->getParentOp()));
  if (isTransfer(op)) {
    note(failedAtEnd, getTarget(op), failed);
    return false;
  }
  if (auto call = dyn_cast<func::CallOp>(op)) {
    note(failedAtStart, graph.getCallee(call), failed);
    return failedAtEnd.contains(graph.getCallee(call));
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    bool atTest =
        propagate(*loop.getBeforeBody(), note(failedAtStart, op, failed));
    note(failedAtStart, op, propagate(*loop.getAfterBody(), atTest));
    if (atTest)
      walked.insert(function);
    return atTest;
  }
  bool after = false;
  for (Region &region : op->getRegions())
    after |= region.empty() ? failed : propagate(region.front(), failed);
  return note(failedAtEnd, op, after);
}

//===----------------------------------------------------------------------===//
// What a failed invocation can still compute
//===----------------------------------------------------------------------===//

/// Whether `op` gives its usual result to an invocation that has failed. The
/// live invocations run `op` too, so any descriptor that it uses is bound.
static bool canRepeat(Operation *op, const SymbolTable &symbols) {
  return !isa<ub::PoisonOp>(op) && isHarmlessIfBound(op, symbols);
}

void Skeleton::findLostValues(Block &block) {
  auto skip = [&](ValueRange values, bool isLost) {
    skipped.insert_range(values);
    if (isLost)
      llvm::append_range(newlyLost, values);
  };
  for (const Segment &segment : segments.at(&block)) {
    for (Operation *op : llvm::drop_begin(
             segment.ops, mayHaveFailed(segment) ? 0 : segment.firstAbort))
      skip(op->getResults(), !canRepeat(op, symbols));
    Operation *op = segment.next;
    for (Value operand : op->getOperands())
      if (operand.getDefiningOp<ub::PoisonOp>() && mayHaveFailed(op))
        skip(operand, true);
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      if (failedAtStart.contains(op))
        skip(loop.getBeforeArguments(), false);
      if (mayHaveFailed(loop.getConditionOp())) {
        skip(loop.getAfterArguments(), false);
        skip(loop.getResults(), false);
      }
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      if (failedAtEnd.contains(graph.getCallee(call)))
        skip(op->getResults(), true);
    } else if (failedAtEnd.contains(op)) {
      skip(op->getResults(), true);
    }
    forEachBlock(op, [&](Block &inner) { findLostValues(inner); });
  }
}

void Skeleton::markLost(Value value) {
  if (!skipped.contains(value) || !lost.insert(value).second)
    return;
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    unsigned index = use.getOperandNumber();
    auto loop = dyn_cast<scf::WhileOp>(
        isa<scf::WhileOp>(user) ? user : user->getParentOp());
    if (isa<scf::ConditionOp>(user) && index != 0)
      llvm::append_range(newlyLost, getResultFlow(loop, index - 1).targets);
    else if (loop && isa<scf::WhileOp, scf::YieldOp>(user))
      newlyLost.push_back(loop.getBeforeArguments()[index]);
    else
      llvm::append_range(newlyLost, user->getResults());
  }
}

void Skeleton::hoistSlice(Value value) {
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    Value next = pending.pop_back_val();
    if (!skipped.contains(next) || !sliced.insert(next).second)
      continue;
    Operation *op = next.getDefiningOp();
    if (op && !isa<scf::WhileOp>(op)) {
      hoisted.insert(op);
      llvm::append_range(pending, op->getOperands());
      continue;
    }
    auto argument = dyn_cast<BlockArgument>(next);
    auto loop =
        cast<scf::WhileOp>(op ? op : argument.getOwner()->getParentOp());
    Flow flow = op ? getResultFlow(op, cast<OpResult>(next).getResultNumber())
                : argument.getOwner() == loop.getBeforeBody()
                    ? getCarriedFlow(loop, argument.getArgNumber())
                    : getResultFlow(loop, argument.getArgNumber());
    for (OpOperand *source : flow.sources)
      pending.push_back(source->get());
  }
}

/// Whether `loop` ends even if every invocation has failed. Its condition may
/// then rest on unchecked values and hold forever, so each iteration needs a
/// barrier at which the workgroup leaves. A loop without such a barrier needs a
/// vote.
bool Skeleton::endsIfAllFail(scf::WhileOp loop) const {
  if (shortages.passing.contains(function) &&
      shortages.borrowing.contains(function))
    return isQuiet(loop);
  return alwaysSynchronizes(*loop.getBeforeBody()) ||
         alwaysSynchronizes(*loop.getAfterBody());
}

/// Finds the branches and loops that need no vote. Their condition must be
/// provably uniform: it is not enough that the invocations which passed an
/// assert agree on it.
void Skeleton::findFollowable(Block &block) {
  for (const Segment &segment : segments.at(&block)) {
    Operation *op = segment.next;
    Value choice;
    if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
      choice = op->getOperand(0);
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      if (endsIfAllFail(loop))
        choice = loop.getConditionOp().getCondition();
    if (choice && !lost.contains(choice) && uniformity.isUniform(choice)) {
      followable.insert(op);
      hoistSlice(choice);
    }
    forEachBlock(op, [&](Block &inner) { findFollowable(inner); });
  }
}

bool Skeleton::needsVote(Operation *op) const {
  return isa<scf::IfOp, scf::IndexSwitchOp, scf::ConditionOp>(op) &&
         mayHaveFailed(op) &&
         !followable.contains(isa<scf::ConditionOp>(op) ? op->getParentOp()
                                                        : op);
}

SmallVector<Operation *> Skeleton::findVotes() const {
  SmallVector<Operation *> votes;
  for (ArrayRef<Segment> ofBlock : llvm::make_second_range(segments)) {
    for (const Segment &segment : ofBlock) {
      if (needsVote(segment.next))
        votes.push_back(segment.next);
      ArrayRef<Operation *> ops = getGuardedOps(segment);
      if (!segment.decides || ops.empty())
        continue;
      Operation *last =
          ops.front()->getBlock()->findAncestorOpInBlock(*segment.jumps.back());
      if (!last->isBeforeInBlock(ops.front()))
        votes.push_back(ops.front());
    }
  }
  return votes;
}
