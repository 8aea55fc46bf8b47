// Marks from the effects backwards and sweeps, so that values which feed only
// each other around a loop die too.

#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
class Liveness {
public:
  explicit Liveness(FunctionOpInterface function) {
    liveOps.insert(function);
    markOp(&function.front().back());
    function.walk([&](Operation *op) {
      if (isa_and_present<arith::ArithDialect>(op->getDialect()))
        return;
      if (op->getNumRegions() == 0 && op->getNextNode() &&
          !wouldOpBeTriviallyDead(op))
        markOp(op);
      // The loop may be waiting for what another invocation stores.
      if (auto load = dyn_cast<LoadOp>(op);
          load && isShared(load.getPointer().getType()))
        if (auto loop = op->getParentOfType<scf::WhileOp>())
          markOp(loop);
    });
    while (!pending.empty())
      propagate(pending.pop_back_val());
  }

  bool isLive(Operation *op) const { return liveOps.contains(op); }
  bool isLive(Value value) const { return liveValues.contains(value); }

private:
  void markValue(Value value) {
    if (liveValues.insert(value).second)
      pending.push_back(value);
  }

  /// Marks `op`, the ops around it, and the operands that decide what they do.
  void markOp(Operation *op) {
    for (; liveOps.insert(op).second; op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::WhileOp>(op))
        markValue(loop.getConditionOp().getCondition());
      else if (!isa<BreakOp>(op))
        for (Value operand : op->getOperands())
          markValue(operand);
    }
  }

  void markFlow(const Flow &flow) {
    liveValues.insert_range(flow.targets);
    for (OpOperand *source : flow.sources)
      markValue(source->get());
  }

  void propagate(Value value) {
    if (auto result = dyn_cast<OpResult>(value)) {
      Operation *op = result.getOwner();
      markOp(op);
      if (op->getNumRegions() != 0)
        markFlow(getResultFlow(op, result.getResultNumber()));
      return;
    }
    auto argument = cast<BlockArgument>(value);
    auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
    if (!loop)
      return;
    markFlow(argument.getOwner() == loop.getBeforeBody()
                 ? getCarriedFlow(loop, argument.getArgNumber())
                 : getResultFlow(loop, argument.getArgNumber()));
  }

  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveValues;
  SmallVector<Value> pending;
};
} // namespace

void mlir::shader::eraseDeadValues(FunctionOpInterface function) {
  struct DeadFlows {
    Operation *op;
    BitVector results, carried;
  };
  SmallVector<Operation *> deadOps;
  SmallVector<DeadFlows> deadFlows;
  Liveness liveness(function);
  auto findDead = [&](ValueRange values) {
    BitVector dead;
    for (Value value : values)
      dead.push_back(!liveness.isLive(value));
    return dead;
  };
  function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!liveness.isLive(op) && op->getNextNode()) {
      deadOps.push_back(op);
      return WalkResult::skip();
    }
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      deadFlows.push_back({op, findDead(op->getResults()),
                           findDead(loop.getBeforeArguments())});
    else if (op->getNumRegions() != 0)
      deadFlows.push_back({op, findDead(op->getResults()), {}});
    return WalkResult::advance();
  });

  // What is left of dead uses are the operands of dead flows.
  for (Operation *op : deadOps)
    op->dropAllReferences();
  for (DeadFlows &flows : deadFlows) {
    for (unsigned index : flows.results.set_bits())
      for (OpOperand *source : getResultFlow(flows.op, index).sources)
        source->drop();
    for (unsigned index : flows.carried.set_bits())
      for (OpOperand *source :
           getCarriedFlow(cast<scf::WhileOp>(flows.op), index).sources)
        source->drop();
  }
  for (Operation *op : deadOps)
    op->erase();
  for (DeadFlows &flows : deadFlows) {
    auto branch =
        dyn_cast<scf::IfOp>(eraseFlows(flows.op, flows.results, flows.carried));
    if (branch && branch.getNumResults() == 0 && branch.elseBlock() &&
        llvm::hasSingleElement(*branch.elseBlock()))
      branch.elseBlock()->erase();
  }
}
