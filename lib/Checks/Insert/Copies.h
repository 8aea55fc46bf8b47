// A check follows a load and a store more easily than an OpCopyMemory.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_COPIES_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_COPIES_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader::checks {

/// Makes a load and a store of each copy in `root` that `matters`, if that is
/// given. One that takes part in synchronization stays whole.
void splitCopies(Operation *root,
                 function_ref<bool(InstrOp)> matters = nullptr);

} // namespace mlir::shader::checks

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_COPIES_H
