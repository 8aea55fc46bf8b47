#ifndef SHADERDIALECT_LIB_TRANSFORMS_SIMPLIFY_LOCALIZEGLOBALS_H
#define SHADERDIALECT_LIB_TRANSFORMS_SIMPLIFY_LOCALIZEGLOBALS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// Puts a shader.variable in the place of each private number or vector that
/// one function alone uses, if an invocation runs that function at most once.
void localizeGlobals(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_SIMPLIFY_LOCALIZEGLOBALS_H
