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
  /// With `uniformity`, the spans cover all invocations of the workgroup, so
  /// that they all get the same answer from the test. `emit` writes before the
  /// loop.
  Spans(Emitter &emit, scf::WhileOp loop, const Facts &facts,
        ConstantLimits &limits, const Uniformity *uniformity,
        BuiltinLoader loadBuiltin);

  /// Adds to the test that `index` is below `length` throughout the loop. Like
  /// the other functions named `require`, it returns false if no test can show
  /// that.
  bool requireBelow(Value index, Value length);

  /// Calls `requirement`, which adds conditions to the test and says whether it
  /// succeeded. If it did not, they are dropped. Otherwise they count only
  /// while `excuse` is false. `excuse` may be null.
  bool requireUnless(Value excuse, function_ref<bool()> requirement);

  /// Adds to the test that `condition` holds throughout the loop.
  bool require(Value condition);

  /// Adds to the test that the loop ends soon. The loop must have a counter.
  bool requireFewIterations();

  /// Whether the loop is known to run at most `count` times.
  bool endsWithin(int64_t count);

  /// A *fixed* value is the same in every iteration. Gives such a value as
  /// computed before the loop, and null for any other.
  Value getFixed(Value value);

  /// Adds to the test that the descriptor which `op` uses is bound.
  bool requireBound(Operation *op);

  /// The length of `buffer`, which must be fixed. requireBound must have
  /// succeeded for `user`, an access of that buffer.
  Value getLength(Value buffer, Operation *user);

  bool hasSpan(Value value) { return find(value).has_value(); }

  void add(Value condition) { required.insert(condition); }

  /// The whole test, as one i1.
  Value finish();

private:
  struct Span {
    Value base;
    /// Null for a value that is fixed.
    Value extent;
    /// The most that the extent can be.
    uint64_t most = 0;
    /// The span is right only if all these hold.
    SmallVector<Value, 2> conditions;
  };
  using Found = std::optional<Span>;

  static constexpr unsigned kDeepestSearch = 64;
  static bool includesBound(arith::CmpIPredicate predicate);
  static Value matchLoopBound(Value value);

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
