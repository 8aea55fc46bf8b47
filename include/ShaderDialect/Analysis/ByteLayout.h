// Which bytes a pointer leads to, in memory that has an explicit layout.

#ifndef SHADERDIALECT_ANALYSIS_BYTELAYOUT_H
#define SHADERDIALECT_ANALYSIS_BYTELAYOUT_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// A type as it lies in memory. The struct around a matrix says how that does.
class LaidOutType {
public:
  explicit LaidOutType(Type type) : type(type) {}

  Type getType() const { return type; }

  /// The bytes from its first to its last, without padding at the end. An array
  /// whose length is not in the type counts as one element.
  uint64_t getExtent() const;

  /// Whether it is a column of a row-major matrix, or a number in one.
  bool isInRows() const {
    return isRowMajor && !isa<MatrixType, ArrayType>(type);
  }

  /// The bytes between the parts of an array, a matrix or a vector.
  uint64_t getStride() const;

  /// Only a struct looks at `index` for the type.
  LaidOutType getPart(int64_t index) const;
  uint64_t getOffset(int64_t index) const;

private:
  Type type;
  uint64_t matrixStride = 0;
  bool isRowMajor = false;
};

/// A pointer as a sum: `base`, plus `offset`, plus each index times its stride.
struct BytePlace {
  struct Term {
    /// A signed integer.
    Value index;
    uint64_t stride;
    /// The array, matrix or vector that it indexes; null for a pointer's step.
    Type indexed;
    /// The op that has the index.
    Operation *step;
  };

  /// Follows accesses, copies, steps and casts back from `pointer`. In an array
  /// of descriptors, offsets count from the start of the chosen buffer.
  static BytePlace find(Value pointer);

  Value base;
  LaidOutType pointee;
  int64_t offset = 0;
  SmallVector<Term, 2> terms = {};
  /// Whether it lies in a runtime array.
  bool isInOpenArray = false;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_BYTELAYOUT_H
