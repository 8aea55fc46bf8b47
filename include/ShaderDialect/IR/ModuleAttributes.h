// What an imported module says of itself beyond its `#shader.target`.

#ifndef SHADERDIALECT_IR_MODULEATTRIBUTES_H
#define SHADERDIALECT_IR_MODULEATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::shader {

/// The width of a bindless handle: the operand of
/// OpSamplerImageAddressingModeNV.
constexpr llvm::StringLiteral kHandleBitsName = "shader.handle_bits";

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_MODULEATTRIBUTES_H
