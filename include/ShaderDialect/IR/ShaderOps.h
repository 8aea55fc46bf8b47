// The ops of the shader dialect.

#ifndef SHADERDIALECT_IR_SHADEROPS_H
#define SHADERDIALECT_IR_SHADEROPS_H

#include "ShaderDialect/IR/Semantics.h"
#include "ShaderDialect/IR/ShaderTypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::shader {

/// Nothing after an op with this trait runs, though it does not end its block.
template <typename ConcreteType>
class Jump : public OpTrait::TraitBase<ConcreteType, Jump> {};

/// A summary of a generic instruction's Semantics.
enum class Behavior : uint8_t {
  Pure,
  /// Reads memory or an image.
  Reads,
  /// Depends on which other invocations run it, and writes nothing.
  Convergent,
  Unknown,
};

} // namespace mlir::shader

#define GET_OP_CLASSES
#include "ShaderDialect/IR/ShaderOps.h.inc"

namespace mlir::shader {

inline bool isJump(Operation *op) { return op->hasTrait<Jump>(); }

/// The loaded dialect, for its helpers to the discardable attributes.
inline ShaderDialect &getDialect(Operation *op) {
  return *op->getContext()->getLoadedDialect<ShaderDialect>();
}

/// An `arith.constant` where that can hold `value`, else a `shader.constant`.
Value createConstant(OpBuilder &builder, Location loc, Type type,
                     Attribute value);

/// The constant of `type` that is all zeros.
Value createZero(OpBuilder &builder, Location loc, Type type);

/// Whether `value` can be the value of a `shader.constant` of `type`.
bool isConstantOf(Attribute value, Type type);

/// The value of part `index` of a `shader.constant` of `type`.
Attribute getConstantPart(Attribute value, Type type, int64_t index);

/// The name that `loc` gives a value or variable; empty if it gives none.
StringRef getNameOf(Location loc);

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_SHADEROPS_H
