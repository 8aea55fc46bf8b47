// Translates a compute shader with its checks into a plan.

#ifndef SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_PLANNER_H
#define SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_PLANNER_H

#include "Proof/Plan.h"
#include "mlir/IR/BuiltinOps.h"

namespace shaderdialect::layer::proof {

/// `module` has one entry point, and its checks are inserted but not optimized.
/// The plan has no steps if the shader has no check, if it does more than
/// check, such as print, or if a check plainly depends on what is in memory.
Plan makePlan(mlir::ModuleOp module);

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_PLANNER_H
