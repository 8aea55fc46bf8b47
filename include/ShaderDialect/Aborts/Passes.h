// The pass that lowers aborts.

#ifndef SHADERDIALECT_ABORTS_PASSES_H
#define SHADERDIALECT_ABORTS_PASSES_H

#include "ShaderDialect/Transforms/CorePasses.h"

namespace mlir::shader {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ShaderDialect/Aborts/Passes.h.inc"

/// --shader-lower-aborts with options that may hold an embedder's strategy.
std::unique_ptr<Pass> createLowerAborts(const AbortOptions &options);

} // namespace mlir::shader

#endif // SHADERDIALECT_ABORTS_PASSES_H
