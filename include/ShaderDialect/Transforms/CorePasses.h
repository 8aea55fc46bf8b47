// The passes that verify, normalize and simplify the shader dialect.

#ifndef SHADERDIALECT_TRANSFORMS_COREPASSES_H
#define SHADERDIALECT_TRANSFORMS_COREPASSES_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Transforms/Options.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace mlir::shader {

/// The spellings of the options' values, for passes and tools alike.
llvm::cl::ValuesClass getAbortModeValues();
llvm::cl::ValuesClass getBoundsModeValues();

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ShaderDialect/Transforms/CorePasses.h.inc"

/// Reports the first op that --shader-structurize would not have left.
LogicalResult requireStructured(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_COREPASSES_H
