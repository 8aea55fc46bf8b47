// The first half of --shader-lower-memrefs: afterwards every memref comes from
// a shader.view or a parameter, and none is the result of a call or a region.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_MEMREFVARIABLES_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_MEMREFVARIABLES_H

#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader {

inline bool isMemRef(Type type) { return isa<BaseMemRefType>(type); }

LogicalResult createMemRefVariables(Globals &globals);

/// For a global of floats that may need a compare-exchange, one of integers
/// that all its accesses use instead. A buffer's twin shares its binding.
using IntegerTwins = DenseMap<Operation *, GlobalOp>;
IntegerTwins createIntegerTwins(Globals &globals);

bool isWritable(GlobalOp global);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_MEMREFVARIABLES_H
