// How the values of a loop move from one iteration to the next.

#ifndef SHADERDIALECT_ANALYSIS_INDUCTION_H
#define SHADERDIALECT_ANALYSIS_INDUCTION_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

/// `left predicate right`, which is known to hold.
struct Comparison {
  arith::CmpIPredicate predicate;
  Value left, right;

  Comparison swapped() const;
  bool isSigned() const;
};

/// What it means that `condition` is `value`, if it compares two integers.
std::optional<Comparison> matchComparison(Value condition, bool value = true);

std::optional<int64_t> matchConstant(Value value);

/// Whether the test of `loop` always fails.
bool runsOnce(scf::WhileOp loop);

bool isDefinedOutside(Value value, Operation *op);

/// A value that a loop carries, and changes by the same step each time.
struct Recurrence {
  scf::WhileOp loop;
  /// Its name in the before region, and the value that it gets next.
  BlockArgument current;
  Value first, next;
  /// Defined outside the loop.
  Value step;
  bool subtracts = false;
  /// Set if the value stops at this bound instead of passing it.
  Value saturation;

  /// The step with its sign, if it is a constant.
  std::optional<int64_t> getConstantStep() const;
};

/// For an argument of either region of a loop.
std::optional<Recurrence> matchRecurrence(Value value);

/// The argument of the before region that `value` is, passed on or not.
BlockArgument getCarried(Value value);

/// The recurrence that decides whether a loop goes on.
struct Counter {
  Recurrence recurrence;
  /// Holds of the counter, on the left, for as long as the loop goes on. The
  /// right side is defined outside the loop.
  Comparison test;
  /// Whether the test is on the next value, as at the end of a do-while.
  bool testsNext;
};

std::optional<Counter> matchCounter(scf::WhileOp loop);

/// The counter of a loop that constants alone describe.
struct ConstantCounter {
  int64_t first, bound, step;
};

std::optional<ConstantCounter> matchConstantCounter(scf::WhileOp loop);

/// The words of a loop's control mask, such as `Unroll`; empty if it has none.
SmallVector<StringRef> getLoopHints(scf::WhileOp loop);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_INDUCTION_H
