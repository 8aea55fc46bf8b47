// A memref as the variable that it lies in, with an offset, sizes and strides.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_VIEWS_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_VIEWS_H

#include "ShaderDialect/Transforms/Emitter.h"

#include <memory>

namespace mlir::shader {

/// What a memref may lie in: a global, or a pointer of the function.
struct Root {
  GlobalOp global;
  /// For a part of the global, the number of its member.
  std::optional<int64_t> member;
  Value pointer;
  StringAttr name;

  bool operator==(const Root &other) const {
    return global == other.global && member == other.member &&
           pointer == other.pointer;
  }
};

struct View {
  /// With several roots, `choice` is the number of the right one.
  SmallVector<Root, 1> roots;
  Value choice;
  /// The offset, the sizes and the strides, as in shader.view.
  SmallVector<Value> layout;
  bool exact = false;

  /// A subview keeps the memref that it was taken from, so that an index is
  /// checked against each dimension of that too.
  struct Origin;
  std::shared_ptr<const Origin> origin;

  size_t getRank() const { return layout.size() / 2; }
  Value getOffset() const { return layout.front(); }
  ArrayRef<Value> getSizes() const {
    return ArrayRef(layout).slice(1, getRank());
  }
  ArrayRef<Value> getStrides() const {
    return ArrayRef(layout).take_back(getRank());
  }

  /// The same variable with another layout, of which nothing is promised.
  View withLayout(Value offset, ArrayRef<Value> sizes,
                  ArrayRef<Value> strides) const;
};

struct View::Origin {
  View view;
  /// For each dimension of `view`; the step is null where the subview drops it.
  SmallVector<Value> starts, steps;
};

/// The offset, sizes and strides that `type` states, or kDynamic.
SmallVector<int64_t> getStaticLayout(MemRefType type);

SmallVector<Value> getDenseStrides(Emitter &emit, ArrayRef<Value> sizes);

/// The length of an array for a static shape; never zero.
FailureOr<uint32_t> countElements(Location loc, MemRefType type);

/// The type of a variable that holds a memref of its own.
FailureOr<Type> getVariableType(Location loc, MemRefType type);

/// The shader.view of all of `variable`, for a static shape.
Value createWholeView(Emitter &emit, Value variable, MemRefType type);

/// The view that `op` makes of `source`, for the memref ops that only change
/// a layout; nothing for any other op.
std::optional<View> deriveView(Emitter &emit, Operation *op,
                               const View &source);

/// Runs `body` on the root that `view` has at run time.
Emitter::Values forRoot(Emitter &emit, const View &view,
                        function_ref<Emitter::Values(const Root &)> body);

/// The address of an element, for a view that lies in `root`.
Value getElementPointer(Emitter &emit, const View &view, const Root &root,
                        ValueRange indices);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_VIEWS_H
