// Lowers the ops that compute numbers to SPIR-V instructions.

#ifndef SHADERDIALECT_CONVERSION_NUMERIC_H
#define SHADERDIALECT_CONVERSION_NUMERIC_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// Rewrites each `arith`, `math` and `vector` op in place to `spirv` ops and
/// `shader.instr`, with MLIR's results where Vulkan's would differ. Types do
/// not change, and must be ones that SPIR-V has.
///
/// `arith.constant`, `arith.select`, `ub.poison` and the index cast that feeds
/// an `scf.index_switch` stay. The replacements may also hold the first three,
/// `scf.if`, `scf.while`, and the `shader` ops on values and variables, so the
/// caller loads the `spirv` and `scf` dialects.
LogicalResult convertNumericOps(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_CONVERSION_NUMERIC_H
