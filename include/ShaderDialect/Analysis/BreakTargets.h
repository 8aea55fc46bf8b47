// What the end of a shader.block is in SPIR-V: the merge block of a loop or a
// switch, the continue block of a loop, or else the merge block of a loop that
// runs once.

#ifndef SHADERDIALECT_ANALYSIS_BREAKTARGETS_H
#define SHADERDIALECT_ANALYSIS_BREAKTARGETS_H

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

/// The scf.while or scf.index_switch that is all of the body of `block`.
Operation *getWrappedConstruct(BlockOp block);

/// The loop whose iteration, from the end of `block` on, can be a continue
/// construct: it holds no jump and no region but those of scf.if. Null for a
/// block that wraps a construct.
scf::WhileOp getContinuedLoop(BlockOp block);

/// Whether control never reaches the terminator of `block`.
bool neverFallsThrough(Block &block);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_BREAKTARGETS_H
