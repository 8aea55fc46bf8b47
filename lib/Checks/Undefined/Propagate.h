// The shadows of an op's results, from those of its operands.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_PROPAGATE_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_PROPAGATE_H

#include "Rules.h"
#include "ShadowBuilder.h"

namespace mlir::shader::undefined {

/// `emit` stands right behind `op`.
SmallVector<Shadow, 1> propagate(ShadowBuilder &emit, Operation *op,
                                 const Rule &rule, ArrayRef<Shadow> operands);

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_PROPAGATE_H
