// A conversion drops the fraction, so a float fits if it lies strictly between
// the integers just outside the range. The check compares with the last floats
// inside those two, which are exact and finite in every width.

#include "Arithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::checks;

/// The nearest float to `outside` on the side of zero, but not `outside`.
static Value getLastInside(Emitter &emit, Type type, const APInt &outside) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  APFloat limit(element.getFloatSemantics());
  if (limit.convertFromAPInt(outside, /*IsSigned=*/true,
                             APFloat::rmTowardZero) == APFloat::opOK)
    limit.next(/*nextDown=*/!outside.isNegative());
  Attribute number = emit.getFloatAttr(element, limit);
  if (auto vector = dyn_cast<VectorType>(type))
    number = DenseElementsAttr::get(vector, number);
  return createConstant(emit, emit.getLoc(), type, number);
}

/// Code that saturates may convert first, and then select a limit in place of
/// the result. Moves `emit` past such selects, and lets `fits` hold wherever
/// they drop `result`.
static Value excuseIfDropped(Emitter &emit, Value result, Value fits) {
  while (result.hasOneUse()) {
    OpOperand &use = *result.use_begin();
    Operation *user = use.getOwner();
    bool selects =
        isa<arith::SelectOp>(user) || getOpcode(user) == Opcode::Select;
    if ((!selects && !isa<CastOp>(user)) ||
        user->getBlock() != emit.getInsertionBlock() ||
        (selects && use.getOperandNumber() == 0))
      break;
    if (selects) {
      emit.setInsertionPoint(user);
      Value always = emit.like(fits, 1);
      bool isFirstArm = use.getOperandNumber() == 1;
      fits = emit.select(user->getOperand(0), isFirstArm ? fits : always,
                         isFirstArm ? always : fits);
    }
    result = user->getResult(0);
  }
  return fits;
}

static bool checkConversion(Emitter &emit, Operation *op) {
  bool isSigned =
      isa<arith::FPToSIOp>(op) || getOpcode(op) == Opcode::ConvertFToS;
  if (!isSigned && !isa<arith::FPToUIOp>(op) &&
      getOpcode(op) != Opcode::ConvertFToU)
    return false;
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getOperand(0).getType()).isFloat() ||
      !getElementTypeOrSelf(op->getResult(0).getType()).isInteger()) {
    emitRemark(op->getLoc(), "a conversion of a cooperative matrix, a long "
                             "vector or an unusual float is not checked");
    return false;
  }
  Value x = op->getOperand(0);
  unsigned width = getWidth(op->getResult(0));
  APInt above = APInt::getOneBitSet(width + 2, width - isSigned);
  APInt below = isSigned ? -above - 1 : APInt::getAllOnes(width + 2);
  auto compare = [&](arith::CmpFPredicate predicate, Value other) -> Value {
    return arith::CmpFOp::create(emit, predicate, x, other);
  };
  // A driver may turn an ordered comparison round, but keeps a test for NaN.
  Value fits = compare(arith::CmpFPredicate::ORD, x);
  fits = emit.bitAnd(fits, compare(arith::CmpFPredicate::OGE,
                                   getLastInside(emit, x.getType(), below)));
  fits = emit.bitAnd(fits, compare(arith::CmpFPredicate::OLE,
                                   getLastInside(emit, x.getType(), above)));
  require(emit, excuseIfDropped(emit, op->getResult(0), fits),
          llvm::formatv("{{} does not fit {0} {1}-bit integer",
                        isSigned ? "a signed" : "an unsigned", width),
          x);
  return true;
}

const Check checks::kConvert{
    "convert", "A float that does not fit the integer that it is converted to",
    CheckPlace::Operands, /*isInAll=*/true, checkConversion};
