#include "Elementary.h"
#include "Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::shader::numeric {

using Flags = arith::FastMathFlags;

static bool allows(Operation *op, Flags flags) {
  auto fastMath = dyn_cast<arith::ArithFastMathInterface>(op);
  return fastMath && fastMath.getFastMathFlagsAttr() &&
         bitEnumContainsAll(fastMath.getFastMathFlagsAttr().getValue(), flags);
}

/// Applies a function of f32 or f64 scalars to each element. An f16 goes
/// through f32.
static Term onScalars(ArrayRef<Term> in,
                      function_ref<Term(ArrayRef<Term>)> compute) {
  unsigned width = in.front().getWidth();
  Terms operands(in);
  for (Term &operand : operands)
    if (operand.isFloat())
      operand = resize(operand, std::max(width, 32U));
  return resize(mapElements(operands, compute), width);
}

static Term onScalars(Term x, Term (*compute)(Term)) {
  return onScalars(x, [&](ArrayRef<Term> in) { return compute(in[0]); });
}

static Term onScalars(Term a, Term b, Term (*compute)(Term, Term)) {
  return onScalars({a, b},
                   [&](ArrayRef<Term> in) { return compute(in[0], in[1]); });
}

static const llvm::fltSemantics &getSemantics(Term x) {
  return cast<FloatType>(x.getElementType()).getFloatSemantics();
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

static Term compare(arith::CmpFPredicate predicate, Term a, Term b) {
  using Predicate = arith::CmpFPredicate;
  switch (predicate) {
  case Predicate::AlwaysFalse:
    return a.constant(a.getIntegerType(1), 0);
  case Predicate::AlwaysTrue:
    return a.constant(a.getIntegerType(1), 1);
  case Predicate::OEQ:
    return a == b;
  case Predicate::OGT:
    return a.test<spirv::FOrdGreaterThanOp>(b);
  case Predicate::OGE:
    return a.test<spirv::FOrdGreaterThanEqualOp>(b);
  case Predicate::OLT:
    return a < b;
  case Predicate::OLE:
    return a <= b;
  case Predicate::ONE:
    return a.test<spirv::FOrdNotEqualOp>(b);
  case Predicate::UEQ:
    return a.test<spirv::FUnordEqualOp>(b);
  case Predicate::UGT:
    return a.test<spirv::FUnordGreaterThanOp>(b);
  case Predicate::UGE:
    return a.test<spirv::FUnordGreaterThanEqualOp>(b);
  case Predicate::ULT:
    return a.test<spirv::FUnordLessThanOp>(b);
  case Predicate::ULE:
    return a.test<spirv::FUnordLessThanEqualOp>(b);
  case Predicate::UNE:
    return a != b;
  case Predicate::ORD:
    return !compare(Predicate::UNO, a, b);
  case Predicate::UNO: {
    // OpUnordered is for kernels.
    Term first = isNan(a);
    return first | isNan(b);
  }
  }
  llvm_unreachable("unknown predicate");
}

/// IEEE 754's minimum or maximum: a NaN wins, and -0 is below +0.
static Term extremum(Operation *op, Term a, Term b, bool isMaximum) {
  Term result =
      isMaximum ? a.apply<spirv::GLFMaxOp>(b) : a.apply<spirv::GLFMinOp>(b);
  if (!allows(op, Flags::nsz))
    result = onScalars({result, a, b}, [&](ArrayRef<Term> in) {
      Term first = getTopWord(in[1]);
      Term second = getTopWord(in[2]);
      return withSignOf(in[0], isMaximum ? first & second : first | second);
    });
  if (allows(op, Flags::nnan))
    return result;
  return select(compare(arith::CmpFPredicate::UNO, a, b), kNan, result);
}

static Term isNormal(Term x) {
  Term magnitude = abs(x);
  Term isFinite = magnitude < kInfinity;
  return isFinite &
         (magnitude >=
          std::ldexp(1.0, APFloat::semanticsMinExponent(getSemantics(x))));
}

//===----------------------------------------------------------------------===//
// Rounding and conversions
//===----------------------------------------------------------------------===//

/// GLSL's Round may take a half either way, and adding 0.5 would round twice.
static Term roundAway(Term x) {
  Term whole = trunc(x);
  Term away = whole + x.apply<spirv::GLFSignOp>();
  return select(abs(x - whole) >= 0.5, away, whole);
}

static Term roundToWhole(Term x, arith::RoundingMode mode) {
  switch (mode) {
  case arith::RoundingMode::to_nearest_even:
    return roundEven(x);
  case arith::RoundingMode::downward:
    return x.apply<spirv::GLFloorOp>();
  case arith::RoundingMode::upward:
    return x.apply<spirv::GLCeilOp>();
  case arith::RoundingMode::toward_zero:
    return trunc(x);
  case arith::RoundingMode::to_nearest_away:
    return roundAway(x);
  }
  llvm_unreachable("unknown rounding mode");
}

/// Rounds `x`, in its own type, to a number that `narrow` holds. Vulkan lets a
/// driver choose how OpFConvert rounds; after this it has nothing to round.
static Term roundToFit(Term x, const llvm::fltSemantics &narrow,
                       arith::RoundingMode mode) {
  using Mode = arith::RoundingMode;
  Term exponent = getExponent(x);
  exponent = exponent.apply<spirv::GLSMaxOp>(
      exponent.like(APFloat::semanticsMinExponent(narrow)));
  Term place = exponent - (APFloat::semanticsPrecision(narrow) - 1);
  Term units = roundToWhole(x * powerOfTwo(x, -place), mode);
  Term rounded = copySign(units * powerOfTwo(x, place), x);

  double largest = APFloat::getLargest(narrow).convertToDouble();
  bool stopsAbove = mode == Mode::toward_zero || mode == Mode::downward;
  bool stopsBelow = mode == Mode::toward_zero || mode == Mode::upward;
  rounded =
      select(rounded > largest, stopsAbove ? largest : kInfinity, rounded);
  rounded =
      select(rounded < -largest, stopsBelow ? -largest : -kInfinity, rounded);
  return select(isInf(x), x, rounded);
}

static Term truncate(arith::TruncFOp op, Term x) {
  Term result = x.with(op.getResult());
  std::optional<arith::RoundingMode> mode = op.getRoundingmode();
  // Drivers round to the nearest f32, but not all do to the nearest f16.
  if (mode || (result.getWidth() == 16 && !allows(op, Flags::afn)))
    x = mapElements(x, [&](ArrayRef<Term> in) {
      return roundToFit(in[0], getSemantics(result),
                        mode.value_or(arith::RoundingMode::to_nearest_even));
    });
  return resize(x, result.getWidth());
}

static std::optional<Term> convert(Operation *op, Term x) {
  Term result = x.with(op->getResult(0));
  Type type = result.getType();
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return truncate(truncation, x);
  if (isa<arith::ExtFOp>(op))
    return resize(x, result.getWidth());
  if (isa<arith::BitcastOp>(op))
    return type == x.getType() ? x : x.to<spirv::BitcastOp>(type);
  bool isSigned = isa<arith::SIToFPOp, arith::FPToSIOp>(op);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    if (x.isBool())
      return select(x, isSigned ? -1 : 1, result.like(0));
    return isSigned ? x.to<spirv::ConvertSToFOp>(type)
                    : x.to<spirv::ConvertUToFOp>(type);
  }
  if (!isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return std::nullopt;
  if (result.isBool())
    return abs(x) >= 1;
  return isSigned ? x.to<spirv::ConvertFToSOp>(type)
                  : x.to<spirv::ConvertFToUOp>(type);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// C's fmod, by long division, in which every step is exact. OpFRem may compute
/// x - y * trunc(x / y), which loses all digits once the quotient is large.
static Term remainder(Term x, Term y) {
  Term divisor = abs(y);
  Term isDefined = abs(x) < kInfinity;
  isDefined = isDefined & (divisor > 0);
  divisor = select(isDefined, divisor, x.like(1));
  Term dividend = select(isDefined, abs(x), x.like(0));
  Term multiple = loop(
      divisor, [&](ArrayRef<Term> state) { return state[0] * 2 <= dividend; },
      [](ArrayRef<Term> state) { return Terms{state[0] * 2}; })[0];
  Term rest = loop(
      {dividend, multiple},
      [&](ArrayRef<Term> state) { return state[0] >= divisor; },
      [](ArrayRef<Term> state) -> Terms {
        Term less = state[0] - state[1];
        return {select(state[0] >= state[1], less, state[0]), state[1] * 0.5};
      })[0];
  return select(!isDefined, kNan, copySign(rest, x));
}

/// Drivers do not all fuse an f16 Fma. In f32 the product is exact.
static Term fuseHalves(ArrayRef<Term> in) {
  return addToOdd(in[0] * in[1], in[2]);
}

static Term wholePower(Term base, Term exponent) {
  // As a signed i1, true is -1.
  if (exponent.isBool())
    exponent = resize(exponent, 32, /*isSigned=*/true);
  Term power = raise(base, abs(exponent));
  Term inverse = 1 / power;
  return select(exponent < 0, inverse, power);
}

static bool hasConstantZero(Value value) {
  DenseFPElementsAttr elements;
  if (matchPattern(value, m_Constant(&elements)))
    return llvm::any_of(elements, [](const APFloat &x) { return x.isZero(); });
  return matchPattern(value, m_AnyZeroFloat());
}

/// Drivers simplify x * 0, x / 0, 0 / x and x + 0 as if all numbers were finite
/// and zero had no sign, NoContraction or not. This puts their `result` right.
static Term repairZero(Operation *op, Term result, Term a, Term b) {
  Term first = getTopWord(a);
  Term second = getTopWord(b);
  if (isa<arith::AddFOp, arith::SubFOp>(op)) {
    Term sign = first & (isa<arith::SubFOp>(op) ? second ^ INT32_MIN : second);
    Term signedZero = withSignOf(result, sign);
    return select(result == 0, signedZero, result);
  }
  // To divide by zero is to multiply by infinity.
  bool divides = isa<arith::DivFOp>(op);
  Term vanishes = divides ? isInf(b) : b == 0;
  Term explodes = divides ? b == 0 : isInf(b);
  result = withSignOf(select(explodes, kInfinity, result), first ^ second);
  Term isUndefined = compare(arith::CmpFPredicate::UNO, a, b);
  isUndefined = isUndefined | (vanishes & isInf(a));
  isUndefined = isUndefined | (explodes & (a == 0));
  return select(isUndefined, kNan, result);
}

/// One of the four basic operations.
template <typename Op>
static Term lowerBasic(Operation *op, Term a, Term b) {
  // Drivers take x - x for zero, and x / x for one.
  bool cancels =
      isa<arith::SubFOp, arith::DivFOp>(op) && a.getValue() == b.getValue();
  Term result = a.apply<Op>(b);
  if (!allows(op, Flags::contract))
    result = exact(result);
  if (cancels && !allows(op, Flags::nnan)) {
    Term isDefined = abs(a) < kInfinity;
    if (isa<arith::DivFOp>(op))
      return select(isDefined & (a != 0), 1, a.like(kNan));
    return select(isDefined, result, a.like(kNan));
  }
  if (allows(op, Flags::nsz | Flags::nnan) ||
      llvm::none_of(op->getOperands(), hasConstantZero))
    return result;
  return onScalars({result, a, b}, [&](ArrayRef<Term> in) {
    return repairZero(op, in[0], in[1], in[2]);
  });
}

static Term lowerFma(Operation *op, ArrayRef<Term> in) {
  if (allows(op, Flags::contract))
    return in[0].apply<spirv::GLFmaOp>(in.drop_front());
  if (in[0].getWidth() == 16)
    return onScalars(in, fuseHalves);
  return exact(in[0].apply<spirv::GLFmaOp>(in.drop_front()));
}

/// The result of an op that SPIR-V has an instruction for at every width.
static std::optional<Term> lowerDirectly(Operation *op, ArrayRef<Term> in) {
  Term a = in.front();
  Term b = in.back();
  return llvm::TypeSwitch<Operation *, std::optional<Term>>(op)
      .Case([&](arith::AddFOp) { return lowerBasic<spirv::FAddOp>(op, a, b); })
      .Case([&](arith::SubFOp) { return lowerBasic<spirv::FSubOp>(op, a, b); })
      .Case([&](arith::MulFOp) { return lowerBasic<spirv::FMulOp>(op, a, b); })
      .Case([&](arith::DivFOp) { return lowerBasic<spirv::FDivOp>(op, a, b); })
      .Case([&](math::FmaOp) { return lowerFma(op, in); })
      .Case([&](arith::NegFOp) { return -a; })
      .Case([&](math::AbsFOp) { return abs(a); })
      .Case([&](math::FloorOp) { return a.apply<spirv::GLFloorOp>(); })
      .Case([&](math::CeilOp) { return a.apply<spirv::GLCeilOp>(); })
      .Case([&](math::TruncOp) { return trunc(a); })
      .Case([&](math::RoundEvenOp) { return roundEven(a); })
      .Case([&](math::IsNaNOp) { return isNan(a); })
      .Case([&](math::IsInfOp) { return isInf(a); })
      .Case([&](arith::MinNumFOp) {
        return a.instr(Opcode::GlslNMin, a.getType(), b);
      })
      .Case([&](arith::MaxNumFOp) {
        return a.instr(Opcode::GlslNMax, a.getType(), b);
      })
      .Default(std::nullopt);
}

namespace {
/// A function of the `math` dialect, and the instruction that `afn` allows.
struct Function {
  StringLiteral name;
  Opcode approximation;
  Term (*unary)(Term);
  Term (*binary)(Term, Term) = nullptr;
};
} // namespace

constexpr Function kFunctions[] = {
    {"math.acos", Opcode::GlslAcos, acos},
    {"math.acosh", Opcode::GlslAcosh, acosh},
    {"math.asin", Opcode::GlslAsin, asin},
    {"math.asinh", Opcode::GlslAsinh, asinh},
    {"math.atan", Opcode::GlslAtan, atan},
    {"math.atan2", Opcode::GlslAtan2, nullptr, atan2},
    {"math.atanh", Opcode::GlslAtanh, atanh},
    {"math.cbrt", Opcode::None, cbrt},
    {"math.copysign", Opcode::None, nullptr, copySign},
    {"math.cos", Opcode::GlslCos, cos},
    {"math.cosh", Opcode::GlslCosh, cosh},
    {"math.erf", Opcode::None, erf},
    {"math.erfc", Opcode::None, erfc},
    {"math.exp", Opcode::GlslExp, exp},
    {"math.exp2", Opcode::GlslExp2, exp2},
    {"math.expm1", Opcode::None, expm1},
    {"math.fpowi", Opcode::None, nullptr, wholePower},
    {"math.log", Opcode::GlslLog, log},
    {"math.log10", Opcode::None, log10},
    {"math.log1p", Opcode::None, log1p},
    {"math.log2", Opcode::GlslLog2, log2},
    {"math.powf", Opcode::None, nullptr, pow},
    {"math.rsqrt", Opcode::GlslInverseSqrt, rsqrt},
    {"math.sin", Opcode::GlslSin, sin},
    {"math.sinh", Opcode::GlslSinh, sinh},
    {"math.sqrt", Opcode::GlslSqrt, sqrt},
    {"math.tan", Opcode::GlslTan, tan},
    {"math.tanh", Opcode::GlslTanh, tanh},
    {"arith.remf", Opcode::FRem, nullptr, remainder},
};

static Terms lowerFunction(StringRef name, bool approximates,
                           ArrayRef<Term> in) {
  const Function *function = llvm::find_if(
      kFunctions, [&](const Function &entry) { return entry.name == name; });
  if (function == std::end(kFunctions))
    return {};
  Term x = in.front();
  if (approximates && function->approximation != Opcode::None &&
      x.getWidth() < 64)
    return {x.instr(function->approximation, x.getType(), in.drop_front())};
  if (function->binary)
    return {onScalars(x, in.back(), function->binary)};
  return {onScalars(x, function->unary)};
}

Terms lowerFloatOp(Operation *op, ArrayRef<Term> in) {
  Term a = in.front();
  Term b = in.back();
  if (std::optional<Term> result = lowerDirectly(op, in))
    return {*result};
  if (std::optional<Term> result = convert(op, a))
    return {*result};
  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    return {compare(comparison.getPredicate(), a, b)};
  if (isa<arith::MinimumFOp, arith::MaximumFOp>(op))
    return {extremum(op, a, b, isa<arith::MaximumFOp>(op))};
  if (isa<math::ClampFOp>(op))
    return {extremum(op, extremum(op, a, in[2], /*isMaximum=*/false), in[1],
                     /*isMaximum=*/true)};
  if (isa<math::RoundOp>(op))
    return {roundAway(a)};
  if (isa<math::IsFiniteOp>(op))
    return {abs(a) < kInfinity};
  if (isa<math::IsNormalOp>(op))
    return {isNormal(a)};
  bool approximates = allows(op, Flags::afn);
  // GLSL's Pow is undefined for a negative base, which `afn` does not excuse.
  if (isa<math::PowFOp>(op) && approximates && a.getWidth() < 64)
    return {onScalars(a, b, approximatePow)};
  if (isa<math::SincosOp>(op))
    return {lowerFunction("math.sin", approximates, in).front(),
            lowerFunction("math.cos", approximates, in).front()};
  return lowerFunction(op->getName().getStringRef(), approximates, in);
}

} // namespace mlir::shader::numeric
