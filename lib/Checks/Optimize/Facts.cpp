#include "Facts.h"
#include "CheckOps.h"
#include "ShaderDialect/Analysis/BreakTargets.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// A proof uses only the latest facts about each value, which bounds its time.
constexpr size_t kMostFacts = 4;
/// A short loop is analysed once for each iteration. The *fuel* limits how many
/// ops that may visit, and grows with the function.
constexpr unsigned kMostIterations = 64;
constexpr int64_t kFuelPerOp = 8;
constexpr int64_t kSpareFuel = 20000;
//===----------------------------------------------------------------------===//
// Facts
//===----------------------------------------------------------------------===//

template <typename Body>
void Facts::inScope(Body body) {
  size_t mark = undoLog.size();
  body();
  while (undoLog.size() > mark)
    undoLog.pop_back_val()();
}

void Facts::narrow(Value value, const ConstantIntRanges &range) {
  ConstantIntRanges old = getRange(value);
  ConstantIntRanges next = old.intersection(range);
  if (isEmpty(next))
    return;
  next =
      next.intersection(ConstantIntRanges::fromSigned(next.smin(), next.smax()))
          .intersection(
              ConstantIntRanges::fromUnsigned(next.umin(), next.umax()));
  if (isEmpty(next))
    return;
  next = align(value, next);
  bool wasNarrowed = narrowed.contains(value);
  narrowed.insert_or_assign(value, next);
  undoLog.emplace_back([this, value, old, wasNarrowed] {
    if (wasNarrowed)
      narrowed.insert_or_assign(value, old);
    else
      narrowed.erase(value);
  });
}

/// Splits `value` into a base and a constant that is added to it.
static std::pair<Value, int64_t> splitOffset(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
      value.getType().isInteger(32))
    if (std::optional<int64_t> offset = matchConstant(op->getOperand(1)))
      return {op->getOperand(0), isa<arith::AddIOp>(op) ? *offset : -*offset};
  return {value, 0};
}

ArrayRef<Facts::Bound> Facts::getBounds(Value value) const {
  auto found = bounds.find(value);
  return found == bounds.end() ? ArrayRef<Bound>() : found->second;
}

void Facts::addBound(Value value, Bound bound) {
  bounds[value].push_back(bound);
  undoLog.emplace_back([this, value] { bounds[value].pop_back(); });
  if (bound.isSigned || !bound.isStrict)
    return;
  auto [base, offset] = splitOffset(value);
  std::pair key(base, bound.value);
  offsets[key].push_back(offset);
  undoLog.emplace_back([this, key] { offsets[key].pop_back(); });
}

void Facts::assume(Comparison comparison) {
  auto [predicate, a, b] = comparison;
  if (llvm::is_contained(
          {Predicate::ugt, Predicate::uge, Predicate::sgt, Predicate::sge},
          predicate))
    return assume(comparison.swapped());
  ConstantIntRanges left = getRange(a);
  ConstantIntRanges right = getRange(b);
  unsigned width = left.umin().getBitWidth();
  if (predicate == Predicate::eq) {
    narrow(a, right);
    narrow(b, left);
    addBound(a, {b, false, false});
    return addBound(b, {a, false, false});
  }
  if (predicate == Predicate::ne) {
    if (right.umax().isZero())
      narrow(a, ConstantIntRanges::fromUnsigned(APInt(width, 1),
                                                APInt::getMaxValue(width)));
    return;
  }
  bool isStrict = predicate == Predicate::ult || predicate == Predicate::slt;
  APInt gap(width, isStrict);
  if (!comparison.isSigned()) {
    narrow(a, ConstantIntRanges::fromUnsigned(APInt(width, 0),
                                              right.umax().usub_sat(gap)));
    narrow(b, ConstantIntRanges::fromUnsigned(left.umin().uadd_sat(gap),
                                              APInt::getMaxValue(width)));
  } else if (width > 1) {
    narrow(a, ConstantIntRanges::fromSigned(APInt::getSignedMinValue(width),
                                            right.smax().ssub_sat(gap)));
    narrow(b, ConstantIntRanges::fromSigned(left.smin().sadd_sat(gap),
                                            APInt::getSignedMaxValue(width)));
  }
  addBound(a, {b, isStrict, comparison.isSigned()});
}

void Facts::assume(Value condition, bool value, unsigned depth) {
  if (auto check = condition.getDefiningOp<ExpectOp>())
    condition = check.getCondition();
  narrow(condition, ConstantIntRanges::constant(APInt(1, value)));
  if (std::optional<Comparison> comparison = matchComparison(condition, value))
    return assume(*comparison);
  Operation *op = condition.getDefiningOp();
  if (!op || depth > 2 * kDeepestProof)
    return;
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return assume(op->getOperand(0), !value, depth + 1);
  if (value ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value part : op->getOperands())
      assume(part, value, depth + 1);

  // `a && b` and `a || b` arrive as branches. If one arm always gives the
  // opposite of `value`, then the other arm ran.
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return;
  unsigned index = cast<OpResult>(condition).getResultNumber();
  for (bool taken : {true, false}) {
    Value own =
        (taken ? branch.thenYield() : branch.elseYield()).getOperand(index);
    Value other =
        (taken ? branch.elseYield() : branch.thenYield()).getOperand(index);
    auto flip = branch.getCondition().getDefiningOp<arith::XOrIOp>();
    bool isNegation =
        flip && flip.getLhs() == other && matchPattern(flip.getRhs(), m_One());
    bool isOpposite = (value ? matchPattern(other, m_Zero())
                             : matchPattern(other, m_One())) ||
                      (other == branch.getCondition() && taken == value) ||
                      (isNegation && taken != value);
    if (isOpposite) {
      assume(branch.getCondition(), taken, depth + 1);
      return assume(own, value, depth + 1);
    }
  }
}

//===----------------------------------------------------------------------===//
// Proofs
//===----------------------------------------------------------------------===//

/// If x + low and x + high are both below a length, so is every x + c between
/// them. With a length of at most 2^31, the values between cannot wrap.
bool Facts::isBelowByNeighbours(Value a, Value b) const {
  auto [base, offset] = splitOffset(a);
  auto found = offsets.find({base, b});
  if (found == offsets.end() || !a.getType().isInteger(32))
    return false;
  constexpr int64_t nearby = 1 << 20;
  ConstantIntRanges range = getRange(base);
  bool hasLower =
      offset + static_cast<int64_t>(range.umin().getZExtValue()) >= 0 &&
      range.umax().isNonNegative() && std::abs(offset) < nearby;
  bool hasHigher = false;
  for (int64_t known : ArrayRef(found->second).take_back(kMostFacts)) {
    hasLower |= known <= offset && offset - known < nearby;
    hasHigher |= known >= offset && known - offset < nearby;
  }
  return hasLower && hasHigher && getRange(b).umax().isNonNegative();
}

/// If `value` is x / 2 or x >> 1, gives x.
static Value matchHalf(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::ShRUIOp, arith::DivUIOp>(op))
    return {};
  bool halves =
      matchConstant(op->getOperand(1)) == (isa<arith::DivUIOp>(op) ? 2 : 1);
  return halves ? op->getOperand(0) : Value();
}

/// If `value` is the midpoint of two values, gives them, in either order.
static std::pair<Value, Value> matchMiddle(Value value) {
  if (Value whole = matchHalf(value))
    if (auto sum = whole.getDefiningOp<arith::AddIOp>())
      return {sum.getLhs(), sum.getRhs()};
  if (auto sum = value.getDefiningOp<arith::AddIOp>())
    if (Value whole = matchHalf(sum.getRhs()))
      if (auto width = whole.getDefiningOp<arith::SubIOp>();
          width && width.getRhs() == sum.getLhs())
        return {width.getRhs(), width.getLhs()};
  return {};
}

bool Facts::isBelowByForm(Value a, Value b, bool isStrict,
                          unsigned depth) const {
  auto below = [&](Value x) { return isBelow(x, b, isStrict, depth); };
  auto atMost = [&](Value x) { return isBelow(x, b, false, depth); };
  if (auto [low, high] = matchMiddle(a);
      low && isBelow(low, high, true, depth) && atMost(high))
    return true;
  Operation *op = a.getDefiningOp();
  if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
    unsigned index = cast<OpResult>(a).getResultNumber();
    return below(branch.thenYield().getOperand(index)) &&
           below(branch.elseYield().getOperand(index));
  }
  if (isa_and_present<arith::SelectOp>(op))
    return below(op->getOperand(1)) && below(op->getOperand(2));
  if (!op || op->getNumOperands() != 2 ||
      !isa<arith::ArithDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperandTypes(),
                    [&](Type type) { return type == a.getType(); }))
    return false;
  Value x = op->getOperand(0);
  Value y = op->getOperand(1);
  auto isNatural = [&](Value value) {
    return getRange(value).smin().isNonNegative();
  };
  bool isPositive = !getRange(y).umin().isZero();
  if (isa<arith::MinUIOp, arith::AndIOp>(op) ||
      (isa<arith::MinSIOp>(op) && isNatural(x) && isNatural(y)))
    return below(x) || below(y);
  if (isa<arith::MaxUIOp, arith::MaxSIOp>(op))
    return below(x) && below(y);
  if (isa<arith::RemUIOp>(op))
    return isPositive && (atMost(y) || below(x));
  if (isa<arith::DivUIOp>(op))
    return isPositive && below(x);
  if (isa<arith::ShRUIOp>(op))
    return getRange(y).umax().ult(a.getType().getIntOrFloatBitWidth()) &&
           below(x);
  if (isa<arith::SubIOp>(op))
    return isBelow(y, x, false, depth) && (isPositive ? atMost(x) : below(x));
  if (auto [base, offset] = splitOffset(a);
      offset < 0 && getRange(base).umin().uge(-offset))
    return atMost(base);
  return false;
}

bool Facts::isBelow(Value a, Value b, bool isStrict, unsigned depth) const {
  ConstantIntRanges left = getRange(a);
  if (isStrict ? left.umax().ult(getRange(b).umin())
               : a == b || left.umax().ule(getRange(b).umin()))
    return true;
  if (depth++ == kDeepestProof)
    return false;
  // The length of a buffer may have one added to it, for a last element that is
  // only partly bound.
  if (auto sum = b.getDefiningOp<arith::AddIOp>();
      sum && sum.getLhs().getDefiningOp<ArrayLengthOp>() &&
      getRange(sum.getLhs()).umax().isNonNegative() &&
      getRange(sum.getRhs()).umax().isNonNegative() &&
      isBelow(a, sum.getLhs(), isStrict, depth))
    return true;
  for (const Bound &bound : getBounds(a).take_back(kMostFacts))
    if ((!bound.isSigned || left.smin().isNonNegative()) &&
        isBelow(bound.value, b, isStrict && !bound.isStrict, depth))
      return true;
  return isBelowByNeighbours(a, b) || isBelowByForm(a, b, isStrict, depth);
}

bool Facts::proves(Value condition, unsigned depth) const {
  if (getRange(condition).umin().isOne())
    return true;
  if (auto both = condition.getDefiningOp<arith::AndIOp>();
      both && depth < kDeepestProof)
    return proves(both.getLhs(), depth + 1) && proves(both.getRhs(), depth + 1);
  std::optional<Comparison> comparison = matchComparison(condition);
  if (!comparison)
    return false;
  if (llvm::is_contained(
          {Predicate::ugt, Predicate::uge, Predicate::sgt, Predicate::sge},
          comparison->predicate))
    comparison = comparison->swapped();
  auto [predicate, a, b] = *comparison;
  switch (predicate) {
  case Predicate::ne:
    return isBelow(a, b, true) || isBelow(b, a, true);
  case Predicate::ult:
  case Predicate::ule:
    return isBelow(a, b, predicate == Predicate::ult);
  case Predicate::slt:
    return getRange(a).smax().slt(getRange(b).smin()) ||
           (getRange(b).smin().isNonNegative() && isBelow(a, b, true));
  case Predicate::sle:
    return getRange(a).smax().sle(getRange(b).smin()) ||
           (getRange(b).smin().isNonNegative() && isBelow(a, b, false));
  default:
    return false;
  }
}

Value Facts::getCeiling(Value index, scf::WhileOp loop) const {
  BlockArgument ceiling = ceilings.lookup(index);
  if (!ceiling || !neverGrowing.contains(ceiling) ||
      ceiling.getOwner() != loop.getBeforeBody())
    return {};
  return loop.getInits()[ceiling.getArgNumber()];
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

void Facts::visitBranch(scf::IfOp op) {
  SmallVector<std::optional<ConstantIntRanges>> results(op.getNumResults());
  for (bool taken : {true, false}) {
    Block *arm = taken ? op.thenBlock() : op.elseBlock();
    if (!arm)
      continue;
    inScope([&] {
      assume(op.getCondition(), taken);
      visit(*arm);
      for (auto [range, value] : llvm::zip(results, arm->back().getOperands()))
        if (isTracked(value))
          range = range ? range->rangeUnion(getRange(value)) : getRange(value);
    });
  }
  for (auto [range, result] : llvm::zip(results, op.getResults()))
    if (range)
      defined.insert_or_assign(result, *range);
  if (neverFallsThrough(*op.thenBlock()))
    assume(op.getCondition(), false);
  else if (op.elseBlock() && neverFallsThrough(*op.elseBlock()))
    assume(op.getCondition(), true);
}

/// Carries the facts from the loop's test into its body, which gets the same
/// values as block arguments.
void Facts::enterBody(scf::WhileOp loop) {
  assume(loop.getConditionOp().getCondition(), true);
  ValueRange passed = loop.getConditionOp().getArgs();
  for (auto [value, argument] : llvm::zip(passed, loop.getAfterArguments())) {
    if (!isTracked(value))
      continue;
    defined.insert_or_assign(argument, getRange(value));
    SmallVector<Bound, 2> known = bounds.lookup(value);
    for (Bound bound : ArrayRef(known).take_back(kMostFacts)) {
      if (auto same = llvm::find(passed, bound.value); same != passed.end())
        bound.value = loop.getAfterArguments()[same - passed.begin()];
      addBound(argument, bound);
    }
  }
}

/// Analyses a loop once for each iteration, as long as the ranges decide its
/// test. That finds relations between its values, as when one stride doubles
/// while another halves. Returns whether the loop came to its end.
bool Facts::simulate(scf::WhileOp loop) {
  auto define = [&](ValueRange to, ValueRange from) {
    SmallVector<std::pair<Value, ConstantIntRanges>> ranges;
    for (auto [target, source] : llvm::zip(to, from))
      if (isTracked(source))
        ranges.emplace_back(target, getRange(source));
    for (const auto &[target, range] : ranges)
      defined.insert_or_assign(target, range);
  };
  define(loop.getBeforeArguments(), loop.getInits());
  for (unsigned count = 0; count < kMostIterations && fuel > 0; ++count) {
    std::optional<APInt> goesOn;
    inScope([&] {
      visit(*loop.getBeforeBody());
      goesOn =
          getRange(loop.getConditionOp().getCondition()).getConstantValue();
      if (!goesOn)
        return;
      if (goesOn->isZero())
        return define(loop.getResults(), loop.getConditionOp().getArgs());
      enterBody(loop);
      visit(*loop.getAfterBody());
      define(loop.getBeforeArguments(), loop.getYieldOp().getResults());
    });
    if (!goesOn || goesOn->isZero())
      return goesOn.has_value();
  }
  return false;
}

/// One range for all iterations serves a loop that counts, unless the loop also
/// shifts or divides by a value that changes, as the stages of an FFT do.
static bool isWorthSimulating(scf::WhileOp loop) {
  if (!matchCounter(loop))
    return !matchPattern(loop.getConditionOp().getCondition(), m_One());
  auto isLinear = [&](Operation *op) {
    return WalkResult(failure(isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp,
                                  arith::DivUIOp, arith::DivSIOp>(op) &&
                              !isDefinedOutside(op->getOperand(1), loop)));
  };
  return matchConstantCounter(loop) && loop.walk(isLinear).wasInterrupted();
}

void Facts::visitLoop(scf::WhileOp loop) {
  simulations.emplace_back();
  if (!isWorthSimulating(loop) || !simulate(loop))
    simulations.back() = Simulation();
  simulations.back().running = false;

  for (Value argument : loop.getBeforeArguments())
    defined.erase(argument);
  inferCounter(loop);
  inScope([&] {
    visit(*loop.getBeforeBody());
    enterBody(loop);
    visit(*loop.getAfterBody());
    for (BlockArgument argument : loop.getAfterArguments()) {
      BlockArgument carried = getCarried(argument);
      if (!carried || !isTracked(argument))
        continue;
      neverGrowing.erase(carried);
      if (isBelow(loop.getYieldOp().getOperand(carried.getArgNumber()),
                  argument, false))
        neverGrowing.insert(carried);
    }
  });
  simulations.pop_back();
}

void Facts::visitCheck(Operation *check) {
  auto [index, length] = matchIndexCheck(check);
  Value first = index ? index : check->getOperand(0);
  if (!isTracked(first))
    return;
  narrow(first, refine(first, kDeepestRefinement + 1));
  bool holds = index ? isBelow(index, length, true) : proves(first);
  bool isSimulated = false;
  for (Simulation &simulation : llvm::reverse(simulations)) {
    isSimulated = simulation.running;
    if (isSimulated) {
      simulation.held.try_emplace(check, true).first->second &= holds;
      // The simulations of outer loops get the result from this loop's last
      // walk.
      break;
    }
    holds |= simulation.held.lookup(check);
  }
  if (!holds && !isSimulated)
    onKept(check);
  if (isa<AssertOp>(check))
    assume(first, true);
  else if (isa<CheckIndexOp>(check))
    assume({Predicate::ult, index, length});
  if (holds && !isSimulated)
    eraseCheck(check);
}

void Facts::visit(Block &block) {
  bool isInLoop = isa<scf::WhileOp>(block.getParentOp());
  for (Operation &op : llvm::make_early_inc_range(block)) {
    // A simulation may have left a range that holds for one iteration only.
    --fuel;
    for (Value result : op.getResults()) {
      defined.erase(result);
      ceilings.erase(result);
    }
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      visitBranch(branch);
    } else if (auto inner = dyn_cast<scf::WhileOp>(op)) {
      visitLoop(inner);
    } else if (isCheck(&op)) {
      visitCheck(&op);
    } else if (op.getNumRegions() != 0) {
      for (Region &region : op.getRegions())
        inScope([&] { visit(region.front()); });
    } else {
      infer(&op);
      if (isInLoop && op.getNumResults() == 1)
        if (auto [low, high] = matchMiddle(op.getResult(0));
            low && isTracked(low) && isBelow(low, high, true))
          ceilings[op.getResult(0)] = getCarried(high);
    }
  }
}

void Facts::removeProvenChecks(FunctionOpInterface function,
                               function_ref<void(Operation *)> onKept) {
  this->onKept = onKept;
  fuel = kSpareFuel;
  function.walk([&](Operation *) { fuel += kFuelPerOp; });
  inScope([&] { visit(function.front()); });
}
