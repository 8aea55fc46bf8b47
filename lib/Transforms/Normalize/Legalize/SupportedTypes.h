// Which types a program may use.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_SUPPORTEDTYPES_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_SUPPORTEDTYPES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::shader {

/// Whether `type` is a vector of a shape that SPIR-V lacks.
bool isWideVector(Type type);

/// The first op that gives or declares a value whose type, or some part of it,
/// `matches`; null if there is none. Each distinct type is looked at once.
Operation *findType(ModuleOp module, function_ref<bool(Type)> matches);

/// Reports the first use of a type that no pass can lower.
LogicalResult verifyTypesAreSupported(ModuleOp module);

/// The value of a constant vector as a dense attribute; null if its elements
/// cannot be read.
DenseElementsAttr getDense(ElementsAttr value);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_SUPPORTEDTYPES_H
