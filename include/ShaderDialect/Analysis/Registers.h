// A driver keeps a local array in registers only if it unrolls every loop that
// indexes the array.

#ifndef SHADERDIALECT_ANALYSIS_REGISTERS_H
#define SHADERDIALECT_ANALYSIS_REGISTERS_H

#include "ShaderDialect/Analysis/Pointers.h"

namespace mlir::shader {

/// Whether `op` indexes a local or private array by a value.
inline bool indexesLocalArray(Operation *op) {
  auto access = dyn_cast<AccessOp>(op);
  return access && !isShared(access.getType()) &&
         !access.getDynamicIndices().empty();
}

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_REGISTERS_H
