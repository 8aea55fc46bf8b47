// Constants that stand for an undefined value.
//
// Unlike poison, an undefined integer can be masked into a defined one, so an
// imported OpUndef becomes zero. Its location remembers what it was.

#ifndef SHADERDIALECT_IR_UNDEFINED_H
#define SHADERDIALECT_IR_UNDEFINED_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace mlir::shader {

/// `parts` says which parts of a composite are undefined; empty means all.
inline Location markUndefined(Location loc, ArrayRef<bool> parts = {}) {
  return FusedLoc::get(loc.getContext(), loc,
                       DenseBoolArrayAttr::get(loc.getContext(), parts));
}

/// The `parts` of a location that is marked.
inline std::optional<ArrayRef<bool>> getUndefinedParts(Location loc) {
  if (auto marked = dyn_cast<FusedLocWith<DenseBoolArrayAttr>>(loc))
    return marked.getMetadata().asArrayRef();
  return std::nullopt;
}

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_UNDEFINED_H
