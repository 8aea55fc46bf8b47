#include "Lowerings.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::shader::numeric {

using Predicate = arith::CmpIPredicate;

/// SPIR-V's booleans are not numbers. As a signed i1, true is -1; the only
/// divisor is true, and the only distance of a shift is zero.
static Terms lowerOnBooleans(Operation *op, Term a, Term b) {
  using namespace arith;
  if (isa<AddIOp, SubIOp, XOrIOp>(op))
    return {a ^ b};
  if (isa<MulIOp, AndIOp, MinUIOp, MaxSIOp>(op))
    return {a & b};
  if (isa<OrIOp, MaxUIOp, MinSIOp>(op))
    return {a | b};
  if (isa<DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp, ShLIOp,
          ShRSIOp, ShRUIOp, math::AbsIOp, math::CtPopOp>(op))
    return {a};
  if (isa<RemSIOp, RemUIOp>(op))
    return {a.like(0)};
  if (isa<math::CountLeadingZerosOp, math::CountTrailingZerosOp>(op))
    return {!a};
  if (isa<math::IPowIOp>(op))
    return {a | (!b)};
  if (isa<AddUIExtendedOp>(op))
    return {a ^ b, a & b};
  if (isa<MulSIExtendedOp, MulUIExtendedOp>(op))
    return {a & b, a.like(0)};
  return {};
}

static Term compare(Predicate predicate, Term a, Term b) {
  if (a.isBool() && predicate != Predicate::eq && predicate != Predicate::ne) {
    bool isSigned = llvm::is_contained(
        {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge},
        predicate);
    a = resize(a, 32, isSigned);
    b = resize(b, 32, isSigned);
  }
  switch (predicate) {
  case Predicate::eq:
    return a == b;
  case Predicate::ne:
    return a != b;
  case Predicate::slt:
    return a < b;
  case Predicate::sle:
    return a <= b;
  case Predicate::sgt:
    return a.test<spirv::SGreaterThanOp>(b);
  case Predicate::sge:
    return a.test<spirv::SGreaterThanEqualOp>(b);
  case Predicate::ult:
    return a.test<spirv::ULessThanOp>(b);
  case Predicate::ule:
    return a.test<spirv::ULessThanEqualOp>(b);
  case Predicate::ugt:
    return a.test<spirv::UGreaterThanOp>(b);
  case Predicate::uge:
    return a.test<spirv::UGreaterThanEqualOp>(b);
  }
  llvm_unreachable("unknown predicate");
}

/// Vulkan leaves OpSRem undefined for negative operands. The magnitudes are
/// right as unsigned numbers, that of the most negative value too.
static Term signedRemainder(Term a, Term b) {
  Term magnitude = abs(a).apply<spirv::UModOp>(abs(b));
  Term isNegative = a < 0;
  return select(isNegative, -magnitude, magnitude);
}

/// The quotient rounded up or down, where OpSDiv rounds toward zero.
static Term roundedQuotient(Term a, Term b, bool up) {
  Term quotient = a / b;
  Term isInexact = quotient * b != a;
  Term adjusts = isInexact & (up ? (a ^ b) >= 0 : (a ^ b) < 0);
  return select(adjusts, quotient + (up ? 1 : -1), quotient);
}

static Term unsignedCeilQuotient(Term a, Term b) {
  Term quotient = (a - 1).apply<spirv::UDivOp>(b) + 1;
  return select(a == 0, a, quotient);
}

static Terms extendedProduct(Term a, Term b, bool isSigned) {
  unsigned width = a.getWidth();
  if (width < 32) {
    Term wide = resize(a, 32, isSigned);
    Term product = wide * resize(b, 32, isSigned);
    return {resize(product, width), resize(product >> width, width)};
  }
  ImplicitLocOpBuilder &builder = a.getBuilder();
  Term halves = a.instr(
      isSigned ? Opcode::SMulExtended : Opcode::UMulExtended,
      StructType::get(builder.getContext(), {a.getType(), a.getType()}), b);
  auto getHalf = [&](int64_t half) {
    return a.with(
        ExtractOp::create(builder, halves.getValue(), ArrayRef(half)));
  };
  return {getHalf(0), getHalf(1)};
}

/// Vulkan counts bits in 32-bit words alone. Finding no bit gives -1.
static Term countBits(Operation *op, Term x) {
  unsigned width = x.getWidth();
  if (width == 64) {
    Term low = resize(x, 32);
    Term high = resize(x >> 32, 32);
    if (isa<math::CountLeadingZerosOp>(op))
      std::swap(low, high);
    Term first = countBits(op, low);
    Term both = first + countBits(op, high);
    return isa<math::CtPopOp>(op) ? both : select(low == 0, both, first);
  }
  Term word = resize(x, 32);
  if (isa<math::CtPopOp>(op))
    return word.apply<spirv::BitCountOp>();
  if (isa<math::CountLeadingZerosOp>(op))
    return (width - 1) - word.apply<spirv::GLFindUMsbOp>();
  Term lowest = word.apply<spirv::GLFindILsbOp>();
  return lowest.apply<spirv::GLUMinOp>(word.like(width));
}

Term raise(Term base, Term exponent) {
  return loop(
      {base.like(1), base, exponent},
      [](ArrayRef<Term> state) { return state[2] != 0; },
      [](ArrayRef<Term> state) -> Terms {
        Term product = state[0];
        Term square = state[1];
        Term bits = state[2];
        Term isOdd = resize(bits, 1);
        return {select(isOdd, product * square, product), square * square,
                bits.apply<spirv::ShiftRightLogicalOp>(bits.like(1))};
      })[0];
}

/// A negative power truncates to zero, unless the base is 1 or -1.
static Term integerPower(ArrayRef<Term> in) {
  Term power = raise(in[0], abs(in[1]));
  Term isFraction = in[1] < 0;
  return select(isFraction & (abs(in[0]) != 1), 0, power);
}

/// The name of the `spirv` op that means the same as `op`; empty if none does.
static StringRef getEquivalent(Operation *op) {
  using namespace spirv;
  return llvm::TypeSwitch<Operation *, StringRef>(op)
      .Case([](arith::AddIOp) { return IAddOp::getOperationName(); })
      .Case([](arith::SubIOp) { return ISubOp::getOperationName(); })
      .Case([](arith::MulIOp) { return IMulOp::getOperationName(); })
      .Case([](arith::DivSIOp) { return SDivOp::getOperationName(); })
      .Case([](arith::DivUIOp) { return UDivOp::getOperationName(); })
      .Case([](arith::RemUIOp) { return UModOp::getOperationName(); })
      .Case([](arith::AndIOp) { return BitwiseAndOp::getOperationName(); })
      .Case([](arith::OrIOp) { return BitwiseOrOp::getOperationName(); })
      .Case([](arith::XOrIOp) { return BitwiseXorOp::getOperationName(); })
      .Case(
          [](arith::ShLIOp) { return ShiftLeftLogicalOp::getOperationName(); })
      .Case([](arith::ShRUIOp) {
        return ShiftRightLogicalOp::getOperationName();
      })
      .Case([](arith::ShRSIOp) {
        return ShiftRightArithmeticOp::getOperationName();
      })
      .Case([](arith::MinSIOp) { return GLSMinOp::getOperationName(); })
      .Case([](arith::MinUIOp) { return GLUMinOp::getOperationName(); })
      .Case([](arith::MaxSIOp) { return GLSMaxOp::getOperationName(); })
      .Case([](arith::MaxUIOp) { return GLUMaxOp::getOperationName(); })
      .Case([](math::AbsIOp) { return GLSAbsOp::getOperationName(); })
      .Default(StringRef());
}

Terms lowerIntegerOp(Operation *op, ArrayRef<Term> in) {
  Term a = in.front();
  Term b = in.back();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return {compare(comparison.getPredicate(), a, b)};
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::BitcastOp>(
          op))
    return {resize(a, a.with(op->getResult(0)).getWidth(),
                   isa<arith::ExtSIOp>(op))};
  if (isa<arith::XOrIOp>(op) && a.isBool() &&
      matchPattern(b.getValue(), m_One()))
    return {!a};
  if (a.isBool())
    return lowerOnBooleans(op, a, b);
  if (StringRef name = getEquivalent(op); !name.empty())
    return {a.apply(name, a.getType(), in.drop_front())};
  if (isa<arith::RemSIOp>(op))
    return {signedRemainder(a, b)};
  if (isa<arith::CeilDivSIOp, arith::FloorDivSIOp>(op))
    return {roundedQuotient(a, b, isa<arith::CeilDivSIOp>(op))};
  if (isa<arith::CeilDivUIOp>(op))
    return {unsignedCeilQuotient(a, b)};
  if (isa<arith::AddUIExtendedOp>(op)) {
    Term sum = a + b;
    return {sum, compare(Predicate::ult, sum, a)};
  }
  if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
    return extendedProduct(a, b, isa<arith::MulSIExtendedOp>(op));
  if (isa<math::CtPopOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp>(
          op))
    return {resize(countBits(op, a), a.getWidth())};
  if (isa<math::IPowIOp>(op))
    return {mapElements(in, integerPower)};
  return {};
}

} // namespace mlir::shader::numeric
