#include "ShaderDialect/Transforms/Regions.h"

using namespace mlir;
using namespace mlir::shader;

/// The ops that give `op` its results. Those are their last operands.
static SmallVector<Operation *> getExits(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp()};
  SmallVector<Operation *> exits;
  for (Region &region : op->getRegions())
    if (!region.empty())
      exits.push_back(&region.front().back());
  if (auto block = dyn_cast<BlockOp>(op))
    llvm::append_range(exits, block.getLabel().getUsers());
  return exits;
}

Flow mlir::shader::getResultFlow(Operation *op, unsigned index) {
  Flow flow;
  for (Operation *exit : getExits(op))
    flow.sources.push_back(
        &exit->getOpOperands().take_back(op->getNumResults())[index]);
  flow.targets.push_back(op->getResult(index));
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    flow.targets.push_back(loop.getAfterArguments()[index]);
  return flow;
}

Flow mlir::shader::getCarriedFlow(scf::WhileOp loop, unsigned index) {
  return {{&loop->getOpOperand(index), &loop.getYieldOp()->getOpOperand(index)},
          {loop.getBeforeArguments()[index]}};
}

static Operation *withResultTypes(Operation *op, TypeRange types) {
  Operation *fresh =
      Operation::create(op->getLoc(), op->getName(), types, op->getOperands(),
                        op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                        {}, op->getNumRegions());
  for (auto [from, to] : llvm::zip(op->getRegions(), fresh->getRegions()))
    to.takeBody(from);
  OpBuilder(op).insert(fresh);
  return fresh;
}

Operation *mlir::shader::eraseFlows(Operation *op, const BitVector &results,
                                    const BitVector &carried) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (carried.any()) {
    op->eraseOperands(carried);
    loop.getYieldOp()->eraseOperands(carried);
  }
  if (results.any()) {
    for (Operation *exit : getExits(op)) {
      BitVector operands(exit->getNumOperands());
      for (unsigned index : results.set_bits())
        operands.set(operands.size() - results.size() + index);
      exit->eraseOperands(operands);
    }
  }
  if (carried.any())
    loop.getBeforeBody()->eraseArguments(carried);
  if (results.none())
    return op;
  if (loop)
    loop.getAfterBody()->eraseArguments(results);

  SmallVector<Value> kept;
  for (OpResult result : op->getResults())
    if (!results[result.getResultNumber()])
      kept.push_back(result);
  Operation *fresh = withResultTypes(op, ValueRange(kept).getTypes());
  for (auto [from, to] : llvm::zip(kept, fresh->getResults()))
    from.replaceAllUsesWith(to);
  op->erase();
  return fresh;
}

Operation *mlir::shader::appendResults(Operation *op, TypeRange types) {
  if (types.empty())
    return op;
  SmallVector<Type> all(op->getResultTypes());
  llvm::append_range(all, types);
  Operation *fresh = withResultTypes(op, all);
  op->replaceAllUsesWith(fresh->getResults().drop_back(types.size()));
  op->erase();
  return fresh;
}

Block &mlir::shader::ensureElse(scf::IfOp op) {
  if (!op.elseBlock()) {
    auto builder = OpBuilder::atBlockEnd(&op.getElseRegion().emplaceBlock());
    scf::YieldOp::create(builder, op.getLoc());
  }
  return *op.elseBlock();
}

void mlir::shader::replaceWithBlock(Operation *op, Block &block) {
  Operation &terminator = block.back();
  op->replaceAllUsesWith(
      terminator.getOperands().take_back(op->getNumResults()));
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         block.getOperations(), block.begin(),
                                         terminator.getIterator());
  op->erase();
}

void Numbering::number(Operation *op) {
  unsigned first = next++;
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      unsigned blockFirst = next;
      for (Operation &inner : block)
        number(&inner);
      blockSpans[&block] = {blockFirst, next - 1};
    }
  }
  spans[op] = {first, next - 1};
}

Operation *Numbering::findFirstUserInScope(Value value) const {
  Operation *first = *value.user_begin();
  unsigned last = 0;
  for (Operation *user : value.getUsers()) {
    if (begin(user) < begin(first))
      first = user;
    last = std::max(last, begin(user));
  }
  while (!contains(first->getBlock(), last))
    first = first->getParentOp();
  return first;
}
