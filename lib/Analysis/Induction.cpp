#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

Comparison Comparison::swapped() const {
  constexpr std::array<std::pair<Predicate, Predicate>, 4> mirrors{
      {{Predicate::slt, Predicate::sgt},
       {Predicate::sle, Predicate::sge},
       {Predicate::ult, Predicate::ugt},
       {Predicate::ule, Predicate::uge}}};
  for (auto [less, greater] : mirrors)
    if (predicate == less || predicate == greater)
      return {predicate == less ? greater : less, right, left};
  return {predicate, right, left};
}

bool Comparison::isSigned() const {
  return llvm::is_contained(
      {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge},
      predicate);
}

std::optional<Comparison> mlir::shader::matchComparison(Value condition,
                                                        bool value) {
  for (auto flip = condition.getDefiningOp<arith::XOrIOp>();
       flip && matchPattern(flip.getRhs(), m_One());
       flip = condition.getDefiningOp<arith::XOrIOp>()) {
    condition = flip.getLhs();
    value = !value;
  }
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare || !compare.getLhs().getType().isSignlessInteger())
    return std::nullopt;
  Predicate predicate = compare.getPredicate();
  return Comparison{value ? predicate : arith::invertPredicate(predicate),
                    compare.getLhs(), compare.getRhs()};
}

std::optional<int64_t> mlir::shader::matchConstant(Value value) {
  APInt constant;
  if (value.getType().isSignlessInteger() &&
      matchPattern(value, m_ConstantInt(&constant)))
    return constant.trySExtValue();
  return std::nullopt;
}

bool mlir::shader::runsOnce(scf::WhileOp loop) {
  return matchPattern(loop.getConditionOp().getCondition(), m_Zero());
}

bool mlir::shader::isDefinedOutside(Value value, Operation *op) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

std::optional<int64_t> Recurrence::getConstantStep() const {
  std::optional<int64_t> constant = matchConstant(step);
  return constant && subtracts ? -*constant : constant;
}

/// For an argument of a loop's body, the value that the loop's test passes to
/// it. Any other value is returned as it is.
static Value getPassed(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = argument
                  ? dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp())
                  : scf::WhileOp();
  if (loop && argument.getOwner() == loop.getAfterBody())
    return loop.getConditionOp().getArgs()[argument.getArgNumber()];
  return value;
}

BlockArgument mlir::shader::getCarried(Value value) {
  auto argument = dyn_cast<BlockArgument>(getPassed(value));
  if (!argument)
    return {};
  auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
  bool isOwn = loop && argument.getOwner() == loop.getBeforeBody() &&
               value.getParentBlock()->getParentOp() == loop;
  return isOwn ? argument : BlockArgument();
}

/// Matches the `bound - value > step ? value + step : bound` of an scf.for.
static Value matchSaturation(Value &next, BlockArgument current) {
  auto select = next.getDefiningOp<arith::SelectOp>();
  std::optional<Comparison> fits =
      select ? matchComparison(select.getCondition()) : std::nullopt;
  if (!fits || fits->predicate != Predicate::ugt)
    return {};
  auto left = fits->left.getDefiningOp<arith::SubIOp>();
  auto sum = select.getTrueValue().getDefiningOp<arith::AddIOp>();
  if (!left || !sum || left.getLhs() != select.getFalseValue() ||
      getCarried(left.getRhs()) != current || sum.getLhs() != left.getRhs() ||
      sum.getRhs() != fits->right)
    return {};
  next = sum;
  return select.getFalseValue();
}

std::optional<Recurrence> mlir::shader::matchRecurrence(Value value) {
  Recurrence found;
  found.current = getCarried(value);
  if (!found.current || !value.getType().isSignlessInteger(32))
    return std::nullopt;
  found.loop = cast<scf::WhileOp>(found.current.getOwner()->getParentOp());
  found.first = found.loop.getInits()[found.current.getArgNumber()];
  found.next = found.loop.getYieldOp().getOperand(found.current.getArgNumber());
  if (found.next.getParentBlock()->getParentOp() == found.loop)
    found.next = getPassed(found.next);
  Value sum = found.next;
  found.saturation = matchSaturation(sum, found.current);
  Operation *op = sum.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return std::nullopt;
  found.subtracts = isa<arith::SubIOp>(op);
  if (getCarried(op->getOperand(0)) == found.current)
    found.step = op->getOperand(1);
  else if (!found.subtracts && getCarried(op->getOperand(1)) == found.current)
    found.step = op->getOperand(0);
  if (!found.step || !isDefinedOutside(found.step, found.loop))
    return std::nullopt;
  return found;
}

std::optional<Counter> mlir::shader::matchCounter(scf::WhileOp loop) {
  std::optional<Comparison> test =
      matchComparison(loop.getConditionOp().getCondition());
  if (!test)
    return std::nullopt;
  if (isDefinedOutside(test->left, loop))
    test = test->swapped();
  if (!isDefinedOutside(test->right, loop))
    return std::nullopt;
  for (BlockArgument argument : loop.getBeforeArguments()) {
    std::optional<Recurrence> recurrence = matchRecurrence(argument);
    if (!recurrence ||
        (test->left != argument && test->left != recurrence->next))
      continue;
    // Saturation keeps a counter from wrapping only below its own bound.
    bool isOwnBound =
        recurrence->saturation == test->right && test->left == argument &&
        llvm::is_contained({Predicate::ult, Predicate::slt}, test->predicate);
    if (!recurrence->saturation || isOwnBound)
      return Counter{*recurrence, *test, test->left != argument};
  }
  return std::nullopt;
}

std::optional<ConstantCounter>
mlir::shader::matchConstantCounter(scf::WhileOp loop) {
  std::optional<Counter> counter = matchCounter(loop);
  if (!counter)
    return std::nullopt;
  std::optional<int64_t> first = matchConstant(counter->recurrence.first);
  std::optional<int64_t> bound = matchConstant(counter->test.right);
  std::optional<int64_t> step = counter->recurrence.getConstantStep();
  if (!first || !bound || !step)
    return std::nullopt;
  return ConstantCounter{*first, *bound, *step};
}

SmallVector<StringRef> mlir::shader::getLoopHints(scf::WhileOp loop) {
  ArrayAttr control = getDialect(loop).getControlAttrHelper().getAttr(loop);
  auto mask = control && !control.empty() ? dyn_cast<StringAttr>(control[0])
                                          : StringAttr();
  if (!mask)
    return {};
  return SmallVector<StringRef>(llvm::split(mask.getValue(), '|'));
}
