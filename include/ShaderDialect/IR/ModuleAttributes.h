// What a module says of itself beyond its `#shader.target`.

#ifndef SHADERDIALECT_IR_MODULEATTRIBUTES_H
#define SHADERDIALECT_IR_MODULEATTRIBUTES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::shader {

/// The version of the dialect, in bytecode and in text. Text that does not
/// state one has the first.
constexpr uint64_t kDialectVersion = 1;
constexpr llvm::StringLiteral kVersionName = "shader.version";

inline void stateVersion(ModuleOp module) {
  module->setAttr(kVersionName,
                  Builder(module).getI64IntegerAttr(kDialectVersion));
}

/// The width of a bindless handle: the operand of
/// OpSamplerImageAddressingModeNV.
constexpr llvm::StringLiteral kHandleBitsName = "shader.handle_bits";

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_MODULEATTRIBUTES_H
