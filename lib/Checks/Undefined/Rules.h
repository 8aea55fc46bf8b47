// How each op passes undefinedness on, and which ops use a value. The analysis
// and the instrumentation both go by this one description.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_RULES_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_RULES_H

#include "Leaves.h"

namespace mlir::shader::undefined {

enum class RuleKind : uint8_t {
  /// The op is not understood, or takes nothing that can be undefined.
  Defined,
  /// Each leaf of a result is undefined if one of its `inputs` is.
  Gather,
  /// The same, where the inputs are the same component of each operand.
  Lanewise,
  /// A minimum, a maximum or a clamp of integers, which a bound may settle.
  Extreme,
  /// A remainder by any integer, which a divisor of 1 settles.
  Modulus,

  // These move leaves with their known bits.
  Copy,
  /// Each leaf of a result is its one input.
  Move,
  Extract,
  Insert,
  Construct,
  Select,
  ExtractDynamic,
  InsertDynamic,

  // These know which bits of an integer reach which.
  And,
  Or,
  /// A sum, a difference or an exclusive or. Carries are not followed.
  Sum,
  Product,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  /// An unsigned quotient or remainder by a power of two.
  Quotient,
  Remainder,
  Resize,
  ResizeSigned,
  /// The instruction itself moves the undefined bits of the first operands.
  BitField,
  Compare,
  /// Between few wide leaves and many narrow ones.
  Repack,

  // These look at other components or invocations.
  Any,
  All,
  VoteAny,
  VoteAll,
  /// The value of another invocation.
  Exchange,
  /// A reduction or a scan.
  Scan,
};

struct Rule {
  struct Input {
    unsigned operand, leaf;
  };

  /// Whether known bits of the operands can give the result some.
  bool keepsBits() const {
    return kind >= RuleKind::Copy && kind != RuleKind::Compare &&
           (kind <= RuleKind::Repack || kind == RuleKind::Exchange);
  }

  RuleKind kind = RuleKind::Defined;
  /// Whether the result can have known bits even if no operand has. For a
  /// Select, this holds only of an undefined condition.
  bool makesBits = false;
  /// For Gather and Move: for each leaf of each result in turn.
  SmallVector<SmallVector<Input, 1>> inputs = {};
  /// For Extract and Insert.
  Path position = {};
};

/// For an op without regions that touches no memory and is no call.
Rule getRule(Operation *op, Leaves &leaves);

/// The operands of an Insert or an InsertDynamic.
struct Insertion {
  unsigned whole, part;
};
Insertion getInsertion(Operation *op);

/// Which of its integers an op picks.
struct Extreme {
  bool isMax, isSigned;
};
/// For a minimum or a maximum, of operands, of invocations or as an atomic. A
/// clamp is a maximum, and then the minimum with its third operand.
std::optional<Extreme> getExtreme(Operation *op);

/// The components that a vector shuffle leaves undefined; empty for other ops.
BitVector getUndefinedComponents(Operation *op);

/// Whether `op` reads an invocation that its last operand chooses.
bool choosesLane(Operation *op);

/// An operand that must be defined.
struct Use {
  enum class Kind : uint8_t {
    Branch,
    Address,
    Store,
    /// A divisor or the amount of a shift. It is no finding, but no other check
    /// may blame it for the value that it happens to have.
    Excused
  };
  Kind kind;
  Value value;
  /// For a store, the pointer or the image; null for the counts of a mesh.
  Value target = nullptr;
  /// How many of the first leaves matter.
  unsigned count = UINT_MAX;
};

SmallVector<Use, 2> getUses(Operation *op);

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_RULES_H
