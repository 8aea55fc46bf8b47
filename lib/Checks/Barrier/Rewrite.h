// Makes a whole workgroup take the same way to each barrier.

#ifndef SHADERDIALECT_LIB_CHECKS_BARRIER_REWRITE_H
#define SHADERDIALECT_LIB_CHECKS_BARRIER_REWRITE_H

#include "Findings.h"
#include "Plan.h"

namespace mlir::shader::barrier {

/// Leaves values in variables, and some that no longer dominate their uses.
void carryOut(llvm::MapVector<Operation *, FunctionPlan> &plans,
              const CallGraph &graph, Findings &findings);

} // namespace mlir::shader::barrier

#endif // SHADERDIALECT_LIB_CHECKS_BARRIER_REWRITE_H
