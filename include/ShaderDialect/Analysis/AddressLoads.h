// What is known of a load through a device address, which has no variable whose
// decorations could say it.

#ifndef SHADERDIALECT_ANALYSIS_ADDRESSLOADS_H
#define SHADERDIALECT_ANALYSIS_ADDRESSLOADS_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// Whether `load` reads through a device address, and need not see the writes
/// of other invocations.
bool isPlainAddressLoad(LoadOp load);

/// Whether its struct is also declared read-only. Another pointer may still
/// write the same memory.
bool isReadOnlyAddressLoad(LoadOp load);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_ADDRESSLOADS_H
