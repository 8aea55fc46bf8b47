#ifndef SHADERDIALECT_TRANSFORMS_CALLBACKS_H
#define SHADERDIALECT_TRANSFORMS_CALLBACKS_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// The functions that an instruction calls, as those of cooperative matrices
/// do, and all that they reach. The driver decides who runs them, so they
/// cannot abort.
DenseSet<Operation *> findCallbacks(ModuleOp module, SymbolTable &symbols);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_CALLBACKS_H
