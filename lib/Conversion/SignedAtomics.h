#ifndef SHADERDIALECT_LIB_CONVERSION_SIGNEDATOMICS_H
#define SHADERDIALECT_LIB_CONVERSION_SIGNEDATOMICS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// Makes the integers of a global signed if a signed atomic minimum or maximum
/// works on it, so that one instruction does that on every consumer. A global
/// stays as it is if it also has an unsigned one, or a use that hides its type.
void retypeForSignedAtomics(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CONVERSION_SIGNEDATOMICS_H
