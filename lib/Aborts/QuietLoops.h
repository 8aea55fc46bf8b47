// Loops that a workgroup may finish although one invocation has failed.

#ifndef SHADERDIALECT_LIB_ABORTS_QUIETLOOPS_H
#define SHADERDIALECT_LIB_ABORTS_QUIETLOOPS_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

/// Whether nobody could tell if the workgroup stopped after `loop` instead of
/// at a barrier inside it, as with a tree reduction. The loop is short, writes
/// only workgroup memory, and what it reads there decides no address and no
/// access. Looking for failures once, after it, takes that cost out of each
/// round.
bool isQuietLoop(scf::WhileOp loop, const SymbolTable &symbols);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_QUIETLOOPS_H
