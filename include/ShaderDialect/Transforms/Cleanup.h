// The clean-ups that passes run after they have reshaped a function.

#ifndef SHADERDIALECT_TRANSFORMS_CLEANUP_H
#define SHADERDIALECT_TRANSFORMS_CLEANUP_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// Removes needless blocks and breaks, and gives loops their exit test. It
/// leaves values in variables, and changes no invocation's convergence.
void simplifyStructure(FunctionOpInterface function);

/// Erases what no effect depends on, results and loop-carried values included.
/// A loop without effects counts as finite.
void eraseDeadValues(FunctionOpInterface function);

/// Folds, merges equal values and removes branches that are never taken. It
/// removes no load or loop that might still need a check.
void foldFunction(FunctionOpInterface function, const SymbolTable &symbols);

/// Replaces whatever follows `op` in its block by poison.
void eraseOpsAfter(Operation *op);

/// Replaces `call` by the body of `callee`, keeping the call in the locations.
void inlineStructuredCall(Operation *call, FunctionOpInterface callee);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_CLEANUP_H
