// Whether the invocation that a shuffle or a broadcast reads is there.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_LANES_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_LANES_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader::undefined {

/// For an op that `choosesLane`. `emit` stands next to it, so that the same
/// invocations are active.
Value isSourceActive(Emitter &emit, InstrOp op);

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_LANES_H
