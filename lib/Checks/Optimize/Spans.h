// Writes the test, before a loop, that an index stays in bounds throughout it.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SPANS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SPANS_H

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
        const Uniformity *uniformity, BuiltinLoader loadBuiltin);

  /// Adds to the test that `index` is always below `length`, if that can be
  /// said.
  bool requireBelow(Value index, Value length);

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
  Found compute(Value value);
  Found computeOp(Operation *op);
  Found computeFixed(Operation *op);
  Found computeCounter(const Counter &counter);
  Found computeCarried(BlockArgument argument);
  Found computeCapped(Operation *op);
  Found computeFromRange(Value value);
  Found computeBuiltin(Value value);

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
  const Uniformity *uniformity;
  BuiltinLoader loadBuiltin;
  SureUse sure;
  DenseMap<Value, Found> known;
  DenseMap<Value, Attribute> constants;
  unsigned depth = 0;
  SetVector<Value> required;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_SPANS_H
