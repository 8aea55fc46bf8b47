// The passes that take away the upstream ops and types that SPIR-V lacks.

#ifndef SHADERDIALECT_TRANSFORMS_LEGALIZE_H
#define SHADERDIALECT_TRANSFORMS_LEGALIZE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::shader {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ShaderDialect/Transforms/Legalize.h.inc"

/// Does what --shader-lower-gpu-modules does.
LogicalResult lowerGPUModules(ModuleOp module);

/// Whether that pass or --shader-expand-ops has anything to do in `module`.
bool needsExpansion(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_LEGALIZE_H
