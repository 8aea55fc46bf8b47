// A variable pointer may be stepped, chosen, stored, passed and returned, and
// then no longer shows which element it stands at. So a *position* travels with
// it: its index, and the length of its array. Whoever follows the pointer
// compares the two.
//
// Values that cross regions go through variables meanwhile, each with a second
// variable for the position. Nothing recurses, so a private variable can carry
// the position of each parameter and result.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_POINTERPOSITIONS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_POINTERPOSITIONS_H

#include "ShaderDialect/Transforms/Globals.h"
#include "Subjects.h"

namespace mlir::shader::bounds {

/// Whether `pointer` is the address of a global or of a local variable.
bool isDeclared(Value pointer);
bool isParameter(Value pointer);
/// OpPtrAccessChain, and a select. `op` may be null.
bool isStep(Operation *op);
bool isChoice(Operation *op);

/// The operands of an access chain from a `pointer`, as shader.access takes
/// them; nothing if it cannot.
std::optional<SmallVector<OpFoldResult>>
toAccessIndices(Emitter &emit, Type pointer, ValueRange operands);

class PointerPositions {
public:
  /// The components of a position, which is a vector<4xi32>. If an index on the
  /// way to the element was bad, it keeps that index and its length.
  static constexpr int64_t kIndex = 0, kLength = 1;
  /// 1 if a step moves the index, and otherwise 0.
  static constexpr int64_t kMoves = 2;
  /// The length of the runtime array that ends what the pointer leads to.
  static constexpr int64_t kTail = 3;

  /// Where the pointers that may meet in one value come from.
  struct Targets {
    /// The arrays, or the first three of them.
    SmallVector<Place, 0> places;
    /// Whether each is a buffer, or the array that ends one.
    bool endBuffers = true;
    /// Whether the position is right for each, after any step.
    bool areKnown = true;
  };

  /// Computes a position beside each pointer that needs one.
  void track(Globals &globals);

  /// Null if `pointer` has none.
  Value get(Value pointer) const { return positions.lookup(pointer); }

  /// For a pointer that has a position.
  const Targets &getTargets(Value pointer) const {
    return targets.at(groups.at(pointer));
  }

  /// Brings the variables back to SSA. No position is valid afterwards.
  void finish();

private:
  friend class PositionTracker;

  DenseMap<Value, Value> positions;
  DenseMap<Value, const void *> groups;
  DenseMap<const void *, Targets> targets;
  SetVector<Operation *> changedFunctions;
};

} // namespace mlir::shader::bounds

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_POINTERPOSITIONS_H
