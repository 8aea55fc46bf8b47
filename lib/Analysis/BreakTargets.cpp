#include "ShaderDialect/Analysis/BreakTargets.h"

using namespace mlir;
using namespace mlir::shader;

Operation *mlir::shader::getWrappedConstruct(BlockOp block) {
  Operation &first = block.getBody()->front();
  bool isAlone = first.getNextNode() == &block.getBody()->back();
  return isAlone && isa<scf::WhileOp, scf::IndexSwitchOp>(first) ? &first
                                                                 : nullptr;
}

scf::WhileOp mlir::shader::getContinuedLoop(BlockOp block) {
  auto loop = dyn_cast<scf::WhileOp>(block->getParentOp());
  if (!loop || getWrappedConstruct(block))
    return {};
  if (block->getBlock() == loop.getBeforeBody() &&
      !llvm::hasSingleElement(*loop.getAfterBody()))
    return {};
  for (Operation *op = block->getNextNode(); op; op = op->getNextNode()) {
    WalkResult result = op->walk<WalkOrder::PreOrder>([](Operation *inner) {
      bool fits =
          inner->getNumRegions() == 0 ? !isJump(inner) : isa<scf::IfOp>(inner);
      return fits ? WalkResult::advance() : WalkResult::interrupt();
    });
    if (result.wasInterrupted())
      return {};
  }
  return loop;
}

bool mlir::shader::neverFallsThrough(Block &block) {
  Operation *last = block.back().getPrevNode();
  if (!last)
    return false;
  if (auto inner = dyn_cast<BlockOp>(last))
    return inner.getLabel().use_empty() && neverFallsThrough(*inner.getBody());
  if (!isa<scf::IfOp, scf::IndexSwitchOp>(last))
    return isJump(last);
  return llvm::all_of(last->getRegions(), [](Region &region) {
    return !region.empty() && neverFallsThrough(region.front());
  });
}
