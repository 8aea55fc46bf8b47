// The rules for the parameters of an entry point.

#ifndef SHADERDIALECT_LIB_IR_ENTRYPARAMS_H
#define SHADERDIALECT_LIB_IR_ENTRYPARAMS_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// Reports the first fault at the location of its parameter.
LogicalResult verifyParams(EntryOp entry);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_IR_ENTRYPARAMS_H
