#include "Arithmetic.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::checks;

static bool checkDivisor(Emitter &emit, Operation *op) {
  StringRef message;
  if (isUnsignedDivision(op))
    message = "attempt to divide {:u} by zero";
  else if (isUnsignedRemainder(op))
    message = "attempt to take the remainder of {:u} by zero";
  else if (isSignedDivision(op))
    message = "attempt to divide {} by zero";
  else if (isSignedRemainder(op))
    message = "attempt to take the remainder of {} by zero";
  if (message.empty() || !takesIntegers(op, 2))
    return false;
  Value divisor = emit.signless(op->getOperand(1));
  require(emit, emit.unequal(divisor, emit.like(divisor, 0)), message,
          op->getOperand(0));
  return true;
}

const Check checks::kDivZero{
    "div-zero", "An integer division or remainder by zero",
    CheckPlace::Operands, /*isInAll=*/true, checkDivisor};
