// The passes that insert and optimize checks.

#ifndef SHADERDIALECT_CHECKS_PASSES_H
#define SHADERDIALECT_CHECKS_PASSES_H

#include "ShaderDialect/Transforms/CorePasses.h"

namespace mlir::shader {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ShaderDialect/Checks/Passes.h.inc"

} // namespace mlir::shader

#endif // SHADERDIALECT_CHECKS_PASSES_H
