// Writes the code that makes, takes apart and combines shadows.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_SHADOWBUILDER_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_SHADOWBUILDER_H

#include "Origins.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader::undefined {

/// The least and the most that an integer may be, whatever its undefined bits
/// are. Both have the type of the plane of known bits. If they are signed, the
/// sign is flipped, so that they are ordered as unsigned numbers.
struct Bounds {
  Value least = nullptr, most = nullptr;
  bool isSigned = false;
};

/// The planes of one value. A null plane is all zeros, so a value without a tag
/// is defined, and a leaf with a tag but no known bits is undefined as a whole.
struct Shadow {
  Value &operator[](Plane plane) { return plane == Plane::Tag ? tag : known; }
  Value operator[](Plane plane) const {
    return plane == Plane::Tag ? tag : known;
  }

  Value tag, known;
  /// Null unless they say more than the planes. They are no plane themselves,
  /// so they pass through no memory, branch or call.
  Bounds bounds = {};
};

/// Its members take a null plane, and give one where they can. A `type` is that
/// of the program's value.
class ShadowBuilder : public Emitter {
public:
  ShadowBuilder(Operation *op, Leaves &leaves, const SymbolTable &symbols)
      : Emitter(op), leaves(leaves), symbols(symbols) {}

  /// Where leaves are this few, code for each is better than a loop.
  static constexpr unsigned kFewLeaves = 64;
  bool hasFewLeaves(Type type) {
    unsigned count = leaves.countInFull(type);
    return count != 0 && count <= kFewLeaves;
  }

  Value orZero(Value value, Type type, Plane plane = Plane::Tag) {
    return value ? value : zero(leaves.getShadowType(type, plane));
  }
  Value isSet(Value tag) { return unequal(tag, like(tag, 0)); }
  /// `value` where `condition` holds, and zero elsewhere.
  Value onlyIf(Value condition, Value value) {
    return value ? select(condition, value, zero(value.getType())) : value;
  }
  /// A tag that is set where either is. A scalar joins each component.
  Value join(Value a, Value b);
  /// A scalar in each component, if `shape` is a vector.
  Value spread(Value value, Type shape);

  Value extract(Value value, ArrayRef<int64_t> path);
  /// A plane from its leaves, in full.
  Value assemble(Type type, Plane plane, ArrayRef<Value> parts);
  /// The tags of a value that is undefined as a whole.
  Value splat(Type type, Tag tag);
  /// Stores those at `pointer`.
  void fill(Value pointer, Type type, Tag tag);
  /// One tag that is set if that of any leaf is.
  Value joinAll(Value tags, Type type);

  /// Whether `tag` is `origin`. For one that stands for others, whether it is
  /// of that kind and none of `listed`.
  Value isFrom(Value tag, Tag origin, ArrayRef<Tag> listed);

  /// The number of elements, columns or components.
  Value getLength(Type composite);
  /// The index of `step` within its length. Where the program's is not, the
  /// access has no meaning, and `isInside` becomes false; null is true.
  Value clampIndex(const Part::Step &step, Value &isInside);

  Leaves &leaves;

private:
  void forEachSmallPart(Value pointer, Type type,
                        function_ref<void(Value, Type)> body);

  const SymbolTable &symbols;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_SHADOWBUILDER_H
