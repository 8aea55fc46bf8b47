#include "Arithmetic.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::checks;

static bool checkShift(Emitter &emit, Operation *op) {
  if (!isShift(op) || !takesIntegers(op, 2))
    return false;
  Value amount = emit.signless(op->getOperand(1));
  unsigned width = getWidth(op->getOperand(0));
  require(emit, emit.below(amount, emit.like(amount, width)),
          "attempt to shift a value of " + Twine(width) + " bits by {}",
          amount);
  return true;
}

const Check checks::kShift{"shift", "A shift by the width or more",
                           CheckPlace::Operands, /*isInAll=*/true, checkShift};
