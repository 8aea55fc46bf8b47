// The part of Spans that turns spans into the test before a loop.

#include "Spans.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// A speculated loop runs to its end even after a bad index, and only then is
/// replayed. So it must not be longer than this.
constexpr int64_t kMostIterations = 1 << 20;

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

bool Spans::requireUnless(Value excuse, function_ref<bool()> requirement) {
  SetVector<Value> own = std::exchange(required, {});
  bool isPossible = requirement();
  std::swap(own, required);
  if (isPossible)
    (excuse ? excused[excuse] : required).insert_range(own);
  return isPossible;
}

Value Spans::getFixed(Value value) {
  Found span = find(value);
  if (!span || span->extent)
    return {};
  adopt(*span);
  return span->base;
}

bool Spans::requireBelow(Value index, Value length) {
  // For `a[i]` in a loop over `i < n`, one comparison will do. A longer step
  // may stop short of n, so it takes the full test.
  std::optional<Recurrence> counter = matchRecurrence(index);
  Value bound = counter && counter->getConstantStep() == 1 &&
                        !isDefinedOutside(index, loop)
                    ? matchLoopBound(index)
                    : Value();
  if (Found end = bound ? find(bound) : std::nullopt; end && !end->extent) {
    Value limit = getFixed(length);
    if (limit)
      end->conditions.push_back(emit.atMost(end->base, limit));
    return limit && adoptUnlessFalse(end->conditions);
  }

  bool isWide = !index.getType().isSignlessInteger(32);
  Found span = isWide ? findWide(index) : find(index);
  // A test that can never pass would cost the other checks their fast loop.
  if (span && span->extent && matchConstant(span->extent) &&
      facts.getRange(length).umax().ule(span->most))
    return false;
  Value limit = span ? getFixed(length) : Value();
  if (!limit)
    return false;
  // A long length only gets shorter by this, so the test stays safe.
  if (isWide)
    limit = emit.resize(limit, emit.getI32Type());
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
    add(emit.compare(Predicate::sge, getFixed(test->right),
                     emit.like(test->right, 0)));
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
  auto conjoin = [&](ArrayRef<Value> conditions) {
    Value all = emit.boolean(true);
    for (Value condition : conditions)
      all = emit.bitAnd(all, condition);
    return all;
  };
  SetVector<Value> all = required;
  for (auto &[excuse, conditions] : excused) {
    conditions.set_subtract(required);
    all.insert(emit.bitOr(excuse, conjoin(conditions.getArrayRef())));
  }
  return conjoin(all.getArrayRef());
}
