// The scalars of a type, in order. Undefinedness is followed for each.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_LEAVES_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_LEAVES_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader::undefined {

/// A shadow has up to two values, each of the shape of what it describes.
enum class Plane : uint8_t {
  /// Zero for a defined leaf, or else the number of its origin.
  Tag,
  /// The bits of a leaf with a tag that are defined nevertheless.
  Known,
};
constexpr std::array kPlanes{Plane::Tag, Plane::Known};

/// The indices that lead to a part of a composite.
using Path = SmallVector<int64_t, 4>;

inline bool isComposite(Type type) {
  return isa<StructType, ArrayType, MatrixType, VectorType>(type);
}

/// A leaf is a number, a pointer or a cooperative matrix. Leaves are counted in
/// two ways: *folded*, where an array stands for one element, and *in full*.
class Leaves {
public:
  /// Zero for a type that is not followed, such as an image.
  unsigned countFolded(Type type) { return get(type).folded; }
  /// Zero if there are very many, or a specialization constant decides.
  unsigned countInFull(Type type) { return get(type).full; }
  /// Whether the two counts are of the same leaves.
  bool isFlat(Type type) { return countFolded(type) == countInFull(type); }

  /// The first leaf of part `index`.
  unsigned findFolded(Type composite, int64_t index);
  unsigned findInFull(Type composite, int64_t index);

  /// The path to each leaf, in full.
  static SmallVector<Path> getPaths(Type type);

  /// `type` with an integer in place of each leaf, and with no layout.
  Type getShadowType(Type type, Plane plane);

private:
  struct Counts {
    unsigned folded = 0, full = 0;
  };
  Counts get(Type type);
  Counts compute(Type type);

  DenseMap<Type, Counts> counts;
  std::array<DenseMap<Type, Type>, 2> shadowTypes;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_LEAVES_H
