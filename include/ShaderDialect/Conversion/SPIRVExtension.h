// The generic ops that the `spirv` stage adds to upstream's dialect.

#ifndef SHADERDIALECT_CONVERSION_SPIRVEXTENSION_H
#define SHADERDIALECT_CONVERSION_SPIRVEXTENSION_H

#include "ShaderDialect/IR/Limits.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "ShaderDialect/Conversion/SPIRVExtension.h.inc"

namespace mlir::shader {

/// Adds the `spirv` dialect, which gains these ops when it loads.
void registerSPIRVExtension(DialectRegistry &registry);

namespace ext {

inline bool isJump(Operation *op) {
  return isa<BreakOp, ContinueOp, BreakSwitchOp>(op);
}

/// The block that a jump goes to; null if no construct around it has one.
Block *getJumpTarget(Operation *jump);

} // namespace ext
} // namespace mlir::shader

#endif // SHADERDIALECT_CONVERSION_SPIRVEXTENSION_H
