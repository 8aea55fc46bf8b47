// Lets a pass verify that the passes which it relies on have run.

#ifndef SHADERDIALECT_TRANSFORMS_REQUIRESTEPS_H
#define SHADERDIALECT_TRANSFORMS_REQUIRESTEPS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// Each is named after its pass.
enum class Step : uint8_t {
  ExpandOps,
  Structurize,
  LowerInterface,
  LowerGraphicsOps,
  LowerMemRefs
};

/// The first op that `step` would not have left; null if there is none.
Operation *findLeftOver(ModuleOp module, Step step);

/// Reports the first such op, and names the pass to run.
LogicalResult requireSteps(ModuleOp module, ArrayRef<Step> steps);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_REQUIRESTEPS_H
