// What an invocation does after a shader.abort whose details have been
// recorded. There are three ways.

#ifndef SHADERDIALECT_LIB_ABORTS_UNWINDING_H
#define SHADERDIALECT_LIB_ABORTS_UNWINDING_H

#include "Skeleton.h"
#include "Workgroup.h"

namespace mlir::shader {

/// The invocation returns at once.
void unwindByReturning(FunctionOpInterface function);

/// The invocation follows the skeleton to the next barrier, where the workgroup
/// leaves. `workgroup` is null in a stage without workgroup memory. With
/// `goesOn`, the invocation skips nothing on the way, and the aborts are left
/// for goOnWithoutEffects.
LogicalResult unwindToBarrier(FunctionOpInterface function,
                              const Skeleton &skeleton, FailureState &state,
                              Workgroup *workgroup, bool goesOn);

/// The invocation keeps running without effects, so that its neighbours still
/// have their derivatives and no interlock waits for it. `ops` are the
/// program's own ops, without those that unwindToBarrier has added. `skeleton`
/// may be null.
void goOnWithoutEffects(ArrayRef<Operation *> ops, Stage stage,
                        const Skeleton *skeleton, FailureState &state);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_UNWINDING_H
