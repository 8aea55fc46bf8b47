// Upper limits of integers, as formulas over specialization constants.
//
// We do not know such a constant, but the driver does. So we write down the
// largest value that an index can take, such as `(ROWS - 1) * 17 + 16`, and
// compare it with the array's length. The driver folds the comparison to true
// or false, and drops the check if it is true.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_CONSTANTLIMITS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_CONSTANTLIMITS_H

#include "Facts.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// A condition on constants alone, under which one check cannot fail.
struct Waiver {
  /// Null if there is no such condition.
  Value holds;
  /// Whether it rests on a value that is only known at run time, so that a
  /// test at run time may pass where this one fails.
  bool isRough = false;

  bool isExact() const { return holds && !isRough; }
};

/// The size of the workgroups of `entry`, as three numbers or names of
/// specialization constants. Empty if it cannot be told.
ArrayRef<Attribute> findWorkgroupExtents(EntryOp entry);

/// Writes its formulas at the start of one function.
class ConstantLimits {
public:
  /// A limit of this much or more means "unknown". That keeps the formulas
  /// from overflowing, and no workgroup or local array is so long in practice.
  static constexpr uint32_t kUnknown = 0xffff;

  /// `workgroupExtents` is empty if it is not clear which entry point runs
  /// `function`.
  ConstantLimits(const Facts &facts, FunctionOpInterface function,
                 ArrayRef<Attribute> workgroupExtents);

  /// Both use the facts that hold where `facts` stands in its walk, and after
  /// the walk those that hold everywhere. Either may find nothing.
  Waiver findWaiver(Operation *check);
  Value findLimit(Value value);

  /// A copy of `value` if it is made of constants alone, or else null.
  Value getExact(Value value, unsigned depth = 0);

  /// The workgroup's size along `axis`; null if it cannot be told.
  Value getWorkgroupExtent(int64_t axis);

  /// A condition on constants under which `check` never runs, or `waiver`
  /// holds. Both that and the result may be null.
  Value findExcuse(Operation *check, Value waiver);

private:
  /// An i32 is at most `most`, as an unsigned number, if that is below
  /// kUnknown. So an integer with a known limit is never negative.
  struct Limit {
    /// Null if nothing is known for any constants.
    Value most;
    /// The largest that `most` itself can be.
    uint64_t ceiling = UINT32_MAX;
    /// Whether the integer equals `most`, however large that is.
    bool isExact = false;

    explicit operator bool() const { return static_cast<bool>(most); }
  };

  Value findSkip(Block *arm);
  Value findDenial(Value condition, bool value, unsigned depth = 0);
  Value either(Value a, Value b);

  Limit find(Value value);
  Limit findByForm(Value value);
  Limit findForBuiltin(Value value);
  Limit findForArithmetic(Operation *op);
  Limit findForDivision(Operation *op);
  Limit findForDifference(Value a, Value b);
  Limit findForCarried(BlockArgument argument);
  Limit findForCounter(const Counter &counter, bool isInBody);

  Limit number(uint64_t value);
  Limit capped(Limit limit);
  Limit sum(Limit a, Limit b);
  Limit product(Limit a, Limit b);
  Limit smaller(Limit a, Limit b);
  Limit larger(Limit a, Limit b);
  Limit lessOne(Limit limit);
  Limit onlyIf(Value condition, Limit limit);
  Limit onlyIfKnown(Limit other, Limit limit);

  template <typename Op>
  Value make(Value a, Value b);
  Value below(Value a, Value b);

  const Facts &facts;
  Emitter emit;
  ArrayRef<Attribute> extents;
  bool hasSymbols = false;
  Value truth;
  DenseMap<Value, Value> exact;
  DenseMap<uint64_t, Value> numbers;
  DenseMap<std::tuple<TypeID, Value, Value>, Value> made;

  /// The state of one question.
  DenseMap<Value, Limit> found;
  bool isRough = false;
};

/// Whether `get` reads a constant, and not something like an undefined value.
bool isConstantDefinition(GetOp get, const SymbolTable &symbols);

/// Makes `check` pass whenever `holds`, and changes nothing else about it.
void waive(Operation *check, Value holds);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_CONSTANTLIMITS_H
