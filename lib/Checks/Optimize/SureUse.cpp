#include "SureUse.h"
#include "CheckOps.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

/// Limits on one question, which keep the time linear in a function with many
/// loops.
constexpr int64_t kMostOps = 4000;
constexpr unsigned kDeepestValue = 32;

/// Whether `op` tests what the host's tables say of a descriptor. The op that
/// it stands for has a guard besides.
static bool isTableCheck(Operation *op) {
  return isa<AssertOp>(op) &&
         llvm::is_contained({"descriptor", "bounds"}, getFindingKind(op));
}

SureUse::Descriptor SureUse::getDescriptor(Operation *op) const {
  GlobalOp global = getUsedDescriptor(op, symbols);
  if (!global || !isa<ArrayType>(global.getType().getPointee()))
    return {global, 0};
  Value pointer = op->getOperand(
      isa<ArrayLengthOp>(op) ? 0 : getSemantics(op).accesses.front().operand);
  int64_t element = ShapedType::kDynamic;
  for (; auto access = pointer.getDefiningOp<AccessOp>();
       pointer = access.getBase())
    if (!access.getStaticIndices().empty())
      element = access.getStaticIndices().front();
  return {global, pointer.getDefiningOp<AddressOfOp>() ? element
                                                       : ShapedType::kDynamic};
}

Truth SureUse::isBoundFor(Operation *op) {
  wanted = getDescriptor(op);
  if (!wanted.first || ShapedType::isDynamic(wanted.second))
    return {!wanted.first};
  auto [answer, isNew] = answers.try_emplace(wanted);
  if (!isNew)
    return answer->second;
  if (wasUsed())
    return answer->second = {true};

  budget = kMostOps;
  Outcome all = follow(place->getIterator(), place->getBlock()->end());
  for (Operation *around = place->getParentOp();
       isa<scf::IfOp, scf::IndexSwitchOp, BlockOp>(around) &&
       !all.uses.is(true) && !all.goesOn.is(false);
       around = around->getParentOp()) {
    Outcome rest =
        follow(std::next(around->getIterator()), around->getBlock()->end());
    all.uses = either(all.uses, both(all.goesOn, rest.uses));
    all.goesOn = both(all.goesOn, rest.goesOn);
  }
  return answer->second = all.uses;
}

bool SureUse::wasUsed() {
  budget = kMostOps;
  for (Operation *around = place; !isa<FunctionOpInterface>(around);
       around = around->getParentOp())
    for (Operation *op = around->getPrevNode(); op && --budget > 0;
         op = op->getPrevNode())
      if (getDescriptor(op) == wanted)
        return true;
  return false;
}

SureUse::Outcome SureUse::follow(Block::iterator first, Block::iterator end) {
  Outcome all;
  for (Operation &op : llvm::make_range(first, end)) {
    Outcome next = follow(&op);
    all.uses = either(all.uses, both(all.goesOn, next.uses));
    all.goesOn = both(all.goesOn, next.goesOn);
    if (all.uses.is(true) || all.goesOn.is(false))
      return {all.uses, {false}};
  }
  return all;
}

SureUse::Outcome SureUse::follow(Region &region) {
  return region.empty() ? Outcome()
                        : follow(region.front().begin(), region.front().end());
}

SureUse::Outcome SureUse::follow(Operation *op) {
  if (--budget < 0)
    return {{false}, {false}};
  if (getDescriptor(op) == wanted)
    return {{true}, {true}};
  if (auto assertion = dyn_cast<AssertOp>(op); assertion && !isTableCheck(op))
    return {{false}, decide(assertion.getCondition()).value_or(Truth())};
  Outcome outcome{{false}, {false}};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    outcome = followBranch(branch);
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    outcome = followLoop(loop);
  else if (auto block = dyn_cast<BlockOp>(op))
    outcome = follow(block.getRegion());
  if (!outcome.uses.is(true) && !outcome.goesOn.is(true) && !mayLeave(op))
    outcome.goesOn = {true};
  return outcome;
}

SureUse::Outcome SureUse::followBranch(scf::IfOp branch) {
  Outcome taken = follow(branch.getThenRegion());
  Outcome other = follow(branch.getElseRegion());
  if (taken.uses.is(false) && other.uses.is(false) && taken.goesOn.is(true) &&
      other.goesOn.is(true))
    return {};
  std::optional<Truth> condition = decide(branch.getCondition());
  Truth uses = choose(condition, taken.uses, other.uses);
  return {uses, choose(condition, taken.goesOn, other.goesOn)};
}

SureUse::Outcome SureUse::followLoop(scf::WhileOp loop) {
  Outcome head = follow(loop.getBefore());
  if (runsOnce(loop) || head.goesOn.is(false))
    return head;
  Truth body = follow(loop.getAfter()).uses;
  if (!body.is(false))
    body = choose(decide(loop.getConditionOp().getCondition()), body, {false});
  return {either(head.uses, both(head.goesOn, body)), {false}};
}

bool SureUse::mayLeave(Operation *op) {
  return op
      ->walk([&](Operation *inner) {
        auto jump = dyn_cast<BreakOp>(inner);
        bool leaves = jump ? !op->isAncestor(jump.getTarget())
                           : !isa<CheckIndexOp, ExpectOp, PrintOp>(inner) &&
                                 !isTableCheck(inner) &&
                                 getSemantics(inner).hasOtherEffects;
        return WalkResult(failure(leaves || (inner != op && --budget < 0)));
      })
      .wasInterrupted();
}

bool SureUse::precedesPlace(Value value) const {
  Operation *user = value.getParentBlock()->findAncestorOpInBlock(*place);
  Operation *op = value.getDefiningOp();
  return user && (!op || op->isBeforeInBlock(user));
}

/// Computes before the place the value that `value` has in the first iteration.
/// Null if that cannot be done.
Value SureUse::evaluate(Value value, unsigned depth) {
  if (auto found = evaluated.find(value); found != evaluated.end())
    return found->second;
  bool precedes = precedesPlace(value);
  if (Value same = precedes && substitute ? substitute(value) : value;
      precedes && same)
    return evaluated[value] = same;
  if (depth == kDeepestValue)
    return {};

  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
    if (!loop || precedes)
      return {};
    ValueRange first = argument.getOwner() == loop.getBeforeBody()
                           ? loop.getInits()
                           : loop.getConditionOp().getArgs();
    return evaluate(first[argument.getArgNumber()], depth + 1);
  }
  Operation *op = value.getDefiningOp();
  // This is how `a && b` and `a || b` arrive.
  if (auto branch = dyn_cast<scf::IfOp>(op);
      branch && value.getType().isInteger(1)) {
    unsigned index = cast<OpResult>(value).getResultNumber();
    SmallVector<Value, 3> parts;
    for (Value part :
         {Value(branch.getCondition()), branch.thenYield().getOperand(index),
          branch.elseYield().getOperand(index)})
      if (!parts.emplace_back(evaluate(part, depth + 1)))
        return evaluated[value] = Value();
    return evaluated[value] = emit->select(parts[0], parts[1], parts[2]);
  }
  // A load from before the place has used its descriptor already.
  bool divides = isa<arith::DivUIOp, arith::RemUIOp>(op);
  if (op->getNumResults() != 1 ||
      !(divides || (precedes ? isHarmlessIfBound(op, symbols)
                             : isHarmlessAnywhere(op, symbols))))
    return {};
  // An input that has no substitute stays unknown.
  if (auto load = dyn_cast<LoadOp>(op);
      load && substitute &&
      load.getPointer().getType().getStorage() == spv::StorageClass::Input)
    if (Value same = substitute(value); same != value)
      return same;
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(evaluate(operand, depth + 1)))
      return evaluated[value] = Value();
  // If the program itself divides by zero, any result is as good as its own.
  if (divides)
    operands[1] = emit->max(operands[1], emit->like(operands[1], 1));
  Operation *copy = emit->clone(*op);
  copy->setOperands(operands);
  return evaluated[value] = copy->getResult(0);
}

std::optional<Truth> SureUse::decide(Value condition) {
  if (APInt known; matchPattern(condition, m_ConstantInt(&known)))
    return Truth{known.isOne()};
  // A branch that guards an access is ours, so the unchecked program always
  // takes it.
  if (isGuardCondition(condition))
    return Truth{true};
  if (Value value = emit ? evaluate(condition) : Value())
    return Truth{false, value};
  return std::nullopt;
}

Truth SureUse::both(Truth a, Truth b) {
  if (a.is(false) || b.is(true))
    return a;
  if (b.is(false) || a.is(true))
    return b;
  return {false, emit->bitAnd(a.value, b.value)};
}

Truth SureUse::either(Truth a, Truth b) {
  if (a.is(true) || b.is(false))
    return a;
  if (b.is(true) || a.is(false))
    return b;
  return {false, emit->bitOr(a.value, b.value)};
}

Truth SureUse::choose(std::optional<Truth> condition, Truth a, Truth b) {
  if (!condition || (!a.value && b.is(a.constant)))
    return both(a, b);
  if (!condition->value)
    return condition->constant ? a : b;
  Truth taken = both(*condition, a);
  return b.is(false)
             ? taken
             : either(taken, both({false, emit->bitNot(condition->value)}, b));
}
