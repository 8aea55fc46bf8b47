// Barriers at which a workgroup really can part.
//
// Uniformity says only what it cannot prove. This looks for an example: it runs
// single invocations of one workgroup on made-up inputs, and compares the
// barriers that they come to. What it cannot compute is no evidence.

#ifndef SHADERDIALECT_ANALYSIS_PARTINGS_H
#define SHADERDIALECT_ANALYSIS_PARTINGS_H

#include "ShaderDialect/Analysis/Uniformity.h"

namespace mlir::shader {

/// Maps each barrier or call that only one of two invocations came to, to the
/// branch or jump where they parted. The barriers are the ops for which
/// `isJudged`. Specialization constants have their defaults. The time for each
/// entry point is bounded.
DenseMap<Operation *, Operation *>
findPartings(const CallGraph &graph, const SymbolTable &symbols,
             function_ref<bool(Operation *)> isJudged);

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_PARTINGS_H
