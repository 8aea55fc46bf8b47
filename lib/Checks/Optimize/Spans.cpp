#include "Spans.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// A value that is only known by its range counts as all of it. Past this
/// width, the test would hardly ever pass.
constexpr uint64_t kWidestRange = 1 << 16;
/// A loop that has failed runs to its end before it is replayed.
constexpr int64_t kMostIterations = 1 << 20;
constexpr unsigned kDeepestSearch = 64;
/// An index with more conditions than this is cheaper to check.
constexpr size_t kMostConditions = 32;

static bool includesBound(Predicate predicate) {
  return llvm::is_contained(
      {Predicate::ule, Predicate::sle, Predicate::uge, Predicate::sge},
      predicate);
}

Spans::Spans(Emitter &emit, scf::WhileOp loop, const Facts &facts,
             const Uniformity *uniformity, BuiltinLoader loadBuiltin)
    : emit(emit), loop(loop), facts(facts), uniformity(uniformity),
      loadBuiltin(loadBuiltin),
      sure(&*emit.getInsertionPoint(), facts.symbols, &emit,
           [this](Value value) { return getWitness(value); }) {}

/// A test for the workgroup must not ask whether this invocation uses a
/// descriptor. It asks about the first one, where a barrier shows that the
/// first comes to the loop.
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
  Found span = name == "GlobalInvocationId" && !facts.workgroupSize.empty()
                   ? find(value)
                   : std::nullopt;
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
  return readIf(sure.isBoundFor(user), emit.getI32Type(), [&] {
    return ArrayLengthOp::create(emit, buffer).getResult();
  });
}

Spans::Found Spans::find(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (depth == kDeepestSearch)
    return std::nullopt;
  ++depth;
  Found span = compute(value);
  if (span && span->conditions.size() > kMostConditions)
    span = std::nullopt;
  if (!span && value.getType().isSignlessInteger(32))
    span = computeFromRange(value);
  --depth;
  return known[value] = span;
}

Spans::Found Spans::computeFromRange(Value value) {
  if (Value ceiling = facts.getCeiling(value, loop)) {
    if (Found top = find(ceiling); top && !top->extent)
      return Span{emit.i32(0), emit.sub(top->base, emit.i32(1)), UINT32_MAX,
                  top->conditions};
  }
  // That an index is stored in a narrow type says nothing of its array's
  // length.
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
  if (name != "GlobalInvocationId" || facts.workgroupSize.empty())
    return std::nullopt;
  int64_t size = facts.workgroupSize[component];
  // Both give the same number, but a driver sees only the first to be
  // uniform, and makes every barrier under the test pay for the second.
  Value group =
      loadBuiltin(emit, "WorkgroupId", VectorType::get(3, emit.getI32Type()));
  return Span{group ? emit.mul(ExtractOp::create(emit, group, component),
                               emit.i32(size))
                    : emit.sub(value, emit.rem(value, emit.i32(size))),
              emit.i32(size - 1),
              static_cast<uint64_t>(size) - 1,
              {}};
}

/// An op on fixed values that could not be hoisted, as a division or a read
/// through a descriptor that may be unbound cannot.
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

/// An op whose one fixed operand bounds it, whatever the other is.
Spans::Found Spans::computeCapped(Operation *op) {
  bool commutes = !isa<arith::RemUIOp>(op);
  for (unsigned side : {1, 0}) {
    Found cap =
        side == 1 || commutes ? find(op->getOperand(side)) : std::nullopt;
    if (!cap || cap->extent || matchConstant(cap->base))
      continue;
    if (isa<arith::MinSIOp>(op)) {
      int64_t least =
          facts.getRange(op->getOperand(1 - side)).smin().getSExtValue();
      if (std::abs(least) <= static_cast<int64_t>(kWidestRange))
        return between(emit.i32(least), cap->base, true, *cap);
      continue;
    }
    if (commutes)
      return Span{emit.i32(0), cap->base, UINT32_MAX, cap->conditions};
    // By zero the extent wraps to all numbers, as it should.
    return Span{emit.i32(0), emit.sub(cap->base, emit.i32(1)), UINT32_MAX,
                cap->conditions};
  }
  return std::nullopt;
}

Spans::Found Spans::computeOp(Operation *op) {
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
  Value last = getLast(*a, false);
  if (isa<arith::ShRSIOp, arith::DivSIOp>(op))
    a->conditions.push_back(emit.compare(Predicate::sge, last, emit.i32(0)));
  Value first = emit.div(a->base, emit.i32(amount));
  return Span{first, emit.sub(emit.div(last, emit.i32(amount)), first),
              a->most / amount + 1, a->conditions};
}

/// The values that pass the loop's test, and the first one.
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
    // It must meet the bound on its way, not start beyond it.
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
  // A counter that starts from one value reaches only every step-th one.
  if (stride && *stride != direction && !first->extent) {
    Value spare = emit.rem(span.extent, size);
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

  // Another value moves by its own step for each step of the counter.
  std::optional<int64_t> stride = counter->recurrence.getConstantStep();
  Found first = find(recurrence->first);
  Found step = find(recurrence->step);
  if (!stride || !first || !step || step->extent || recurrence->saturation)
    return std::nullopt;
  Span steps{emit.i32(0),
             emit.div(counted->extent, emit.i32(std::abs(*stride))),
             counted->most / std::abs(*stride), counted->conditions};
  llvm::append_range(steps.conditions, step->conditions);
  Span moved = scaled(steps, step->base);
  return sum(*first, recurrence->subtracts ? negated(moved) : moved);
}

/// The constant that `value` folds to; null if there is none.
Attribute Spans::evaluate(Value value) {
  Operation *op = value.getDefiningOp();
  if (Attribute number; matchPattern(value, m_Constant(&number)))
    return number;
  if (auto found = constants.find(value); found != constants.end())
    return found->second;
  if (!op || !isa<arith::ArithDialect>(op->getDialect()) ||
      op->getNumResults() != 1 || depth == kDeepestSearch)
    return {};
  ++depth;
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(evaluate(operand)))
      break;
  SmallVector<OpFoldResult> results;
  Attribute result;
  if (!llvm::is_contained(operands, Attribute())) {
    // A fold may change the op, so it gets a copy.
    Operation *copy = op->clone();
    if (succeeded(copy->fold(operands, results)) && !results.empty())
      result = isa<Value>(results[0]) ? evaluate(cast<Value>(results[0]))
                                      : cast<Attribute>(results[0]);
    copy->erase();
  }
  --depth;
  return constants[value] = result;
}

bool Spans::adoptUnlessFalse(ArrayRef<Value> conditions) {
  if (llvm::any_of(conditions, [&](Value condition) {
        auto holds = dyn_cast_if_present<BoolAttr>(evaluate(condition));
        return holds && !holds.getValue();
      }))
    return false;
  required.insert_range(conditions);
  return true;
}

Value Spans::getFixed(Value value) {
  Found span = find(value);
  if (!span || span->extent)
    return {};
  adopt(*span);
  return span->base;
}

bool Spans::requireBelow(Value index, Value length) {
  Found span =
      index.getType().isSignlessInteger(32) ? find(index) : std::nullopt;
  // A test that can never pass would cost the other checks their fast loop.
  if (span && span->extent && matchConstant(span->extent) &&
      facts.getRange(length).umax().ule(span->most))
    return false;
  Value limit = span ? getFixed(length) : Value();
  if (!limit)
    return false;
  SmallVector<Value, 2> conditions = span->conditions;
  conditions.push_back(emit.below(span->base, limit));
  if (span->extent)
    conditions.push_back(emit.below(span->extent, emit.sub(limit, span->base)));
  return adoptUnlessFalse(conditions);
}

bool Spans::require(Value condition) {
  if (Value fixed = getFixed(condition)) {
    add(fixed);
    return true;
  }
  std::optional<Comparison> test = matchComparison(condition);
  if (test &&
      (test->predicate == Predicate::ugt || test->predicate == Predicate::sgt))
    test = test->swapped();
  if (!test ||
      (test->predicate != Predicate::ult &&
       test->predicate != Predicate::slt) ||
      !requireBelow(test->left, test->right))
    return false;
  if (test->isSigned())
    add(emit.compare(Predicate::sge, getFixed(test->right), emit.i32(0)));
  return true;
}

bool Spans::requireFewIterations() {
  std::optional<Counter> counter = matchCounter(loop);
  if (!counter || !counter->recurrence.getConstantStep())
    return false;
  Found span = computeCounter(*counter);
  if (!span)
    return false;
  adopt(*span);
  add(emit.below(span->extent, emit.i32(kMostIterations)));
  return true;
}

bool Spans::endsWithin(int64_t count) {
  std::optional<Counter> counter = matchCounter(loop);
  if (!counter)
    return false;
  std::optional<int64_t> first = matchConstant(counter->recurrence.first);
  std::optional<int64_t> bound = matchConstant(counter->test.right);
  std::optional<int64_t> step = counter->recurrence.getConstantStep();
  if (!first || !bound || !step)
    return false;
  auto widen = [&](int64_t number) -> int64_t {
    return counter->test.isSigned() ? number : static_cast<uint32_t>(number);
  };
  return std::abs(widen(*bound) - widen(*first)) +
             includesBound(counter->test.predicate) <=
         count * std::abs(*step);
}

Value Spans::finish() {
  Value all = emit.boolean(true);
  for (Value condition : required)
    all = emit.bitAnd(all, condition);
  return all;
}
