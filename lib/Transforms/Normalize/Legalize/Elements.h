// Takes vectors of any shape apart and puts them together, element by element
// in row-major order.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_ELEMENTS_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_ELEMENTS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::shader {

using Elements = SmallVector<Value>;
using Coordinates = SmallVector<int64_t>;

/// The shape of a vector; a scalar has that of a 0-D vector.
ArrayRef<int64_t> getShapeOf(Type type);
int64_t countElements(Type type);

/// The place of an element among all those of `shape`.
int64_t flatten(ArrayRef<int64_t> coordinates, ArrayRef<int64_t> shape);
/// The coordinates of every element of `shape`, in order.
SmallVector<Coordinates> getAllCoordinates(ArrayRef<int64_t> shape);

/// Inserts before an op. A scalar counts as its own only element.
class ElementBuilder : public ImplicitLocOpBuilder {
public:
  /// The ops that take elements out and put them in.
  enum class Form : uint8_t {
    /// `vector.extract` and `vector.from_elements`.
    Vector,
    /// `shader.extract` and `shader.construct` with flat positions, which hold
    /// for the array that the vector is about to become.
    Array,
  };

  ElementBuilder(Operation *op, Form form);

  /// Looks through constants and what `pack` made.
  Value getElement(Value value, int64_t position);
  Elements unpack(Value value);
  Value pack(Type type, ArrayRef<Value> elements);

  /// An integer, `index` or float constant.
  Value getNumber(Type type, int64_t number);

private:
  Form form;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_ELEMENTS_H
