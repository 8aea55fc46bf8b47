// Lavapipe runs a short branch that no invocation takes, and does not mask a
// load whose address all invocations share. It does skip a branch that holds
// another. So a load whose address may be bad there goes in a loop that runs
// once, which a driver cannot know.

#ifndef SHADERDIALECT_LIB_ABORTS_HARDENLOADS_H
#define SHADERDIALECT_LIB_ABORTS_HARDENLOADS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// For the load in each guard of the check `address`.
void hardenAddressGuards(ModuleOp module);

/// For the loads whose device address is made up in an invocation that has
/// aborted, and runs on to a barrier.
void hardenMadeUpAddresses(ModuleOp module);

/// For the loads in and after a loop that computes a device address ahead of
/// its test. Lavapipe reuses that address, from a variable that is unset if all
/// invocations had aborted by then.
void hardenLoadsAfterLoops(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_HARDENLOADS_H
