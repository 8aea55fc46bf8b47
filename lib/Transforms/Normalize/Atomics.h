// The atomic ops of the memref dialect as SPIR-V instructions.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_ATOMICS_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_ATOMICS_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// The float type on which `op` needs a compare-exchange, which SPIR-V has for
/// integers only; null for any other op.
Type getExchangedFloat(Operation *op);

/// Does what a memref.atomic_rmw or generic_atomic_rmw does to the element at
/// `pointer`, which may hold a float's bits, and returns its old value.
Value emitAtomic(Emitter &emit, Operation *op, Value pointer);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_ATOMICS_H
