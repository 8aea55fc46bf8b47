#include "Arithmetic.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::checks;
using Predicate = Emitter::Predicate;

/// Whether the exact result of `op` fits its type. This repeats the op without
/// its flags, which would let a folder assume the answer.
static Value fits(Emitter &emit, Operation *op, bool isSigned) {
  Value a = op->getOperand(0);
  if (isa<arith::TruncIOp>(op))
    return emit.equal(a, emit.resize(emit.resize(a, op->getResult(0).getType()),
                                     a.getType(), isSigned));
  Value b = op->getOperand(1);
  auto shiftRight = [&](Value value, Value amount) -> Value {
    return isSigned ? arith::ShRSIOp::create(emit, value, amount)
                    : emit.shr(value, amount);
  };
  if (isa<arith::ShLIOp>(op))
    return emit.equal(a, shiftRight(emit.shl(a, b), b));
  if (isa<arith::MulIOp>(op)) {
    if (!isSigned)
      return emit.equal(arith::MulUIExtendedOp::create(emit, a, b).getHigh(),
                        emit.like(a, 0));
    auto product = arith::MulSIExtendedOp::create(emit, a, b);
    return emit.equal(
        product.getHigh(),
        shiftRight(product.getLow(), emit.like(a, getWidth(a) - 1)));
  }
  bool adds = isa<arith::AddIOp>(op);
  if (!isSigned)
    return adds ? emit.atMost(a, emit.add(a, b)) : emit.atMost(b, a);
  // The result moves away from `a` in the direction that the sign of `b` says.
  Value result = adds ? emit.add(a, b) : emit.sub(a, b);
  Value moved = emit.compare(adds ? Predicate::slt : Predicate::sgt, result, a);
  return emit.equal(moved, emit.compare(Predicate::slt, b, emit.like(b, 0)));
}

static bool checkOverflow(Emitter &emit, Operation *op) {
  if (getOpcode(op) == Opcode::GlslSAbs && takesIntegers(op, 1)) {
    Value a = emit.signless(op->getOperand(0));
    require(emit, emit.unequal(a, emit.like(a, llvm::minIntN(getWidth(a)))),
            "overflow in abs({})", a);
    return true;
  }
  bool isRemainder = isSignedRemainder(op);
  if ((isRemainder || isSignedDivision(op)) && takesIntegers(op, 2)) {
    Value a = emit.signless(op->getOperand(0));
    Value b = emit.signless(op->getOperand(1));
    Value other = emit.unequal(a, emit.like(a, llvm::minIntN(getWidth(a))));
    require(emit, emit.bitOr(other, emit.unequal(b, emit.like(b, -1))),
            isRemainder ? "overflow in {} % {}" : "overflow in {} / {}",
            {a, b});
    return true;
  }
  StringRef form =
      TypeSwitch<Operation *, StringRef>(op)
          .Case([](arith::AddIOp) { return "overflow in {0} + {0}"; })
          .Case([](arith::SubIOp) { return "overflow in {0} - {0}"; })
          .Case([](arith::MulIOp) { return "overflow in {0} * {0}"; })
          .Case([](arith::ShLIOp) { return "overflow in {0} << {0}"; })
          .Case([](arith::TruncIOp) { return "overflow in truncating {0}"; })
          .Default(StringRef());
  if (form.empty())
    return false;
  auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  bool isSigned = flags.hasNoSignedWrap() ||
                  getDialect(op).getSignedAttrHelper().isAttrPresent(op);
  if (isSigned)
    require(emit, fits(emit, op, true), llvm::formatv(form.data(), "{}"),
            op->getOperands());
  if (flags.hasNoUnsignedWrap())
    require(emit, fits(emit, op, false), llvm::formatv(form.data(), "{:u}"),
            op->getOperands());
  return isSigned || flags.hasNoUnsignedWrap();
}

const Check checks::kOverflow{
    "overflow",
    "Overflow in an op marked `nsw` or `nuw`, in imported arithmetic of signed "
    "type, in a signed division or remainder, or in an imported `abs`",
    CheckPlace::Results, /*isInAll=*/false, checkOverflow};
