// The passes that lower to the `spirv` dialect.

#ifndef SHADERDIALECT_CONVERSION_PASSES_H
#define SHADERDIALECT_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::shader {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ShaderDialect/Conversion/Passes.h.inc"

} // namespace mlir::shader

#endif // SHADERDIALECT_CONVERSION_PASSES_H
