// Which values can be undefined and can then be used. Only these get a shadow.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_REACH_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_REACH_H

#include "Origins.h"
#include "Unwritten.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::shader::undefined {

/// What may be undefined in a value, in a function's result, or in memory.
struct Doubt {
  /// Folded.
  llvm::SmallBitVector leaves;
  /// A few, and then kOtherUninit or kOtherLane for the rest.
  SmallVector<Tag, 2> origins;
  /// Whether a leaf may be undefined only in part.
  bool hasBits = false;
};

/// A graph has a node for each value, and edges between ranges of their leaves.
/// Doubt spreads forwards from the origins, and the need for a shadow backwards
/// from the uses. The order of stores and the callers of a function are not
/// told apart. Each query returns null where no shadow is needed.
class Reach {
public:
  Reach(const Program &program, const Origins &origins);

  const Doubt *find(Value value) const { return ifNeeded(value.getImpl(), 0); }
  const Doubt *findResult(Operation *function, unsigned index) const {
    return ifNeeded(function, index);
  }
  /// About what the object holds before it is written.
  const Doubt *findFresh(const Object &object) const {
    return ifNeeded(&object, kFresh);
  }
  /// About what is stored in it.
  const Doubt *findStored(const Object &object) const {
    return ifNeeded(&object, kStored);
  }

  bool isEmpty() const { return needed.none(); }

private:
  enum : uint8_t { kFresh, kStored };
  enum class Bits : uint8_t { Dropped, Kept, Made };

  struct Range {
    unsigned node, first, count;
  };
  /// Leaf by leaf, or from each leaf to all if it `spreads`.
  struct Edge {
    Range from, to;
    Bits bits;
    bool spreads;
  };

  const Doubt *ifNeeded(const void *key, unsigned index) const;
  Range getNode(const void *key, unsigned index, Type type);
  Range getNode(Value value) {
    return getNode(value.getImpl(), 0, value.getType());
  }
  /// The ranges of a node of its object that `part` may be.
  SmallVector<Range> getNodes(const Part &part, unsigned which);

  void link(Range from, Range to, Bits bits = Bits::Kept);
  void linkRule(Operation *op);
  void linkTouch(Operation *op, const Touch &touch);
  void linkCall(Operation *op, func::FuncOp callee);
  void linkFlows(Operation *op);
  void visit(Operation *op, FunctionOpInterface function);

  void seed(Range range, Tag tag);
  bool carries(const Edge &edge) const;
  bool transfer(const Edge &edge);
  void spreadDoubt();
  void spreadNeed();

  const Program &program;
  const Origins &origins;
  Leaves &leaves;
  UnwrittenReads reads;
  DenseMap<std::pair<const void *, unsigned>, unsigned> numbers;
  std::vector<Doubt> doubts;
  std::vector<Edge> edges;
  std::vector<Range> used;
  BitVector needed;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_REACH_H
