#include "Spans.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// A value of which only the range is known gets that whole range as its span.
/// With a range wider than this, the test would hardly ever pass.
constexpr uint64_t kWidestRange = 1 << 16;
constexpr int64_t kLargestTable = 1 << 28;
/// An index with more conditions than this is cheaper to check.
constexpr size_t kMostConditions = 32;

bool Spans::includesBound(Predicate predicate) {
  return llvm::is_contained(
      {Predicate::ule, Predicate::sle, Predicate::uge, Predicate::sge},
      predicate);
}

/// For a value in a loop's body that the loop has just tested to be below
/// another, as unsigned numbers: that other. Otherwise null.
Value Spans::matchLoopBound(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto loop = argument
                  ? dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp())
                  : nullptr;
  if (!loop || argument.getOwner() != loop.getAfterBody())
    return {};
  scf::ConditionOp condition = loop.getConditionOp();
  std::optional<Comparison> test = matchComparison(condition.getCondition());
  return test && test->predicate == Predicate::ult &&
                 test->left == condition.getArgs()[argument.getArgNumber()]
             ? test->right
             : Value();
}

/// Drops the conditions that repeat, and says whether few enough are left.
static bool hasFewConditions(SmallVector<Value, 2> &conditions) {
  SmallPtrSet<Value, kMostConditions> seen;
  llvm::erase_if(conditions,
                 [&](Value each) { return !seen.insert(each).second; });
  return conditions.size() <= kMostConditions;
}

Spans::Spans(Emitter &emit, scf::WhileOp loop, const Facts &facts,
             ConstantLimits &limits, const Uniformity *uniformity,
             BuiltinLoader loadBuiltin)
    : emit(emit), loop(loop), facts(facts), limits(limits),
      uniformity(uniformity), loadBuiltin(loadBuiltin),
      sure(&*emit.getInsertionPoint(), facts.symbols, &emit,
           [this](Value value) { return getWitness(value); }) {}

/// The test must give the whole workgroup one answer, so it cannot ask whether
/// this invocation uses a descriptor. It asks whether the first invocation
/// does, provided that a barrier shows that the first comes to the loop. Gives
/// `value` as the first invocation has it, or null.
Value Spans::getWitness(Value value) {
  if (!uniformity || uniformity->isUniform(value) || matchConstant(value))
    return value;
  auto [name, component] = matchBuiltin(value, facts.symbols);
  if (!value.getType().isSignlessInteger(32) || name.empty() ||
      !loop.walk([&](BarrierOp barrier) {
             return WalkResult(
                 success(uniformity->findDivergentControl(barrier) ||
                         !isa<EntryOp>(
                             barrier->getParentOfType<FunctionOpInterface>())));
           })
           .wasInterrupted())
    return {};
  if (name == "LocalInvocationId" || name == "LocalInvocationIndex")
    return emit.i32(0);
  Found span =
      name == "GlobalInvocationId" ? computeBuiltin(value) : std::nullopt;
  return span ? span->base : Value();
}

Value Spans::readIf(Truth isBound, Type type, function_ref<Value()> read) {
  if (!isBound.value)
    return read();
  return emit
      .ifElse(
          isBound.value, [&] { return Emitter::Values{read()}; },
          [&] { return Emitter::Values{emit.zero(type)}; })
      .front();
}

bool Spans::requireBound(Operation *op) {
  Truth isBound = sure.isBoundFor(op);
  if (isBound.value)
    add(isBound.value);
  return !isBound.is(false);
}

Value Spans::getLength(Value buffer, Operation *user) {
  Truth isBound = sure.isBoundFor(user);
  Value &length = lengths[{buffer, isBound.value}];
  if (!length)
    length = readIf(isBound, emit.getI32Type(), [&] {
      return ArrayLengthOp::create(emit, buffer).getResult();
    });
  return length;
}

Spans::Found Spans::find(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (depth == kDeepestSearch)
    return std::nullopt;
  ++depth;
  Found span = compute(value);
  if (span && !hasFewConditions(span->conditions))
    span = std::nullopt;
  if (value.getType().isSignlessInteger(32) &&
      (!span || isWiderThanRange(*span, value)))
    span = computeFromRange(value);
  if (!span)
    span = computeFromLimit(value);
  --depth;
  return known[value] = span;
}

/// A span adds up its parts, while a range may know that they are never large
/// at the same time.
bool Spans::isWiderThanRange(const Span &span, Value value) {
  ConstantIntRanges range = facts.getRange(value);
  uint64_t width = (range.umax() - range.umin()).getZExtValue();
  if (!span.extent || width > kWidestRange || width >= span.most)
    return false;
  auto extent = dyn_cast_if_present<IntegerAttr>(evaluate(span.extent));
  return extent && extent.getValue().ugt(width) && evaluate(span.base);
}

Spans::Found Spans::findWide(Value value) {
  if (auto found = knownWide.find(value); found != knownWide.end())
    return found->second;
  if (depth == kDeepestSearch || !value.getType().isSignlessInteger(64))
    return std::nullopt;
  ++depth;
  Found span = computeWide(value);
  if (span && !hasFewConditions(span->conditions))
    span = std::nullopt;
  --depth;
  return knownWide[value] = span;
}

/// A 64-bit value lies between zero and the extent, on the condition that each
/// step of its computation fits in 32 bits.
Spans::Found Spans::computeWide(Value value) {
  Operation *op = value.getDefiningOp();
  auto upTo = [&](Value last, const Span &reasons) {
    return Span{emit.i32(0), last, UINT32_MAX, reasons.conditions};
  };
  if (isa_and_present<arith::ExtUIOp, arith::ExtSIOp>(op) &&
      op->getOperand(0).getType().isSignlessInteger(32)) {
    Found narrow = find(op->getOperand(0));
    if (!narrow)
      return std::nullopt;
    Value last = getLast(*narrow, false);
    if (isa<arith::ExtSIOp>(op))
      narrow->conditions.push_back(
          emit.compare(Predicate::sge, last, emit.i32(0)));
    return upTo(last, *narrow);
  }
  if (Found fixed = find(value)) {
    fixed->conditions.push_back(
        emit.atMost(fixed->base, emit.like(value, UINT32_MAX)));
    Value low = emit.resize(fixed->base, emit.getI32Type());
    return upTo(low, *fixed);
  }
  if (!op) {
    Value bound = matchLoopBound(value);
    Found end = bound ? findWide(bound) : std::nullopt;
    return end ? Found(upTo(emit.sub(end->extent, emit.i32(1)), *end)) : end;
  }
  if (!isa<arith::AddIOp, arith::MulIOp, arith::ShLIOp>(op))
    return std::nullopt;
  Found a = findWide(op->getOperand(0));
  Found b = a ? findWide(op->getOperand(1)) : std::nullopt;
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::AddIOp>(op))
    return sum(*a, *b);
  llvm::append_range(a->conditions, b->conditions);
  if (isa<arith::MulIOp>(op))
    return scaled(*a, b->extent);
  int64_t amount = matchConstant(op->getOperand(1)).value_or(-1);
  return amount >= 0 && amount < 31
             ? Found(scaled(*a, emit.i32(int64_t{1} << amount)))
             : std::nullopt;
}

Spans::Found Spans::computeFromLimit(Value value) {
  Value most = limits.findLimit(value);
  if (!most)
    return std::nullopt;
  return Span{emit.i32(0),
              most,
              ConstantLimits::kUnknown,
              {emit.below(most, emit.i32(ConstantLimits::kUnknown))}};
}

Spans::Found Spans::computeFromRange(Value value) {
  if (Value ceiling = facts.getCeiling(value, loop)) {
    if (Found top = find(ceiling); top && !top->extent)
      return Span{emit.i32(0), emit.sub(top->base, emit.i32(1)), UINT32_MAX,
                  top->conditions};
  }
  // The range of a narrow type says nothing of the array's length, so it would
  // make a test that fails.
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::ExtSIOp>(op) ||
      (isa_and_present<arith::ExtUIOp>(op) &&
       op->getOperand(0).getType().isInteger(16)))
    return std::nullopt;
  ConstantIntRanges range = facts.getRange(value);
  uint64_t unsignedWidth = (range.umax() - range.umin()).getZExtValue();
  uint64_t width =
      std::min(unsignedWidth, (range.smax() - range.smin()).getZExtValue());
  if (width > kWidestRange)
    return std::nullopt;
  const APInt &least = width == unsignedWidth ? range.umin() : range.smin();
  return Span{emit.i32(least.getSExtValue()),
              emit.i32(static_cast<int64_t>(width)),
              width,
              {}};
}

Spans::Found Spans::compute(Value value) {
  bool isOutside = isDefinedOutside(value, loop);
  if (isOutside &&
      (!uniformity || uniformity->isUniform(value) || matchConstant(value)))
    return Span{value, {}, 0, {}};
  if (auto argument = dyn_cast<BlockArgument>(value))
    return isOutside ? std::nullopt : computeCarried(argument);

  if (Found builtin = isOutside ? computeBuiltin(value) : std::nullopt)
    return builtin;
  Operation *op = value.getDefiningOp();
  if (op->getNumRegions() != 0 || op->getNumResults() != 1)
    return std::nullopt;
  if (Found fixed = computeFixed(op))
    return fixed;
  return value.getType().isSignlessInteger(32) ? computeOp(op) : std::nullopt;
}

/// The values that a builtin takes within one workgroup.
Spans::Found Spans::computeBuiltin(Value value) {
  auto [name, component] = matchBuiltin(value, facts.symbols);
  if (!value.getType().isSignlessInteger(32))
    return std::nullopt;
  if (name == "SubgroupId" || name == "SubgroupLocalInvocationId") {
    Value count = loadBuiltin(
        emit, name == "SubgroupId" ? "NumSubgroups" : "SubgroupSize",
        value.getType());
    if (!count)
      return std::nullopt;
    return Span{emit.i32(0),
                emit.sub(count, emit.i32(1)),
                facts.getRange(value).umax().getZExtValue(),
                {}};
  }
  if (name != "GlobalInvocationId")
    return std::nullopt;
  bool isKnown = !facts.workgroupSize.empty();
  uint32_t most = isKnown ? facts.workgroupSize[component] - 1 : UINT32_MAX;
  Value size =
      isKnown ? emit.i32(most + 1) : limits.getWorkgroupExtent(component);
  if (!size)
    return std::nullopt;
  // Both formulas give the first id of the workgroup. But a driver sees only
  // the one with WorkgroupId to be uniform, and with the other it makes every
  // barrier under the test slower.
  Value group =
      loadBuiltin(emit, "WorkgroupId", VectorType::get(3, emit.getI32Type()));
  return Span{group ? emit.mul(ExtractOp::create(emit, group, component), size)
                    : emit.sub(value, emit.rem(value, size)),
              isKnown ? emit.i32(most) : emit.sub(size, emit.i32(1)),
              most,
              {}};
}

/// Computes before the loop an op whose operands are fixed but which was not
/// hoisted: a division, or a read through a descriptor that may be unbound.
Spans::Found Spans::computeFixed(Operation *op) {
  bool divides =
      isa<arith::DivUIOp, arith::RemUIOp, arith::DivSIOp, arith::RemSIOp>(op) &&
      op->getResult(0).getType().isSignlessInteger(32);
  // Outside the loop only a value that differs between invocations gets here.
  if (isDefinedOutside(op->getResult(0), loop) ||
      (!divides && !isHarmlessIfBound(op, facts.symbols)))
    return std::nullopt;
  Span span;
  SmallVector<Value> operands;
  for (Value operand : op->getOperands()) {
    Found part = find(operand);
    if (!part || part->extent)
      return std::nullopt;
    operands.push_back(part->base);
    llvm::append_range(span.conditions, part->conditions);
  }
  if (divides) {
    Value isSafe = emit.compare(Predicate::sgt, operands[1], emit.i32(0));
    span.conditions.push_back(isSafe);
    operands[1] = emit.select(isSafe, operands[1], emit.i32(1));
  }
  Truth isBound = sure.isBoundFor(op);
  Type type = op->getResult(0).getType();
  if (isBound.is(false) || (isBound.value && !isStorable(type)))
    return std::nullopt;
  if (isBound.value)
    span.conditions.push_back(isBound.value);
  if (isa<ArrayLengthOp>(op) && op->getDiscardableAttrs().empty()) {
    span.base = getLength(operands.front(), op);
    return span;
  }
  span.base = readIf(isBound, type, [&] {
    Operation *copy = emit.clone(*op);
    copy->setOperands(operands);
    return copy->getResult(0);
  });
  return span;
}

Spans::Span Spans::sum(const Span &a, const Span &b) {
  Span span{emit.add(a.base, b.base), a.extent ? a.extent : b.extent,
            a.most + b.most, a.conditions};
  llvm::append_range(span.conditions, b.conditions);
  if (!a.extent || !b.extent)
    return span;
  span.extent = emit.add(a.extent, b.extent);
  if (span.most > UINT32_MAX) {
    span.conditions.push_back(emit.atMost(a.extent, span.extent));
    span.most = UINT32_MAX;
  }
  return span;
}

Spans::Span Spans::negated(Span span) {
  span.base = emit.sub(
      emit.i32(0), span.extent ? emit.add(span.base, span.extent) : span.base);
  return span;
}

/// Whether a * b is safely below 2^32. In floats, because naga lacks the wide
/// multiplication; their rounding is far smaller than the margin.
static Value fitsProduct(Emitter &emit, Value a, Value b) {
  FloatType type = emit.getF32Type();
  Value left = arith::UIToFPOp::create(emit, type, a);
  Value right = arith::UIToFPOp::create(emit, type, b);
  Value product =
      arith::MulFOp::create(emit, left, right, arith::FastMathFlags::fast);
  return arith::CmpFOp::create(
      emit, arith::CmpFPredicate::OLT, product,
      arith::ConstantFloatOp::create(emit, type, APFloat(4.0e9F)));
}

Spans::Span Spans::scaled(Span span, Value factor) {
  if (std::optional<int64_t> constant = matchConstant(factor);
      constant && *constant < 0) {
    span = negated(span);
    factor = emit.i32(-*constant);
  }
  span.base = emit.mul(span.base, factor);
  if (!span.extent)
    return span;
  span.most *= facts.getRange(factor).umax().getZExtValue();
  if (span.most <= UINT32_MAX) {
    span.extent = emit.mul(span.extent, factor);
    return span;
  }
  span.most = UINT32_MAX;
  Value extent = span.extent;
  span.extent = emit.mul(extent, factor);
  if (std::optional<int64_t> known = matchConstant(extent))
    span.conditions.push_back(emit.atMost(
        factor, emit.i32(UINT32_MAX / std::max<uint32_t>(*known, 1))));
  else if (std::optional<int64_t> fixed = matchConstant(factor))
    span.conditions.push_back(emit.atMost(
        extent, emit.i32(UINT32_MAX / std::max<uint32_t>(*fixed, 1))));
  else
    span.conditions.push_back(fitsProduct(emit, extent, factor));
  return span;
}

Value Spans::getLast(Span &span, bool isSigned) {
  if (!span.extent)
    return span.base;
  Value last = emit.add(span.base, span.extent);
  span.conditions.push_back(emit.compare(
      isSigned ? Predicate::sle : Predicate::ule, span.base, last));
  return last;
}

Spans::Span Spans::between(Value first, Value last, bool isSigned,
                           Span reasons) {
  std::optional<int64_t> low = matchConstant(first);
  std::optional<int64_t> high = matchConstant(last);
  if (low && high && *low <= *high && (isSigned || *low >= 0))
    return {first, emit.i32(*high - *low), static_cast<uint64_t>(*high - *low),
            reasons.conditions};
  reasons.conditions.push_back(
      emit.compare(isSigned ? Predicate::sle : Predicate::ule, first, last));
  return {first, emit.sub(last, first), UINT32_MAX, reasons.conditions};
}

/// Whether a large constant in a mask or a remainder is likely the size of a
/// table. A mask of a loaded word more likely takes a field out of it, and says
/// nothing of the array. Small constants are left to the ranges.
static bool wrapsAroundTable(Operation *op, int64_t constant) {
  return constant > static_cast<int64_t>(kWidestRange) &&
         constant < kLargestTable &&
         (isa<arith::RemUIOp>(op) ||
          (isa<arith::AndIOp>(op) &&
           isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                           arith::XOrIOp>(op->getOperand(0).getDefiningOp())));
}

/// The span of a minimum, a mask or a remainder. One fixed operand limits the
/// result, whatever the other operand is.
Spans::Found Spans::computeCapped(Operation *op) {
  bool commutes = !isa<arith::RemUIOp>(op);
  for (unsigned side : {1, 0}) {
    Found cap =
        side == 1 || commutes ? find(op->getOperand(side)) : std::nullopt;
    if (!cap || cap->extent)
      continue;
    std::optional<int64_t> constant = matchConstant(cap->base);
    if (constant && !wrapsAroundTable(op, *constant))
      continue;
    uint64_t most = constant.value_or(UINT32_MAX);
    if (isa<arith::MinSIOp>(op)) {
      int64_t least =
          facts.getRange(op->getOperand(1 - side)).smin().getSExtValue();
      if (std::abs(least) <= static_cast<int64_t>(kWidestRange))
        return between(emit.i32(least), cap->base, true, *cap);
      continue;
    }
    if (commutes)
      return Span{emit.i32(0), cap->base, most, cap->conditions};
    // A remainder by zero may be anything, and the extent then wraps to cover
    // all numbers.
    return Span{emit.i32(0), emit.sub(cap->base, emit.i32(1)), most,
                cap->conditions};
  }
  return std::nullopt;
}

/// The span of a quotient. `divisor` must not be zero.
Spans::Found Spans::computeQuotient(Span span, Value divisor, bool isSigned) {
  Value last = getLast(span, false);
  if (isSigned)
    span.conditions.push_back(emit.compare(Predicate::sge, last, emit.i32(0)));
  Value first = emit.div(span.base, divisor);
  Value extent = emit.sub(emit.div(last, divisor), first);
  uint64_t most = span.most / matchConstant(divisor).value_or(1) + 1;
  return Span{first, extent, std::min<uint64_t>(most, UINT32_MAX),
              span.conditions};
}

Spans::Found Spans::computeOp(Operation *op) {
  if (isa<arith::TruncIOp>(op))
    return findWide(op->getOperand(0));
  // Clearing the lowest bits rounds down to a multiple.
  if (int64_t unit = isa<arith::AndIOp>(op)
                         ? -matchConstant(op->getOperand(1)).value_or(0)
                         : 0;
      unit > 0 && unit <= static_cast<int64_t>(kWidestRange) &&
      llvm::isPowerOf2_64(unit)) {
    Found whole = find(op->getOperand(0));
    return whole ? Found(scaled(*computeQuotient(*whole, emit.i32(unit), false),
                                emit.i32(unit)))
                 : whole;
  }
  if (isa<arith::MinUIOp, arith::MinSIOp, arith::AndIOp, arith::RemUIOp>(op))
    return computeCapped(op);
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
           arith::ShRUIOp, arith::DivUIOp, arith::ShRSIOp, arith::DivSIOp>(op))
    return std::nullopt;
  Found a = find(op->getOperand(0));
  Found b = a ? find(op->getOperand(1)) : std::nullopt;
  if (!a || !b)
    return std::nullopt;
  if (isa<arith::AddIOp>(op))
    return sum(*a, *b);
  if (isa<arith::SubIOp>(op))
    return sum(*a, negated(*b));
  if (isa<arith::MulIOp>(op)) {
    if (b->extent)
      std::swap(a, b);
    if (b->extent)
      return std::nullopt;
    llvm::append_range(a->conditions, b->conditions);
    return scaled(*a, b->base);
  }

  if (isa<arith::DivUIOp, arith::DivSIOp>(op) &&
      limits.getExact(op->getOperand(1)) && !matchConstant(op->getOperand(1))) {
    Value divisor = limits.getExact(op->getOperand(1));
    a->conditions.push_back(emit.compare(Predicate::sgt, divisor, emit.i32(0)));
    return computeQuotient(*a, emit.max(divisor, emit.i32(1)),
                           isa<arith::DivSIOp>(op));
  }

  int64_t amount = b->extent ? -1 : matchConstant(b->base).value_or(-1);
  if (isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op))
    amount = amount >= 0 && amount < 31 ? int64_t{1} << amount : -1;
  if (amount <= 0)
    return std::nullopt;
  if (isa<arith::ShLIOp>(op))
    return scaled(*a, emit.i32(amount));
  // A range that the analysis knows makes a cheaper test.
  if (Found range = computeFromRange(op->getResult(0));
      range && matchConstant(a->extent ? a->extent : a->base))
    return range;
  return computeQuotient(*a, emit.i32(amount),
                         isa<arith::ShRSIOp, arith::DivSIOp>(op));
}

/// The span of a loop's counter: its first value, and those that pass the
/// loop's test.
Spans::Found Spans::computeCounter(const Counter &counter) {
  const Recurrence &recurrence = counter.recurrence;
  Found first = find(recurrence.first);
  Found bound = find(counter.test.right);
  Found step = find(recurrence.step);
  if (!first || !bound || !step || step->extent ||
      counter.test.predicate == Predicate::eq)
    return std::nullopt;
  std::optional<int64_t> stride = recurrence.getConstantStep();
  bool isSigned = counter.test.isSigned();
  Value firstLast = getLast(*first, isSigned);
  Value boundLast = getLast(*bound, isSigned);
  Span reasons = *step;
  llvm::append_range(reasons.conditions, first->conditions);
  llvm::append_range(reasons.conditions, bound->conditions);

  Predicate predicate = counter.test.predicate;
  bool climbs = llvm::is_contained(
      {Predicate::ult, Predicate::slt, Predicate::ule, Predicate::sle},
      predicate);
  if (predicate == Predicate::ne) {
    if (stride != 1 && stride != -1)
      return std::nullopt;
    // Under `!=` the counter must run into its bound, not start beyond it.
    climbs = stride == 1;
    reasons.conditions.push_back(climbs ? emit.below(firstLast, bound->base)
                                        : emit.below(boundLast, first->base));
  }
  if (stride ? *stride == 0 || climbs != (*stride > 0)
             : climbs == recurrence.subtracts)
    return std::nullopt;

  bool isStrict = !includesBound(predicate);
  int64_t direction = climbs ? 1 : -1;
  Value size = stride ? emit.i32(std::abs(*stride)) : step->base;
  auto order = [&](Value a, Value b) {
    return emit.compare(isSigned ? Predicate::slt : Predicate::ult,
                        climbs ? a : b, climbs ? b : a);
  };
  Value edge = climbs ? boundLast : bound->base;
  Value end = edge;
  if (std::optional<int64_t> fixed = matchConstant(edge); fixed && isStrict)
    end = emit.i32(*fixed - direction);
  else if (isStrict)
    end = emit.sub(edge, emit.i32(direction));
  // Neither the end, nor the step that leaves it, may wrap.
  if (isStrict)
    reasons.conditions.push_back(order(end, edge));
  if (!recurrence.saturation && !(isStrict && stride == direction))
    reasons.conditions.push_back(
        order(end, climbs ? emit.add(end, size) : emit.sub(end, size)));

  // A do-while runs once with its first value, however far past the end that
  // is.
  if (counter.testsNext && first->extent)
    reasons.conditions.push_back(
        emit.compare(isSigned ? Predicate::sle : Predicate::ule,
                     climbs ? firstLast : end, climbs ? end : first->base));

  Span span = climbs ? between(first->base, end, isSigned, reasons)
                     : between(end, firstLast, isSigned, reasons);
  // A counter that starts from one value reaches only every step-th value.
  // Finding the last takes a division, which is only free by a constant.
  if (stride != direction && !first->extent &&
      (stride || limits.getExact(recurrence.step))) {
    Value spare =
        emit.rem(span.extent, stride ? size : emit.max(size, emit.i32(1)));
    span.extent = emit.sub(span.extent, spare);
    if (!climbs)
      span.base = emit.add(span.base, spare);
  }
  return span;
}

Spans::Found Spans::computeCarried(BlockArgument argument) {
  auto owner = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
  if (!owner)
    return std::nullopt;
  bool isInBody = argument.getOwner() == owner.getAfterBody();
  std::optional<Recurrence> recurrence = matchRecurrence(argument);
  if (!recurrence)
    return isInBody
               ? find(owner.getConditionOp().getArgs()[argument.getArgNumber()])
               : std::nullopt;
  // Before its test, the counter also takes the value that fails it.
  std::optional<Counter> counter = matchCounter(owner);
  if (!counter || (!isInBody && !counter->testsNext))
    return std::nullopt;
  Found counted = computeCounter(*counter);
  if (!counted || recurrence->current == counter->recurrence.current)
    return counted;

  // Any other recurrence moves by its own step once for each step of the
  // counter.
  std::optional<int64_t> stride = counter->recurrence.getConstantStep();
  Found first = find(recurrence->first);
  Found step = find(recurrence->step);
  Value size = stride ? emit.i32(std::abs(*stride))
                      : limits.getExact(counter->recurrence.step);
  if (!size || !first || !step || step->extent || recurrence->saturation)
    return std::nullopt;
  if (!stride) {
    counted->conditions.push_back(emit.unequal(size, emit.i32(0)));
    size = emit.max(size, emit.i32(1));
  }
  Span steps{emit.i32(0), emit.div(counted->extent, size),
             counted->most / std::abs(stride.value_or(1)), counted->conditions};
  llvm::append_range(steps.conditions, step->conditions);
  Span moved = scaled(steps, step->base);
  return sum(*first, recurrence->subtracts ? negated(moved) : moved);
}
