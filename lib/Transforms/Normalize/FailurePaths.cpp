// Keeps an invocation that is bound to abort from passing barriers first.
//
// Structured code reaches a block that several branches share by skipping what
// lies between, barriers included. An invocation on its way to a shared cleanup
// block has not failed yet, so nothing would hold it at those barriers. Each
// such branch therefore gets its own copy of the way to the abort.

#include "FailurePaths.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace mlir;
using namespace mlir::shader;

using BlockSet = llvm::df_iterator_default_set<Block *>;

/// Ends each block at its first abort. What followed becomes unreachable.
static void cutAtAborts(Region &region) {
  for (Block &block : region) {
    auto aborts = block.getOps<AbortOp>();
    if (aborts.empty())
      continue;
    Operation *abort = *aborts.begin();
    if (isa<ub::UnreachableOp>(abort->getNextNode()))
      continue;
    block.splitBlock(abort->getNextNode());
    auto builder = OpBuilder::atBlockEnd(&block);
    ub::UnreachableOp::create(builder, abort->getLoc());
  }
}

/// The blocks from which one that `matches` can be reached.
static BlockSet findLeadingTo(Region &region,
                              function_ref<bool(Block &)> matches) {
  BlockSet found;
  for (Block &block : region)
    if (matches(block))
      for (Block *before : llvm::inverse_depth_first_ext(&block, found))
        (void)before;
  return found;
}

/// Fills the empty `region` with a copy of all that `start` reaches.
static void copyReachable(Block *start, ValueRange arguments, Region &region) {
  OpBuilder builder(region.getContext());
  Block *entry = builder.createBlock(&region);
  // In this order a block comes after those that dominate it.
  SmallVector<Block *> blocks = llvm::to_vector(llvm::depth_first(start));
  IRMapping mapping;
  for (Block *block : blocks) {
    Block *copy = builder.createBlock(&region, region.end());
    mapping.map(block, copy);
    for (BlockArgument old : block->getArguments())
      mapping.map(old, copy->addArgument(old.getType(), old.getLoc()));
  }
  for (Block *block : blocks) {
    builder.setInsertionPointToEnd(mapping.lookup(block));
    for (Operation &op : *block)
      builder.clone(op, mapping);
  }
  builder.setInsertionPointToEnd(entry);
  cf::BranchOp::create(builder, region.getLoc(), mapping.lookup(start),
                       arguments);
}

/// Puts the way that starts at successor `failing` into a region. Nothing runs
/// after that region, but a branch from there to successor `onward` makes the
/// whole a plain `if`, whatever loops are around it.
static void copyFailurePath(BranchOpInterface branch, unsigned failing,
                            unsigned onward) {
  OpBuilder builder(branch);
  Block *source = branch->getBlock();
  Block *side = builder.createBlock(source->getParent(),
                                    std::next(source->getIterator()));
  auto scope =
      scf::ExecuteRegionOp::create(builder, branch.getLoc(), TypeRange());
  SuccessorOperands operands = branch.getSuccessorOperands(failing);
  copyReachable(branch->getSuccessor(failing), operands.getForwardedOperands(),
                scope.getRegion());
  cf::BranchOp::create(
      builder, branch.getLoc(), branch->getSuccessor(onward),
      branch.getSuccessorOperands(onward).getForwardedOperands());
  operands.erase(0, operands.size());
  branch->setSuccessor(side, failing);
}

void mlir::shader::copyFailurePaths(
    Region &region, function_ref<bool(Operation *)> synchronizes) {
  cutAtAborts(region);
  BlockSet beforeBarrier = findLeadingTo(region, [&](Block &block) {
    auto find = [&](Operation *op) {
      return synchronizes(op) ? WalkResult::interrupt() : WalkResult::advance();
    };
    return block.walk(find).wasInterrupted();
  });
  BlockSet beforeReturn = findLeadingTo(region, [](Block &block) {
    return block.hasNoSuccessors() && !isa<ub::UnreachableOp>(block.back());
  });

  for (Block *block : llvm::to_vector(llvm::depth_first(&region.front()))) {
    auto branch = dyn_cast<BranchOpInterface>(block->back());
    SmallVector<Block *> successors(block->getSuccessors());
    auto *onward = llvm::find_if(
        successors, [&](Block *next) { return beforeBarrier.contains(next); });
    if (!branch || onward == successors.end())
      continue;
    for (auto [index, next] : llvm::enumerate(successors))
      if (!beforeBarrier.contains(next) && !beforeReturn.contains(next))
        copyFailurePath(branch, index, onward - successors.begin());
  }
}
