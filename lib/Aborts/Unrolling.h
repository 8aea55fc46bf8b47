// Unrolling a loop repeats its exits, and some drivers nest the code after
// each.

#ifndef SHADERDIALECT_LIB_ABORTS_UNROLLING_H
#define SHADERDIALECT_LIB_ABORTS_UNROLLING_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// Mesa takes OpUnreachable for a return.
inline bool isExit(Operation *op) {
  return isa<BreakOp, LeaveOp>(op) || getOpcode(op) == Opcode::Unreachable;
}

/// The exits inside `op` that lead out of it.
SmallVector<Operation *> findExits(Operation *op);

/// Mends each loop with the hint Unroll whose exits would nest too deep. It
/// loses either its exits or the hint. In a module that `hasChecks`, an unknown
/// trip count is taken to be too high.
void limitUnrolling(FunctionOpInterface function, bool hasChecks);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_UNROLLING_H
