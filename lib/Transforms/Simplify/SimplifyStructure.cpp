#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

/// Each break that becomes an else nests the rest of its block one deeper.
constexpr unsigned kMostBreaksToNest = 16;
constexpr unsigned kDeepestNesting = 256;

static bool isLast(Operation *op) {
  return op->getNextNode() == &op->getBlock()->back();
}

static bool isEmpty(Region &region) {
  return region.empty() || llvm::hasSingleElement(region.front());
}

static bool alwaysJumps(Region &region) {
  return !region.empty() && neverFallsThrough(region.front());
}

/// Moves the ops from `first` to the terminator of their block before `place`.
static void moveRest(Operation *first, Operation *place) {
  Block *source = first->getBlock();
  place->getBlock()->getOperations().splice(
      place->getIterator(), source->getOperations(), first->getIterator(),
      source->back().getIterator());
}

void mlir::shader::eraseOpsAfter(Operation *op) {
  Operation *terminator = &op->getBlock()->back();
  if (op->getNextNode() == terminator)
    return;
  DenseSet<Operation *> dead;
  for (Operation *next = op->getNextNode(); next != terminator;
       next = next->getNextNode())
    dead.insert(next);
  auto builder = OpBuilder::atBlockBegin(op->getBlock());
  for (OpOperand &operand : terminator->getOpOperands())
    if (dead.contains(operand.get().getDefiningOp()))
      operand.set(
          ub::PoisonOp::create(builder, op->getLoc(), operand.get().getType()));
  while (terminator->getPrevNode() != op)
    terminator->getPrevNode()->erase();
}

/// `if (c) { jump } else { b }` becomes `if (c) { jump }; b`.
static void flattenAfterJump(scf::IfOp op) {
  if (op.getNumResults() != 0 || !op.elseBlock())
    return;
  Block *other = op.elseBlock();
  if (!neverFallsThrough(*op.thenBlock())) {
    if (!neverFallsThrough(*other))
      return;
    other = op.thenBlock();
  } else if (isEmpty(op.getElseRegion())) {
    return;
  }
  moveRest(&other->front(), op->getNextNode());
}

/// Whether the way from `jump` to the end of its block can be made to hold
/// nothing, by moving what follows an `if` that jumps into its other arm.
static bool canFallInstead(BreakOp jump) {
  if (!isLast(jump))
    return false;
  for (Operation *op = jump; op->getParentOp() != jump.getTarget();
       op = op->getParentOp()) {
    Operation *parent = op->getParentOp();
    if (isa<scf::WhileOp>(parent) || parent->getNumResults() != 0)
      return false;
    bool canMoveRest = isa<scf::IfOp>(parent) &&
                       parent->getBlock()->back().getNumOperands() == 0 &&
                       neverFallsThrough(*op->getBlock()) &&
                       !llvm::all_of(parent->getRegions(), alwaysJumps);
    if (!isLast(parent) && !canMoveRest)
      return false;
  }
  return true;
}

static void fallInstead(BreakOp jump) {
  for (Operation *op = jump; op->getParentOp() != jump.getTarget();
       op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (!branch || isLast(branch))
      continue;
    Block &other = op->getBlock() == branch.thenBlock() ? ensureElse(branch)
                                                        : *branch.thenBlock();
    moveRest(branch->getNextNode(), &other.back());
  }
}

/// Erases the jumps that go where control would go anyway from `block`.
static void eraseTailJumps(Block &block,
                           function_ref<bool(Operation *)> isIdle) {
  Operation *last = block.back().getPrevNode();
  if (last && isIdle(last)) {
    last->erase();
    last = block.back().getPrevNode();
  }
  if (!last || last->getNumResults() != 0 || isa<scf::WhileOp>(last))
    return;
  for (Region &region : last->getRegions())
    if (!region.empty())
      eraseTailJumps(region.front(), isIdle);
}

static void replaceBreaksByElse(BlockOp block, unsigned depth) {
  auto breaks =
      llvm::map_to_vector(block.getLabel().getUsers(), llvm::CastTo<BreakOp>);
  if (breaks.size() <= kMostBreaksToNest && depth < kDeepestNesting &&
      llvm::all_of(breaks, canFallInstead)) {
    llvm::for_each(breaks, fallInstead);
    for (BreakOp jump : breaks)
      jump.erase();
    return;
  }
  eraseTailJumps(*block.getBody(), [&](Operation *op) {
    auto jump = dyn_cast<BreakOp>(op);
    return jump && jump.getLabel() == block.getLabel();
  });
}

static void simplifyBlock(BlockOp block, unsigned depth) {
  Block &body = *block.getBody();
  if (block.getNumResults() == 0) {
    replaceBreaksByElse(block, depth);
    auto inner = dyn_cast_if_present<BlockOp>(body.back().getPrevNode());
    if (inner && inner.getNumResults() == 0) {
      inner.getLabel().replaceAllUsesWith(block.getLabel());
      replaceWithBlock(inner, *inner.getBody());
    }
  }
  if (block.getLabel().use_empty())
    return replaceWithBlock(block, body);

  DenseSet<Operation *> breaking;
  for (Operation *user : block.getLabel().getUsers())
    breaking.insert(body.findAncestorOpInBlock(*user));
  while (!breaking.contains(&body.front()))
    body.front().moveBefore(block);
}

/// Makes the first `if (c) break` of an endless scf.while its condition.
static void findExitTest(scf::WhileOp loop) {
  auto wrapper = dyn_cast<BlockOp>(loop->getParentOp());
  scf::ConditionOp condition = loop.getConditionOp();
  if (!wrapper || !isLast(loop) || wrapper.getNumResults() != 0 ||
      loop.getNumResults() != 0 || loop->getNumOperands() != 0 ||
      !isEmpty(loop.getAfter()) ||
      !matchPattern(condition.getCondition(), m_One()))
    return;
  auto onlyBreaks = [&](Region &region) {
    auto jump =
        region.empty() ? BreakOp() : dyn_cast<BreakOp>(region.front().front());
    return jump && jump.getTarget() == wrapper;
  };
  bool followsBlock = false;
  for (Operation &op : *loop.getBeforeBody()) {
    followsBlock |= isa<BlockOp>(op);
    auto test = dyn_cast<scf::IfOp>(op);
    // A block that ends the before region can still serve as `continue`.
    if (!test || test.getNumResults() != 0 || (followsBlock && !isLast(test)))
      continue;
    Value goesOn = test.getCondition();
    if (onlyBreaks(test.getThenRegion()) && isEmpty(test.getElseRegion())) {
      OpBuilder builder(test);
      goesOn = arith::XOrIOp::create(
          builder, test.getLoc(), goesOn,
          arith::ConstantIntOp::create(builder, test.getLoc(), 1, 1));
    } else if (!onlyBreaks(test.getElseRegion()) ||
               !isEmpty(test.getThenRegion())) {
      continue;
    }
    moveRest(test->getNextNode(), loop.getYieldOp());
    condition.getConditionMutable().set(goesOn);
    test.erase();
    return;
  }
}

/// Erases what cannot run, and lifts what follows a jump out of its `else`.
static void flatten(Block &block) {
  for (Operation *op = &block.front(); op != &block.back();
       op = op->getNextNode()) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      flattenAfterJump(branch);
    for (Region &region : op->getRegions())
      if (!region.empty())
        flatten(region.front());
    if (isJump(op) || (isa<scf::IfOp, scf::IndexSwitchOp>(op) &&
                       llvm::all_of(op->getRegions(), alwaysJumps)))
      eraseOpsAfter(op);
  }
}

static void simplifyInside(Block &block, unsigned depth) {
  SmallVector<Operation *> regionOps;
  for (Operation &op : block)
    if (op.getNumRegions() != 0)
      regionOps.push_back(&op);
  for (Operation *op : regionOps) {
    for (Region &region : op->getRegions())
      if (!region.empty())
        simplifyInside(region.front(), depth + 1);
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      findExitTest(loop);
    else if (auto inner = dyn_cast<BlockOp>(op))
      simplifyBlock(inner, depth);
  }
}

void mlir::shader::simplifyStructure(FunctionOpInterface function) {
  Block &body = function.front();
  flatten(body);
  simplifyInside(body, 0);
  if (auto leave = dyn_cast_if_present<LeaveOp>(body.back().getPrevNode())) {
    body.back().setOperands(leave.getValues());
    leave.erase();
  }
  if (function.getNumResults() == 0)
    eraseTailJumps(body, llvm::IsaPred<LeaveOp>);
  repairDominance(function);
}
