// Loops that a workgroup may finish although one invocation has failed.

#ifndef SHADERDIALECT_LIB_ABORTS_QUIETLOOPS_H
#define SHADERDIALECT_LIB_ABORTS_QUIETLOOPS_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

/// Whether the workgroup may stop after `loop`, and not at a barrier inside it,
/// with no visible difference. A tree reduction is the usual example. The loop
/// must be short and write only workgroup memory, and no value read from there
/// may decide an address or whether an access runs. One look for failures after
/// such a loop replaces a look in each iteration.
bool isQuietLoop(scf::WhileOp loop, const SymbolTable &symbols);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_QUIETLOOPS_H
