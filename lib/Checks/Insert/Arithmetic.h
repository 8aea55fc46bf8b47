// What the checks of arithmetic share.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_ARITHMETIC_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_ARITHMETIC_H

#include "ShaderDialect/Checks/Registry.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::shader::checks {

inline unsigned getWidth(Value value) {
  return getElementTypeOrSelf(value.getType()).getIntOrFloatBitWidth();
}

/// Asserts each component of `holds`.
inline void require(Emitter &emit, Value holds, const Twine &message,
                    ValueRange values) {
  Emitter::Values parts = emit.split(holds);
  Value all = parts.front();
  for (Value part : llvm::drop_begin(parts))
    all = emit.bitAnd(all, part);
  AssertOp::create(emit, all, message.str(), values);
}

/// Whether `op` has `count` operands that are integers of its result's shape.
/// A cooperative matrix or a long vector has no components that a check can
/// read.
inline bool takesIntegers(Operation *op, unsigned count) {
  if (op->getNumResults() != 1)
    return false;
  Type result = op->getResult(0).getType();
  return op->getNumOperands() == count &&
         llvm::all_of(op->getOperandTypes(), [&](Type type) {
           return getElementTypeOrSelf(type).isInteger() &&
                  getPartCount(type) == getPartCount(result);
         });
}

inline bool isSignedDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp>(op) ||
         getOpcode(op) == Opcode::SDiv;
}

inline bool isSignedRemainder(Operation *op) {
  return isa<arith::RemSIOp>(op) ||
         isOneOf(getOpcode(op), Opcode::SRem, Opcode::SMod);
}

inline bool isUnsignedDivision(Operation *op) {
  return isa<arith::DivUIOp, arith::CeilDivUIOp>(op) ||
         getOpcode(op) == Opcode::UDiv;
}

inline bool isUnsignedRemainder(Operation *op) {
  return isa<arith::RemUIOp>(op) || getOpcode(op) == Opcode::UMod;
}

inline bool divides(Operation *op) {
  return isSignedDivision(op) || isSignedRemainder(op) ||
         isUnsignedDivision(op) || isUnsignedRemainder(op);
}

inline bool isShift(Operation *op) {
  return isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) ||
         isOneOf(getOpcode(op), Opcode::ShiftLeftLogical,
                 Opcode::ShiftRightLogical, Opcode::ShiftRightArithmetic);
}

} // namespace mlir::shader::checks

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_ARITHMETIC_H
