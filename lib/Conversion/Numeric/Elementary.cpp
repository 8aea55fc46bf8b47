// Each function reduces its argument until a Taylor series converges quickly.
// Drivers have hardware for the f32 exponential, logarithm, sine and cosine,
// so those use it.

#include "Elementary.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::shader::numeric {

using llvm::numbers::ln2;
using llvm::numbers::log10e;
using llvm::numbers::log2e;
using llvm::numbers::pi;

static bool isDouble(Term x) { return x.getWidth() == 64; }

/// The first number for an f32, the second for an f64.
template <typename T>
static T pick(Term x, T single, T twice) {
  return isDouble(x) ? twice : single;
}

static Term toInteger(Term x) {
  return x.to<spirv::ConvertFToSOp>(x.getIntegerType(32));
}

static Term toFloat(Term like, Term integer) {
  return integer.to<spirv::ConvertSToFOp>(like.getType());
}

/// These keep a NaN.
static Term atMost(Term x, double limit) { return select(x > limit, limit, x); }
static Term clamp(Term x, double low, double high) {
  return atMost(select(x < low, low, x), high);
}

/// The sum of `coefficient(i) * x^i` for `i` below `count`.
static Term polynomial(Term x, int count,
                       function_ref<double(int)> coefficient) {
  Term sum = x.like(coefficient(count - 1));
  for (int i = count - 2; i >= 0; --i)
    sum = sum * x + coefficient(i);
  return sum;
}

static double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

//===----------------------------------------------------------------------===//
// The bits of a float
//===----------------------------------------------------------------------===//

static Term getWords(Term x) {
  return x.to<spirv::BitcastOp>(
      VectorType::get(2, x.getBuilder().getI32Type()));
}

Term getTopWord(Term x) {
  return isDouble(x) ? getWords(x)[1]
                     : x.to<spirv::BitcastOp>(x.getIntegerType(32));
}

static Term withTopWord(Term x, Term word) {
  if (isDouble(x))
    word = Term::construct(VectorType::get(2, word.getType()),
                           {getWords(x)[0], word});
  return word.to<spirv::BitcastOp>(x.getType());
}

static int getBias(Term x) { return pick(x, 127, 1023); }
static int getExponentShift(Term x) { return pick(x, 23, 20); }

static Term hasSignBit(Term x) { return getTopWord(x) < 0; }

Term withSignOf(Term magnitude, Term word) {
  Term rest = getTopWord(magnitude) & INT32_MAX;
  return withTopWord(magnitude, rest | (word & INT32_MIN));
}

Term copySign(Term magnitude, Term sign) {
  return withSignOf(magnitude, getTopWord(sign));
}

Term getExponent(Term x) {
  return ((getTopWord(x) & INT32_MAX) >> getExponentShift(x)) - getBias(x);
}

Term powerOfTwo(Term like, Term k) {
  Term word = (k + getBias(like)) << getExponentShift(like);
  return withTopWord(like.like(0), word);
}

/// x * 2^k, in two steps so that it overflows and underflows as it should.
static Term scale(Term x, Term k) {
  Term half = k >> 1;
  Term partial = x * powerOfTwo(x, half);
  return partial * powerOfTwo(x, k - half);
}

/// The `m` in [1, 2) and the `e` for which a positive `x` is m * 2^e.
static std::pair<Term, Term> decompose(Term x) {
  Term isTiny = x < pick(x, 0x1p-126, 0x1p-1022);
  Term normal = select(isTiny, x * 0x1p60, x);
  Term exponent = getExponent(normal);
  Term word = getTopWord(normal);
  Term mantissa = withTopWord(normal, word - (exponent << getExponentShift(x)));
  return {mantissa, select(isTiny, exponent - 60, exponent)};
}

//===----------------------------------------------------------------------===//
// Twice the precision
//===----------------------------------------------------------------------===//

namespace {
/// The number high + low, where `low` is what rounding took from `high`.
struct Wide {
  Term high;
  Term low;
};
} // namespace

/// Knuth's sum without error.
static Wide addExactly(Term a, Term b) {
  Term sum = a + b;
  Term fromB = sum - a;
  Term lostOfA = a - (sum - fromB);
  return {sum, lostOfA + (b - fromB)};
}

Term addToOdd(Term a, Term b) {
  Wide sum = addExactly(a, b);
  Term bits = getTopWord(sum.high);
  // The signs differ if the sum was rounded away from zero.
  Term truncated = bits + ((bits ^ getTopWord(sum.low)) >> 31);
  Term odd = withTopWord(a, truncated | 1);
  return select(abs(sum.low) > 0, odd, sum.high);
}

/// Veltkamp's split into two halves whose products are exact.
static Wide split(Term x) {
  Term spread = x * pick(x, 0x1p12 + 1, 0x1p27 + 1);
  Term high = spread - (spread - x);
  return {high, x - high};
}

/// Dekker's product without error. Vulkan does not promise that Fma is fused.
static Wide multiplyExactly(Term a, Term b) {
  Term product = a * b;
  Wide x = split(a);
  Wide y = split(b);
  Term error = x.high * y.high - product;
  error = error + x.high * y.low;
  error = error + x.low * y.high;
  return {product, error + x.low * y.low};
}

/// ln 2 in two parts; the first times any exponent is exact.
static Wide getLn2(Term x) {
  return {x.like(pick(x, 0x1.62ep-1, 0x1.62e42feep-1)),
          x.like(pick(x, 3.1946184945309415e-5, 1.9082149292705877e-10))};
}

//===----------------------------------------------------------------------===//
// Roots
//===----------------------------------------------------------------------===//

Term sqrt(Term x) {
  Term root = x.apply<spirv::GLSqrtOp>();
  return select(x < 0, kNan, root);
}

Term rsqrt(Term x) {
  if (isDouble(x))
    return 1 / sqrt(x);
  Term root = x.apply<spirv::GLInverseSqrtOp>();
  root = select(x < 0, kNan, root);
  Term pole = copySign(x.like(kInfinity), x);
  return select(x == 0, pole, root);
}

Term cbrt(Term x) {
  auto [mantissa, exponent] = decompose(abs(x));
  // The offset makes the division round down.
  Term third = (exponent + 1200) / 3 - 400;
  Term cube = mantissa * powerOfTwo(x, exponent - third * 3);
  Term root = cube * 0.14 + 0.95;
  for (int step = 0; step < pick(x, 4, 5); ++step)
    root = root - (root - cube / (root * root)) * (1.0 / 3);
  Term result = copySign(root * powerOfTwo(x, third), x);
  Term isZero = x == 0;
  return select(isZero | !(abs(x) < kInfinity), x, result);
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

namespace {
/// The number (1 + excess) * 2^k.
struct Exponential {
  Term excess;
  Term k;

  Term get(int doublings = 0) const {
    Term mantissa = excess + 1;
    return scale(mantissa, k + doublings);
  }
};
} // namespace

/// e^r - 1 for |r| up to ln(2) / 2.
static Term expm1Series(Term r) {
  Term tail =
      polynomial(r, pick(r, 6, 12), [](int i) { return 1 / factorial(i + 2); });
  return r + r * r * tail;
}

static Exponential exponential(Wide x) {
  // Past this limit the result is zero or infinite.
  double limit = pick(x.high, 110.0, 750.0);
  Term bounded = clamp(x.high, -limit, limit);
  Term low = select(bounded != x.high, 0, x.low);
  Term k = roundEven(bounded * log2e);
  Wide unit = getLn2(k);
  Term rest = bounded - k * unit.high;
  return {expm1Series(rest + (low - k * unit.low)), toInteger(k)};
}

static Exponential exponential(Term x) { return exponential({x, x.like(0)}); }

Term exp(Term x) {
  return isDouble(x) ? exponential(x).get() : x.apply<spirv::GLExpOp>();
}

Term exp2(Term x) {
  if (!isDouble(x))
    return x.apply<spirv::GLExp2Op>();
  Term bounded = clamp(x, -1100, 1100);
  Term k = roundEven(bounded);
  return Exponential{expm1Series((bounded - k) * ln2), toInteger(k)}.get();
}

Term expm1(Term x) {
  Exponential e = exponential(select(x < -40, -40, x));
  Term power = powerOfTwo(x, e.k);
  Term whole = power - 1;
  Term moderate = whole + power * e.excess;
  Term large = e.get();
  Term result = select(x > 40, large, moderate);
  return select(x == 0, x, result);
}

Term sinh(Term x) {
  Term half = exponential(abs(x)).get(-1);
  Term large = copySign(half - 0.25 / half, x);
  Term small = x * polynomial(x * x, pick(x, 6, 10),
                              [](int i) { return 1 / factorial(2 * i + 1); });
  return select(abs(x) < 1, small, large);
}

Term cosh(Term x) {
  Term half = exponential(abs(x)).get(-1);
  return half + 0.25 / half;
}

Term tanh(Term x) {
  Term t = expm1(atMost(abs(x), 20) * 2);
  return copySign(t / (t + 2), x);
}

//===----------------------------------------------------------------------===//
// Logarithms
//===----------------------------------------------------------------------===//

/// The exponent of a positive `x`, and the logarithm of the factor that is
/// left. That is 2 atanh(s) for s = (m - 1) / (m + 1).
static std::pair<Term, Wide> splitLogarithm(Term x) {
  auto [mantissa, exponent] = decompose(x);
  Term isHigh = mantissa > llvm::numbers::sqrt2;
  Term m = select(isHigh, mantissa * 0.5, mantissa);
  Term count = toFloat(x, select(isHigh, exponent + 1, exponent));
  Term above = m - 1;
  Wide below = addExactly(m, x.like(1));
  Term s = above / below.high;
  Wide back = multiplyExactly(s, below.high);
  Term rest = (above - back.high) - back.low;
  Term sLow = (rest - s * below.low) / below.high;
  Term z = s * s;
  Term tail =
      polynomial(z, pick(x, 5, 11), [](int i) { return 2.0 / (2 * i + 3); });
  Term low = (s * z) * tail;
  low = low + sLow * (z * 2 + 2);
  return {count, addExactly(s * 2, low)};
}

static Wide logarithm(Term x) {
  auto [count, part] = splitLogarithm(x);
  Wide unit = getLn2(x);
  Wide sum = addExactly(count * unit.high, part.high);
  Term low = sum.low + part.low;
  return addExactly(sum.high, low + count * unit.low);
}

/// `result` where `x` is positive and finite, else what any logarithm gives.
static Term withLogLimits(Term x, Term result) {
  result = select(x < kInfinity, result, x);
  result = select(x == 0, -kInfinity, result);
  return select(x < 0, kNan, result);
}

Term log(Term x) {
  return withLogLimits(x, isDouble(x) ? logarithm(x).high
                                      : x.apply<spirv::GLLogOp>());
}

Term log2(Term x) {
  if (!isDouble(x))
    return withLogLimits(x, x.apply<spirv::GLLog2Op>());
  auto [count, part] = splitLogarithm(x);
  return withLogLimits(x, count + part.high * log2e);
}

Term log10(Term x) {
  if (!isDouble(x))
    return log2(x) * (ln2 * log10e);
  // The extra precision makes the powers of ten exact.
  constexpr double kLog10ELow = 1.098319650216765e-17;
  Wide natural = logarithm(x);
  Wide product = multiplyExactly(natural.high, x.like(log10e));
  Term low = product.low + natural.low * log10e;
  return withLogLimits(x, product.high + (low + natural.high * kLog10ELow));
}

Term log1p(Term x) {
  Wide sum = addExactly(x.like(1), x);
  Wide natural = logarithm(sum.high);
  Term result = withLogLimits(sum.high, natural.high +
                                            (natural.low + sum.low / sum.high));
  return select(sum.high == 1, x, result);
}

/// x^y, given `result`, which is e^(y ln |x|).
static Term withPowerLimits(Term x, Term y, Term result) {
  Term base = abs(x);
  result = select(base == 1, 1, result);
  Term isWhole = trunc(y) == y;
  Term isOdd = isWhole & (trunc(y * 0.5) * 2 != y);
  Term isNegative = isOdd & hasSignBit(x);
  result = select(isNegative, -result, result);
  Term isRoot = (x < 0) & !isWhole;
  Term isFinite = base < kInfinity;
  result = select(isRoot & isFinite, kNan, result);
  return select(y == 0, 1, result);
}

Term pow(Term x, Term y) {
  Term base = abs(x);
  Wide natural = logarithm(base);
  Wide product = multiplyExactly(y, withLogLimits(base, natural.high));
  return withPowerLimits(
      x, y, exponential({product.high, product.low + y * natural.low}).get());
}

Term approximatePow(Term x, Term y) {
  return withPowerLimits(x, y, exp2(y * log2(abs(x))));
}

/// Past this, x^2 + 1 is x^2.
static Term isHuge(Term x) { return x > pick(x, 0x1p12, 0x1p27); }

Term asinh(Term x) {
  Term a = abs(x);
  Term huge = isHuge(a);
  Term square = a * a;
  Term moderate = a + square / (sqrt(square + 1) + 1);
  Term result = log1p(select(huge, a - 1, moderate));
  return copySign(select(huge, result + ln2, result), x);
}

Term acosh(Term x) {
  Term t = x - 1;
  Term huge = isHuge(x);
  Term result = log1p(select(huge, t, t + sqrt(t * (t + 2))));
  result = select(huge, result + ln2, result);
  return select(x < 1, kNan, result);
}

Term atanh(Term x) {
  Term a = abs(x);
  Term twice = a * 2;
  Term result = log1p(twice / (1 - a)) * 0.5;
  return copySign(select(a > 1, kNan, result), x);
}

//===----------------------------------------------------------------------===//
// Angles
//===----------------------------------------------------------------------===//

/// The binary digits of 2 / pi, 24 at a time.
constexpr double kTwoOverPi[] = {
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c,
    0x439041, 0xfe5163, 0xabdebb, 0xc561b7, 0x246e3a, 0x424dd2, 0xe00649,
    0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44,
    0x84e99c, 0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b,
    0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11, 0x8b5a0a, 0x6d1f6d,
    0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5,
    0xf17b3d, 0x0739f7, 0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330};

/// A variable that holds `numbers`, so that it can be indexed.
static Value createTable(ImplicitLocOpBuilder &builder,
                         ArrayRef<double> numbers) {
  Type element = builder.getF64Type();
  auto type = ArrayType::get(element, numbers.size());
  Value table = VariableOp::create(
      builder, PointerType::get(type, spv::StorageClass::Function));
  auto contents = DenseElementsAttr::get(
      RankedTensorType::get(static_cast<int64_t>(numbers.size()), element),
      numbers);
  StoreOp::create(builder,
                  createConstant(builder, builder.getLoc(), type, contents),
                  table);
  return table;
}

/// The quarter turns in an f64 angle, and the angle that is left. This is Payne
/// and Hanek's reduction: digits of 2 / pi that only add whole turns are
/// skipped, and the products with the next nine are exact.
static std::pair<Term, Term> reduceAngle(Term x) {
  ImplicitLocOpBuilder &builder = x.getBuilder();
  Value table = createTable(builder, kTwoOverPi);
  Term exponent = getExponent(x);
  Term first = select(exponent < 54, 0, (exponent - 54) / 24);
  Term last = first + 9;
  Wide halves = split(x * powerOfTwo(x, first * -24));
  Term zero = x.like(0);
  Terms end = loop(
      {first, halves.high, halves.low, zero, zero, zero},
      [&](ArrayRef<Term> state) { return state[0] < last; },
      [&](ArrayRef<Term> state) -> Terms {
        Value address = AccessOp::create(
            builder, table, ArrayRef(OpFoldResult(state[0].getValue())),
            /*inBounds=*/true);
        Term digits = x.with(LoadOp::create(builder, address));
        Terms parts{state[1] * 0x1p-24, state[2] * 0x1p-24};
        Term quarters = state[3];
        Wide fraction{state[4], state[5]};
        for (Term part : parts) {
          Term product = part * digits;
          Wide sum = addExactly(fraction.high,
                                product - roundEven(product * 0.25) * 4);
          Term whole = roundEven(sum.high);
          quarters = quarters + whole;
          fraction = addExactly(sum.high - whole, fraction.low + sum.low);
        }
        return {state[0] + 1, parts[0],      parts[1],
                quarters,     fraction.high, fraction.low};
      });
  Term rest = end[4] * (pi / 2);
  return {toInteger(end[3]), select(abs(x) < 0.75, x, rest)};
}

/// The sine of `quarters` quarter turns and `r`, which is at most pi / 4.
static Term sineOf(Term quarters, Term r) {
  Term z = -(r * r);
  Term sine =
      r * polynomial(z, 9, [](int i) { return 1 / factorial(2 * i + 1); });
  Term cosine = polynomial(z, 10, [](int i) { return 1 / factorial(2 * i); });
  Term result = select(resize(quarters, 1), cosine, sine);
  Term isFlipped = (quarters & 2) != 0;
  return select(isFlipped, -result, result);
}

/// The binary digits of 2^-16 / (2 pi).
constexpr uint32_t kTurnsPerRadian[] = {0x000028be, 0x60db9391, 0x054a7f09,
                                        0xd5f47d4d, 0x377036d8, 0xa5664f10};

/// The angle from -pi to pi that equals an f32 of magnitude 128 or more. The
/// fraction of a turn is a product of integers, which wraps at whole turns.
static Term wrapAngle(Term x) {
  ImplicitLocOpBuilder &builder = x.getBuilder();
  Term skipped = getExponent(x) - 7;
  Term first = skipped >> 5;
  Term shift = skipped & 31;
  Terms words;
  for (size_t offset = 0; offset < 3; ++offset) {
    auto choices =
        DenseElementsAttr::get(VectorType::get(4, first.getType()),
                               ArrayRef(kTurnsPerRadian).slice(offset, 4));
    words.push_back(
        x.with(arith::ConstantOp::create(builder, choices))
            .to<spirv::VectorExtractDynamicOp>(first.getType(), first));
  }
  auto getDigits = [&](size_t offset) {
    // In two steps, since a shift by 32 is undefined.
    Term next =
        words[offset + 1].apply<spirv::ShiftRightLogicalOp>(shift.like(1));
    next = next.apply<spirv::ShiftRightLogicalOp>(31 - shift);
    return (words[offset] << shift) | next;
  };
  Term mantissa = (getTopWord(x) & 0x7fffff) | 0x800000;
  Term fine = getDigits(1).to<spirv::ConvertUToFOp>(x.getType()) * 0x1p-32;
  Term carry = toInteger(fine * toFloat(x, mantissa));
  Term angle = toFloat(x, mantissa * getDigits(0) + carry) * (pi * 0x1p-31);
  Term mirrored = -angle;
  return select(x < 0, mirrored, angle);
}

/// Hardware gives any number for a large angle, and may lose a zero's sign.
template <typename Op>
static Term applyToAngle(Term x) {
  Term angle = branch(
      abs(x) >= 128,
      [&] {
        Term wrapped = wrapAngle(x);
        return select(isInf(x), kNan, wrapped);
      },
      x);
  Term result = angle.apply<Op>();
  if (std::is_same_v<Op, spirv::GLCosOp>)
    return result;
  return select(abs(x) < 0x1p-12, x, result);
}

Term sin(Term x) {
  if (!isDouble(x))
    return applyToAngle<spirv::GLSinOp>(x);
  auto [quarters, rest] = reduceAngle(x);
  return sineOf(quarters, rest);
}

Term cos(Term x) {
  if (!isDouble(x))
    return applyToAngle<spirv::GLCosOp>(x);
  auto [quarters, rest] = reduceAngle(x);
  return sineOf(quarters + 1, rest);
}

Term tan(Term x) {
  if (!isDouble(x))
    return applyToAngle<spirv::GLTanOp>(x);
  auto [quarters, rest] = reduceAngle(x);
  Term sine = sineOf(quarters, rest);
  return sine / sineOf(quarters + 1, rest);
}

Term atan2(Term y, Term x) {
  Term rise = abs(y);
  Term run = abs(x);
  Term isSteep = rise > run;
  Term smaller = select(isSteep, run, rise);
  Term slope = smaller / select(isSteep, rise, run);
  // Two zeros, or two infinities, have no quotient.
  Term diagonal = select(rise == 0, 0, x.like(1));
  slope = select(rise == run, diagonal, slope);
  Term isPastEighth = slope > llvm::numbers::sqrt2 - 1;
  Term above = slope - 1;
  Term t = select(isPastEighth, above / (slope + 1), slope);
  Term angle = t * polynomial(-(t * t), pick(x, 9, 21),
                              [](int i) { return 1.0 / (2 * i + 1); });
  angle = select(isPastEighth, angle + pi / 4, angle);
  angle = select(isSteep, pi / 2 - angle, angle);
  Term isLeft = hasSignBit(x);
  angle = copySign(select(isLeft, pi - angle, angle), y);
  // A driver may take 0 / x for zero, whatever x is.
  return select(isNan(x), x, angle);
}

/// The other side of a right triangle whose hypotenuse is 1.
static Term otherSide(Term x) {
  Term sum = 1 + x;
  return sqrt(sum * (1 - x));
}

Term atan(Term x) { return atan2(x, x.like(1)); }
Term asin(Term x) { return atan2(x, otherSide(x)); }
Term acos(Term x) { return atan2(otherSide(x), x); }

//===----------------------------------------------------------------------===//
// The error function
//===----------------------------------------------------------------------===//

/// Chebyshev fits of (1 + 2a) e^(a^2) erfc(a) in t = (a - 3) / (a + 3), for a
/// up to 10.5 with an error of 4e-9, and up to 28 with an error of 4e-17.
constexpr double kErfcSingle[] = {
    1.25300806,    -0.135621149,    -0.0475623182,  0.129646715,
    -0.119271919,  0.0682930291,    -0.0237946645,  0.00257685652,
    0.00200177123, -0.000788120753, -0.000273595999};
constexpr double kErfcDouble[] = {
    1.2530080582697296,     -0.1356211061245807,     -0.047562294353446374,
    0.12964515870270552,    -0.11927366341552853,    0.06830802734580459,
    -0.02377051491423367,   0.002529391788270445,    0.001888690312003782,
    -0.0007798320379611115, -0.00010515949033775975, 0.00012509815174864322,
    4.948147875576539e-06,  -2.009663087595395e-05,  -7.275875746667183e-07,
    3.463997532352904e-06,  3.4899197889744293e-07,  -6.050048623933503e-07,
    -1.311166137536459e-07, 9.186243026143846e-08,   3.29163439676632e-08,
    -8.500119502115306e-09, -4.210104975119194e-09};

/// erfc(|x|).
static Term errorTail(Term x) {
  auto fit = pick<ArrayRef<double>>(x, kErfcSingle, kErfcDouble);
  Term a = atMost(abs(x), pick(x, 10.5, 28.0));
  Term above = a - 3;
  Term factor = polynomial(above / (a + 3), static_cast<int>(fit.size()),
                           [&](int i) { return fit[i]; });
  factor = factor / (a * 2 + 1);
  return factor * exponential(multiplyExactly(-a, a)).get();
}

Term erf(Term x) {
  Term large = copySign(1 - errorTail(x), x);
  Term small =
      x * polynomial(-(x * x), pick(x, 9, 16), [](int i) {
        return 2 * llvm::numbers::inv_sqrtpi / (factorial(i) * (2 * i + 1));
      });
  return select(abs(x) < 0.75, small, large);
}

Term erfc(Term x) {
  Term tail = errorTail(x);
  Term mirrored = 2 - tail;
  Term result = select(x < 0, mirrored, tail);
  return select(x == 0, 1, result);
}

} // namespace mlir::shader::numeric
