// The items of `--specialize`.

#ifndef SHADERDIALECT_TRANSFORMS_SPECIALIZATION_H
#define SHADERDIALECT_TRANSFORMS_SPECIALIZATION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// Gives each constant that no other item sets its default.
constexpr StringLiteral kSpecializeDefaults = "defaults";

/// Whether `item` is kSpecializeDefaults or has the form ID=VALUE.
bool isSpecialization(StringRef item);

/// Whether `item` names a specialization constant of `module`.
bool isSpecializationOf(StringRef item, ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_SPECIALIZATION_H
