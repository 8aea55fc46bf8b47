// Prepares a graph with barriers and aborts for structurizing.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_FAILUREPATHS_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_FAILUREPATHS_H

#include "mlir/IR/Region.h"

namespace mlir::shader {

/// Where a branch chooses between a way that may reach an op that
/// `synchronizes` and one that can only abort, copies the latter into an
/// `scf.execute_region` at the branch.
void copyFailurePaths(Region &region,
                      function_ref<bool(Operation *)> synchronizes);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_FAILUREPATHS_H
