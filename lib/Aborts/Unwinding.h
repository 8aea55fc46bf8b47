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
/// `workgroup` is null in a stage without workgroup memory. If the invocation
/// `goesOn` it skips nothing on the way, and the aborts stay.
LogicalResult unwindToBarrier(FunctionOpInterface function,
                              const Skeleton &skeleton, FailureState &state,
                              Workgroup *workgroup, bool goesOn);

/// It goes on without effects, so that its neighbours have their derivatives,
/// and no interlock waits for it. `ops` are the program's own, those that
/// unwindToBarrier has not added. `skeleton` may be null.
void goOnWithoutEffects(ArrayRef<Operation *> ops, Stage stage,
                        const Skeleton *skeleton, FailureState &state);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_UNWINDING_H
