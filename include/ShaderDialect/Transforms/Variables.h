// Passes that reshape control flow ignore values while they do it: they route
// them through variables, and one promotion brings them all back to SSA.

#ifndef SHADERDIALECT_TRANSFORMS_VARIABLES_H
#define SHADERDIALECT_TRANSFORMS_VARIABLES_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// A shader.variable that holds `type`, at the start of `block`.
Value createVariable(Block &block, Location loc, Type type);

/// Routes each value that no longer dominates a use through a variable, or
/// computes it again there if a variable cannot hold it. Whenever the use runs,
/// the definition must have run since control last entered the innermost block
/// that holds both.
void repairDominance(FunctionOpInterface function);

/// Moves each variable into the innermost block that holds all its uses, for
/// variables that never carry a value from one run of that block to the next.
void sinkVariables(FunctionOpInterface function, ArrayRef<Value> variables);

/// Routes through variables every value of a type for which `matches` that
/// enters or leaves a region of `op`: an scf.if, scf.index_switch, scf.while or
/// shader.block. Replaces `op` and returns the new one.
Operation *demoteValues(Operation *op, function_ref<bool(Type)> matches);

/// Turns the variables that are only loaded and stored whole into SSA values.
void promoteVariables(FunctionOpInterface function);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_VARIABLES_H
