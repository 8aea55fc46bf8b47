// Functions of one f32 or f64 scalar that GLSL.std.450 lacks, has for f32
// alone, or defines too loosely. Each gives the C library's results for zeros,
// infinities and NaN. None needs 64-bit integers, a feature of their own.

#ifndef SHADERDIALECT_LIB_CONVERSION_NUMERIC_ELEMENTARY_H
#define SHADERDIALECT_LIB_CONVERSION_NUMERIC_ELEMENTARY_H

#include "Term.h"

#include <limits>

namespace mlir::shader::numeric {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The i32 that has the sign and the exponent of `x`.
Term getTopWord(Term x);
/// `magnitude` with the sign of the i32 `word`.
Term withSignOf(Term magnitude, Term word);
Term copySign(Term magnitude, Term sign);
/// The i32 `e` for which 2^e <= |x| < 2^(e + 1), if `x` is normal.
Term getExponent(Term x);
/// 2^k in the type of `like`, where that is a normal number.
Term powerOfTwo(Term like, Term k);
/// The sum of two f32s. If inexact it is odd, so that rounding it to an f16
/// gives what rounding the exact sum would.
Term addToOdd(Term a, Term b);

Term sqrt(Term x);
Term rsqrt(Term x);
Term cbrt(Term x);
Term exp(Term x);
Term exp2(Term x);
Term expm1(Term x);
Term log(Term x);
Term log2(Term x);
Term log10(Term x);
Term log1p(Term x);
Term pow(Term x, Term y);
/// With the error of the device's exponential and logarithm.
Term approximatePow(Term x, Term y);
Term sin(Term x);
Term cos(Term x);
Term tan(Term x);
Term asin(Term x);
Term acos(Term x);
Term atan(Term x);
Term atan2(Term y, Term x);
Term sinh(Term x);
Term cosh(Term x);
Term tanh(Term x);
Term asinh(Term x);
Term acosh(Term x);
Term atanh(Term x);
Term erf(Term x);
Term erfc(Term x);

} // namespace mlir::shader::numeric

#endif // SHADERDIALECT_LIB_CONVERSION_NUMERIC_ELEMENTARY_H
