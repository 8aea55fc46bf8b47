// The part of Facts that infers the range of each integer from the op that
// makes it.

#include "Facts.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// The largest subgroup that Vulkan allows.
constexpr uint64_t kLargestSubgroup = 128;

static ConstantIntRanges upTo(uint64_t most) {
  return ConstantIntRanges::fromUnsigned(APInt(32, 0), APInt(32, most));
}

std::pair<StringRef, int64_t>
mlir::shader::matchBuiltin(Value value, const SymbolTable &symbols) {
  int64_t component = 0;
  while (Operation *op = value.getDefiningOp()) {
    ArrayRef<int64_t> position;
    if (auto extract = dyn_cast<ExtractOp>(op))
      position = extract.getPosition();
    else if (auto lane = dyn_cast<vector::ExtractOp>(op))
      position = lane.getStaticPosition();
    else if (auto access = dyn_cast<AccessOp>(op))
      position = access.getStaticIndices();
    else if (isa<AddressOfOp>(op))
      return {component < 0 || component > 2
                  ? ""
                  : getBuiltinName(getRootGlobal(value, symbols)),
              component};
    else if (!isa<CastOp, LoadOp>(op))
      break;
    if (!position.empty())
      component = position.front();
    value = op->getOperand(0);
  }
  return {};
}

ConstantIntRanges Facts::getRange(Value value) const {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return ConstantIntRanges::constant(constant);
  if (auto found = narrowed.find(value); found != narrowed.end())
    return found->second;
  if (auto found = defined.find(value); found != defined.end())
    return found->second;
  return ConstantIntRanges::maxRange(value.getType().getIntOrFloatBitWidth());
}

/// The range of a buffer's length or of a builtin.
std::optional<ConstantIntRanges> Facts::inferFromSource(Operation *op) const {
  if (auto length = dyn_cast<ArrayLengthOp>(op)) {
    // A binding is less than 4 GiB.
    auto buffer = cast<StructType>(length.getBuffer().getType().getPointee());
    uint32_t stride = cast<ArrayType>(buffer.getMembers().back()).getStride();
    return upTo(UINT32_MAX / std::max(stride, 1U));
  }
  if (!op->getResult(0).getType().isInteger(32))
    return std::nullopt;
  auto [name, component] = matchBuiltin(op->getResult(0), symbols);
  if (name == "SubgroupLocalInvocationId")
    return upTo(kLargestSubgroup - 1);
  if (workgroupSize.empty())
    return std::nullopt;
  if (name == "LocalInvocationId")
    return upTo(workgroupSize[component] - 1);
  uint64_t total = llvm::SaturatingMultiply<uint64_t>(
      uint64_t{workgroupSize[0]} * workgroupSize[1], workgroupSize[2]);
  if ((name == "LocalInvocationIndex" || name == "SubgroupId") &&
      llvm::isUInt<32>(total))
    return upTo(total - 1);
  return std::nullopt;
}

/// How many of the lowest bits of `value` are always zero.
unsigned Facts::countLowZeros(Value value, unsigned depth) const {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant.countr_zero();
  if (depth++ == kDeepestProof)
    return 0;
  auto least = [&](Value a, Value b) {
    unsigned zeros = countLowZeros(a, depth);
    return zeros == 0 ? 0 : std::min(zeros, countLowZeros(b, depth));
  };
  if (std::optional<Recurrence> recurrence = matchRecurrence(value))
    return recurrence->saturation ? 0
                                  : least(recurrence->first, recurrence->step);
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::OrIOp>(op))
    return least(op->getOperand(0), op->getOperand(1));
  // A remainder by zero may be anything.
  if (isa_and_present<arith::RemUIOp>(op) &&
      matchConstant(op->getOperand(1)).value_or(0) != 0)
    return least(op->getOperand(0), op->getOperand(1));
  if (!isa_and_present<arith::MulIOp, arith::AndIOp, arith::ShLIOp>(op))
    return 0;
  unsigned width = value.getType().getIntOrFloatBitWidth();
  unsigned zeros = countLowZeros(op->getOperand(0), depth);
  if (isa<arith::ShLIOp>(op)) {
    uint64_t amount = matchConstant(op->getOperand(1)).value_or(width);
    return amount < width ? std::min<unsigned>(zeros + amount, width) : 0;
  }
  unsigned more = countLowZeros(op->getOperand(1), depth);
  return isa<arith::AndIOp>(op) ? std::max(zeros, more)
                                : std::min(zeros + more, width);
}

/// A multiple of 16 that is below 64 is at most 48.
ConstantIntRanges Facts::align(Value value,
                               const ConstantIntRanges &range) const {
  unsigned zeros =
      std::min(countLowZeros(value), range.umax().getBitWidth() - 1);
  if (zeros == 0)
    return range;
  APInt umax = range.umax();
  APInt smax = range.smax();
  umax.clearLowBits(zeros);
  smax.clearLowBits(zeros);
  ConstantIntRanges aligned(range.umin(), umax, range.smin(), smax);
  return isEmpty(aligned) ? range : aligned;
}

/// The range of `value`, worked out again from the current facts about its
/// operands. A branch may limit the operands only after `value` was computed,
/// above all if `value` has been hoisted out of a loop.
ConstantIntRanges Facts::refine(Value value, unsigned depth) const {
  ConstantIntRanges range = getRange(value);
  Operation *op = value.getDefiningOp();
  std::optional<ConstantIntRanges> again =
      op && depth != 0 && op->getNumResults() == 1
          ? inferArithmetic(op, depth - 1)
          : std::nullopt;
  if (!again)
    return range;
  ConstantIntRanges both = range.intersection(*again);
  return isEmpty(both) ? range : both;
}

void Facts::infer(Operation *op) {
  if (op->getNumResults() != 1 || !isTracked(op->getResult(0)))
    return;
  std::optional<ConstantIntRanges> range = inferFromSource(op);
  if (!range)
    range = inferArithmetic(op, kDeepestRefinement);
  Value result = op->getResult(0);
  ConstantIntRanges known = range ? align(result, *range) : getRange(result);
  for (Simulation &simulation : llvm::reverse(simulations)) {
    if (simulation.running) {
      ConstantIntRanges &all =
          simulation.ranges.try_emplace(result, known).first->second;
      all = all.rangeUnion(known);
      break;
    }
    if (auto seen = simulation.ranges.find(result);
        seen != simulation.ranges.end() &&
        !isEmpty(known.intersection(seen->second)))
      known = known.intersection(seen->second);
  }
  if (range)
    defined.insert_or_assign(result, known);
}

std::optional<ConstantIntRanges> Facts::inferArithmetic(Operation *op,
                                                        unsigned depth) const {
  unsigned width = op->getResult(0).getType().getIntOrFloatBitWidth();
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperands(), isTracked))
    return std::nullopt;
  auto in = llvm::map_to_vector(op->getOperands(),
                                [&](Value v) { return refine(v, depth); });
  // A shift by the width or a division by zero may give anything.
  bool isUndefined =
      (isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op) &&
       in[1].umax().uge(width)) ||
      (isa<arith::DivUIOp, arith::RemUIOp>(op) && in[1].umin().isZero()) ||
      (isa<arith::DivSIOp, arith::RemSIOp>(op) &&
       !in[1].smin().isStrictlyPositive());
  if (isUndefined)
    return std::nullopt;
  std::optional<ConstantIntRanges> result;
  auto set = [&](const ConstantIntRanges &range) { result = range; };
  TypeSwitch<Operation *>(op)
      .Case([&](arith::AddIOp) { set(intrange::inferAdd(in)); })
      .Case([&](arith::SubIOp) { set(intrange::inferSub(in)); })
      .Case([&](arith::MulIOp) { set(intrange::inferMul(in)); })
      .Case([&](arith::ShLIOp) {
        if (in[0].umax().countLeadingZeros() >= in[1].umax().getZExtValue())
          set(ConstantIntRanges::fromUnsigned(in[0].umin() << in[1].umin(),
                                              in[0].umax() << in[1].umax()));
      })
      .Case([&](arith::AndIOp) {
        set(ConstantIntRanges::fromUnsigned(
            APInt(width, 0), llvm::APIntOps::umin(in[0].umax(), in[1].umax())));
      })
      .Case<arith::OrIOp, arith::XOrIOp>([&](auto) {
        if (in[0].getConstantValue() && in[1].getConstantValue())
          return set(ConstantIntRanges::constant(
              isa<arith::OrIOp>(op) ? in[0].umin() | in[1].umin()
                                    : in[0].umin() ^ in[1].umin()));
        unsigned bits = (in[0].umax() | in[1].umax()).getActiveBits();
        set(ConstantIntRanges::fromUnsigned(APInt(width, 0),
                                            APInt::getLowBitsSet(width, bits)));
      })
      .Case([&](arith::ShRUIOp) { set(intrange::inferShrU(in)); })
      .Case([&](arith::ShRSIOp) { set(intrange::inferShrS(in)); })
      .Case([&](arith::DivUIOp) { set(intrange::inferDivU(in)); })
      .Case([&](arith::RemUIOp) {
        set(ConstantIntRanges::fromUnsigned(
            APInt(width, 0),
            llvm::APIntOps::umin(in[0].umax(), in[1].umax() - 1)));
      })
      .Case([&](arith::DivSIOp) { set(intrange::inferDivS(in)); })
      .Case([&](arith::RemSIOp) {
        APInt most = in[1].smax() - 1;
        set(ConstantIntRanges::fromSigned(
            in[0].smin().isNegative() ? -most : APInt(width, 0), most));
      })
      .Case([&](arith::MinUIOp) { set(intrange::inferMinU(in)); })
      .Case([&](arith::MaxUIOp) { set(intrange::inferMaxU(in)); })
      .Case([&](arith::MinSIOp) { set(intrange::inferMinS(in)); })
      .Case([&](arith::MaxSIOp) { set(intrange::inferMaxS(in)); })
      .Case([&](arith::ExtUIOp) { set(intrange::extUIRange(in[0], width)); })
      .Case([&](arith::ExtSIOp) { set(intrange::extSIRange(in[0], width)); })
      .Case([&](arith::CmpIOp compare) {
        auto predicate =
            static_cast<intrange::CmpPredicate>(compare.getPredicate());
        if (std::optional<bool> holds =
                intrange::evaluatePred(predicate, in[0], in[1]))
          set(ConstantIntRanges::constant(APInt(1, *holds)));
      })
      .Case([&](arith::SelectOp) { set(in[1].rangeUnion(in[2])); });
  return result;
}

bool mlir::shader::isHalved(BlockArgument carried) {
  auto loop = cast<scf::WhileOp>(carried.getOwner()->getParentOp());
  Operation *op =
      loop.getYieldOp().getOperand(carried.getArgNumber()).getDefiningOp();
  if (!isa_and_present<arith::ShRUIOp, arith::DivUIOp, arith::ShRSIOp,
                       arith::DivSIOp>(op) ||
      !carried.getType().isInteger(32) ||
      getCarried(op->getOperand(0)) != carried)
    return false;
  int64_t amount = matchConstant(op->getOperand(1)).value_or(0);
  return amount > 0 && amount < 32;
}

/// Finds the ranges of the values that `loop` carries. A counter that cannot
/// wrap stays between its first value and its bound. A value that is halved
/// stays at or below its first value.
void Facts::inferCounter(scf::WhileOp loop) {
  for (auto [argument, first] :
       llvm::zip(loop.getBeforeArguments(), loop.getInits()))
    if (isHalved(argument) && getRange(first).umax().isNonNegative())
      defined.insert_or_assign(argument,
                               upTo(getRange(first).umax().getZExtValue()));

  std::optional<Counter> counter = matchCounter(loop);
  if (!counter)
    return;
  const Recurrence &recurrence = counter->recurrence;
  bool isSigned = counter->test.isSigned();
  auto widen = [&](Value value) -> std::pair<int64_t, int64_t> {
    ConstantIntRanges range = getRange(value);
    if (isSigned)
      return {range.smin().getSExtValue(), range.smax().getSExtValue()};
    return {range.umin().getZExtValue(), range.umax().getZExtValue()};
  };
  auto [low, high] = widen(recurrence.first);
  auto [leastBound, mostBound] = widen(counter->test.right);
  std::optional<int64_t> step = recurrence.getConstantStep();
  Predicate predicate = counter->test.predicate;
  bool isStrict = llvm::is_contained(
      {Predicate::ult, Predicate::slt, Predicate::ugt, Predicate::sgt},
      predicate);
  bool climbs = llvm::is_contained(
      {Predicate::ult, Predicate::slt, Predicate::ule, Predicate::sle},
      predicate);
  if (recurrence.saturation)
    high = std::max(high, mostBound);
  else if (!step || predicate == Predicate::eq || predicate == Predicate::ne ||
           climbs != (*step > 0))
    return;
  else if (climbs)
    high = std::max(high, mostBound - isStrict) + *step;
  else
    low = std::min(low, leastBound + isStrict) + *step;
  if (isSigned ? !llvm::isInt<32>(low) || !llvm::isInt<32>(high)
               : low < 0 || high > UINT32_MAX)
    return;
  // A counter that is tested after its step never holds the value that fails.
  if (counter->testsNext)
    (climbs ? high : low) -= *step;
  defined.insert_or_assign(recurrence.current,
                           ConstantIntRanges::range(APInt(32, low, isSigned),
                                                    APInt(32, high, isSigned),
                                                    isSigned));
}
