// The parts of --shader-expand-ops that have files of their own. Each replaces
// and erases `op`, leaves it for a later pass, or reports why it cannot.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_EXPANSIONS_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_EXPANSIONS_H

#include "Elements.h"
#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// For an op of the `vector` dialect.
LogicalResult expandVectorOp(Operation *op);

bool isSubgroupOp(Operation *op);
void expandSubgroupOp(Operation *op);

/// The `arith` op of this kind on two scalars.
Value combine(ElementBuilder &builder, Combiner kind, Value a, Value b);

/// Puts `values` in the place of the results of `op`, and erases it.
void replaceOp(Operation *op, ValueRange values);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_LEGALIZE_EXPANSIONS_H
