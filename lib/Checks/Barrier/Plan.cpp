#include "Plan.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Regions.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::barrier;

bool barrier::isWorkgroupBarrier(Operation *op) {
  return isCollective(op) && getSemantics(op).fences;
}

SmallVector<Operation *> barrier::findJumpsOutOf(Operation *op) {
  SmallVector<Operation *> jumps;
  op->walk([&](Operation *inner) {
    auto jump = dyn_cast<BreakOp>(inner);
    if (jump ? !op->isAncestor(jump.getTarget()) : endsFunction(inner))
      jumps.push_back(inner);
  });
  return jumps;
}

SmallVector<Block *>
barrier::orderArms(Operation *branch,
                   function_ref<bool(Operation *)> isHolder) {
  SmallVector<Block *> arms, waiting;
  for (Region &region : branch->getRegions()) {
    if (region.empty())
      continue;
    bool waits = llvm::any_of(region.front().without_terminator(),
                              [&](Operation &op) { return isHolder(&op); });
    (waits ? waiting : arms).push_back(&region.front());
  }
  arms.append(waiting);
  return arms;
}

bool FunctionPlan::mayBeApartAt(Operation *op) const {
  Operation *outer = op;
  while (!steps.contains(&outer->getBlock()->back()))
    outer = outer->getParentOp();
  Operation *next = outer;
  while (!steps.contains(next))
    next = next->getNextNode();
  const Step &step = steps.at(next);
  if (op == next || op != outer || step.isGuarded)
    return step.mayBeAway;
  while (step.mayPart && (op = op->getPrevNode()) && !steps.contains(op))
    if (!findJumpsOutOf(op).empty())
      return true;
  return false;
}

/// The depth of the outermost target that somebody may be waiting for.
using Depth = int;
constexpr Depth kInCaller = -1, kNobody = std::numeric_limits<Depth>::max();

namespace {
/// Walks one function until nothing changes. What it learns only ever grows.
class Planner {
public:
  Planner(FunctionOpInterface function, const DenseSet<Operation *> &holders,
          const SymbolTable &symbols, const Uniformity &uniformity)
      : function(function), holders(holders), symbols(symbols),
        uniformity(uniformity) {}

  FunctionPlan run(bool isEnteredApart) {
    plan.isEnteredApart = isEnteredApart;
    if (isEnteredApart)
      lose(function.getArguments());
    do {
      changed = false;
      plan.harmless.clear();
      targets.assign({kNobody});
      visit(function.front(), isEnteredApart ? kInCaller : kNobody);
    } while (changed);
    return std::move(plan);
  }

private:
  void lose(ValueRange values) {
    for (Value value : values)
      changed |= lost.insert(value).second;
  }

  bool isLost(ValueRange values) const {
    return llvm::any_of(values,
                        [&](Value value) { return lost.contains(value); });
  }

  void follow(const Flow &flow) {
    if (llvm::any_of(flow.sources, [&](OpOperand *source) {
          return lost.contains(source->get());
        }))
      lose(flow.targets);
  }

  void followResults(Operation *op) {
    for (unsigned index : llvm::seq(op->getNumResults()))
      follow(getResultFlow(op, index));
  }

  Depth visit(Block &block, Depth away) {
    SmallVector<Operation *> segment;
    for (Operation &op : block) {
      if (&op != &block.back() && !holders.contains(&op)) {
        segment.push_back(&op);
        continue;
      }
      away = visitSegment(segment, plan.steps[&op], away);
      segment.clear();
      if (&op != &block.back())
        away = visitHolder(&op, away);
    }
    return away;
  }

  Depth visitSegment(ArrayRef<Operation *> ops, Step &step, Depth away) {
    step.isGuarded = away != kNobody;
    Depth outermost = kNobody;
    size_t firstJump = ops.size();
    for (auto [index, op] : llvm::enumerate(ops)) {
      for (Operation *jump : findJumpsOutOf(op)) {
        auto toBlock = dyn_cast<BreakOp>(jump);
        outermost =
            std::min(outermost, toBlock ? depths.at(toBlock.getTarget()) : 0);
        firstJump = std::min(firstJump, index);
        step.mayPart |= uniformity.findDivergentControl(jump, op) != nullptr;
      }
    }
    if (step.isGuarded || step.mayPart) {
      step.defersJumps |= outermost != kNobody;
      away = std::min(away, outermost);
      for (Operation *op : ops.drop_front(step.isGuarded ? 0 : firstJump)) {
        if (isHarmlessAnywhere(op, symbols) && !isLost(op->getOperands()))
          plan.harmless.insert(op);
        else
          lose(op->getResults());
      }
    }
    step.mayBeAway = away != kNobody;
    return away;
  }

  /// Where the workgroup counts itself, and goes on to the end of the innermost
  /// target if nobody is there.
  void count(Depth away) { targets.back() = std::min(targets.back(), away); }

  Depth open() {
    targets.push_back(kNobody);
    return static_cast<Depth>(targets.size()) - 1;
  }

  Depth close(Operation *op, Depth away) {
    away = std::min(away, targets.pop_back_val());
    Step &step = plan.steps[op];
    step.rejoins |= away != kNobody;
    step.reunites = away >= static_cast<Depth>(targets.size());
    if (step.rejoins)
      lose(op->getResults());
    return step.reunites ? kNobody : away;
  }

  /// Whether the branch or loop `op` cannot simply be followed by all.
  bool mustSplit(Operation *op, Value choice, Depth away) {
    Step &step = plan.steps[op];
    step.isDoubtful = !uniformity.isUniform(choice);
    bool splits = step.isDoubtful || (away != kNobody && isLost(choice));
    changed |= splits && !step.isSplit;
    step.isSplit |= splits;
    return step.isSplit;
  }

  Depth visitHolder(Operation *op, Depth away) {
    if (op->getNumRegions() == 0) {
      count(away);
      if (away != kNobody)
        lose(op->getResults());
      return isa<func::CallOp>(op) ? away : kNobody;
    }
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      return visitLoop(loop, away);
    followResults(op);
    if (auto block = dyn_cast<BlockOp>(op)) {
      depths[op] = open();
      return close(op, visit(*block.getBody(), away));
    }
    if (mustSplit(op, op->getOperand(0), away)) {
      for (Block *arm : orderArms(
               op, [&](Operation *inner) { return holders.contains(inner); })) {
        Depth own = open();
        away = close(op, visit(*arm, std::min(away, own)));
      }
      lose(op->getResults());
      return away;
    }
    Depth after = kNobody;
    for (Region &region : op->getRegions())
      after =
          std::min(after, region.empty() ? away : visit(region.front(), away));
    return after;
  }

  Depth visitLoop(scf::WhileOp loop, Depth away) {
    bool wasSplit = plan.steps[loop].isSplit;
    Depth own = wasSplit ? open() : kNobody;
    Depth head = std::min(away, heads.lookup_or(loop, kNobody));
    plan.steps[loop].countsFirst = head != kNobody;
    count(head);
    // The test becomes one more jump of the last segment.
    if (plan.steps[loop].isDoubtful)
      plan.steps[loop.getConditionOp()].mayPart = true;
    Depth atTest = visit(*loop.getBeforeBody(), head);
    mustSplit(loop, loop.getConditionOp().getCondition(), atTest);
    Depth atEnd = visit(*loop.getAfterBody(), std::min(atTest, own));
    if (atEnd < head) {
      heads[loop] = atEnd;
      changed = true;
    }
    if (!wasSplit) {
      followResults(loop);
      for (unsigned index : llvm::seq(loop->getNumOperands()))
        follow(getCarriedFlow(loop, index));
      return atTest;
    }
    lose(loop.getBeforeArguments());
    lose(loop.getAfterArguments());
    return close(loop, own);
  }

  FunctionOpInterface function;
  const DenseSet<Operation *> &holders;
  const SymbolTable &symbols;
  const Uniformity &uniformity;
  FunctionPlan plan;
  bool changed = false;
  /// For the function and each target around the current op, who may be away
  /// when a count leads to its end.
  SmallVector<Depth> targets;
  DenseMap<Operation *, Depth> depths, heads;
  /// The values that those who are away may not have.
  DenseSet<Value> lost;
};
} // namespace

llvm::MapVector<Operation *, FunctionPlan>
barrier::makePlans(ArrayRef<FunctionOpInterface> functions,
                   const CallGraph &graph, const SymbolTable &symbols,
                   const Uniformity &uniformity) {
  DenseSet<Operation *> waiting = graph.findUsers(isWorkgroupBarrier);
  DenseSet<Operation *> enteredApart;
  llvm::MapVector<Operation *, FunctionPlan> plans;
  for (FunctionOpInterface function : functions) {
    DenseSet<Operation *> holders;
    SmallVector<Operation *> leaves;
    function.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      if (call ? !waiting.contains(graph.getCallee(call))
               : !isWorkgroupBarrier(op))
        return;
      leaves.push_back(op);
      while (op != function && holders.insert(op).second)
        op = op->getParentOp();
    });
    FunctionPlan plan = Planner(function, holders, symbols, uniformity)
                            .run(enteredApart.contains(function));
    llvm::erase_if(leaves,
                   [&](Operation *op) { return !plan.steps.at(op).mayBeAway; });
    for (auto call :
         llvm::make_filter_range(leaves, llvm::IsaPred<func::CallOp>))
      enteredApart.insert(graph.getCallee(cast<func::CallOp>(call)));
    if (!leaves.empty())
      plans[function] = std::move(plan);
  }
  return plans;
}
