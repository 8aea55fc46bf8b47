// The three ways in which an invocation goes on from a shader.abort whose
// details have been recorded.

#ifndef SHADERDIALECT_LIB_ABORTS_UNWINDING_H
#define SHADERDIALECT_LIB_ABORTS_UNWINDING_H

#include "Skeleton.h"
#include "Workgroup.h"

namespace mlir::shader {

/// It returns at once.
void unwindByReturning(FunctionOpInterface function);

/// It follows the skeleton to the next barrier, where the workgroup leaves.
/// Without `workgroup` it passes every barrier and the others go on.
LogicalResult unwindToBarrier(FunctionOpInterface function,
                              const Skeleton &skeleton, FailureState &state,
                              Workgroup *workgroup);

/// It goes on without effects, so that its neighbours have their derivatives.
void goOnWithoutEffects(FunctionOpInterface function, FailureState &state);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_UNWINDING_H
