// Writes the test, before a loop, that an index stays in bounds throughout it.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SPANS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SPANS_H

#include "ConstantLimits.h"
#include "Facts.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "SureUse.h"

namespace mlir::shader {

/// Emits a load of a builtin, or gives null if it cannot.
using BuiltinLoader = function_ref<Value(Emitter &, StringRef name, Type)>;

/// Bounds each i32 of a loop nest by a *span*: the value is base + d, modulo
/// 2^32, for some d from 0 to extent. Bases may wrap as the program's own
/// arithmetic does; only extents must not, and the test says so.
class Spans {
public:
  /// With `uniformity`, the spans cover the whole workgroup, so that all its
  /// invocations get the same answer.
  /// `emit` stands before the loop.
  Spans(Emitter &emit, scf::WhileOp loop, const Facts &facts,
        ConstantLimits &limits, const Uniformity *uniformity,
        BuiltinLoader loadBuiltin);

  /// Adds to the test that `index` is always below `length`, if that can be
  /// said.
  bool requireBelow(Value index, Value length);

  /// Calls `requirement`, which adds to the test and says whether it could.
  /// What it adds does not count if it could not, nor while `excuse` holds,
  /// which may be null.
  bool requireUnless(Value excuse, function_ref<bool()> requirement);

  /// Adds that `condition` always holds, if that can be said.
  bool require(Value condition);

  /// Adds that the loop ends after few iterations, if it counts them.
  bool requireFewIterations();

  /// Whether the loop is known to run at most `count` times.
  bool endsWithin(int64_t count);

  /// `value` as it is before the loop, if it is the same throughout.
  Value getFixed(Value value);

  /// Adds that the descriptor of `op` is bound, if that can be said.
  bool requireBound(Operation *op);

  /// The length of `buffer`, which is fixed, and for whose access `user`
  /// requireBound has succeeded.
  Value getLength(Value buffer, Operation *user);

  bool hasSpan(Value value) { return find(value).has_value(); }

  void add(Value condition) { required.insert(condition); }

  /// All that was required, as one value.
  Value finish();

private:
  struct Span {
    Value base;
    /// Null for a value that is fixed.
    Value extent;
    /// The most that the extent can be.
    uint64_t most = 0;
    /// What the span rests on.
    SmallVector<Value, 2> conditions;
  };
  using Found = std::optional<Span>;

  Found find(Value value);
  Found findWide(Value value);
  Found compute(Value value);
  Found computeOp(Operation *op);
  Found computeFixed(Operation *op);
  Found computeCounter(const Counter &counter);
  Found computeCarried(BlockArgument argument);
  Found computeCapped(Operation *op);
  Found computeQuotient(Span span, Value divisor, bool isSigned);
  Found computeFromRange(Value value);
  Found computeFromLimit(Value value);
  Found computeWide(Value value);
  Found computeBuiltin(Value value);

  bool isWiderThanRange(const Span &span, Value value);
  Attribute evaluate(Value value);
  bool adoptUnlessFalse(ArrayRef<Value> conditions);

  Value getWitness(Value value);
  Value readIf(Truth isBound, Type type, function_ref<Value()> read);

  Span sum(const Span &a, const Span &b);
  Span negated(Span span);
  Span scaled(Span span, Value factor);
  /// The last value of `span`, on the condition that it does not wrap.
  Value getLast(Span &span, bool isSigned);
  Span between(Value first, Value last, bool isSigned, Span reasons);
  void adopt(const Span &span) { required.insert_range(span.conditions); }

  Emitter &emit;
  scf::WhileOp loop;
  const Facts &facts;
  ConstantLimits &limits;
  const Uniformity *uniformity;
  BuiltinLoader loadBuiltin;
  SureUse sure;
  /// The second holds the spans of 64-bit values, which start at zero.
  DenseMap<Value, Found> known, knownWide;
  DenseMap<Value, Attribute> constants;
  /// By buffer, and by the condition under which it is read.
  DenseMap<std::pair<Value, Value>, Value> lengths;
  unsigned depth = 0;
  SetVector<Value> required;
  llvm::MapVector<Value, SetVector<Value>> excused;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SPANS_H
