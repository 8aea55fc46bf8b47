// Works out the decimal digits of a float in the shader, with integers alone.

#ifndef SHADERDIALECT_LIB_ABORTS_TEXT_DIGITS_H
#define SHADERDIALECT_LIB_ABORTS_TEXT_DIGITS_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader::text {

/// The magnitude of a float as a significand from 1 to 10 and a power of ten.
class Digits {
public:
  /// `whole`.`fraction` times ten to the `exponent`, rounded to nearest even.
  /// The first two are integers as wide as the float.
  struct Rounded {
    Value whole;
    Value fraction;
    Value exponent;
  };

  /// `words` are the bits of an f32, or the low and the high word of an f64.
  Digits(Emitter &emit, ArrayRef<Value> words);

  /// The most digits that `whole` and `fraction` can each have, for a float of
  /// so many words.
  static uint32_t getCapacity(size_t words) { return words == 2 ? 18 : 9; }
  /// The power of ten of the first digit; 0 for zero.
  Value getExponent() const { return exponent; }

  /// With no exponent. The float must be finite, and `getExponent` below the
  /// capacity.
  Rounded toFixed(uint32_t precision) const;
  /// With one digit before the point.
  Rounded toScientific(uint32_t precision) const;

private:
  Rounded read(Value wholeDigits, uint32_t precision) const;

  Emitter &emit;
  Type type;
  Emitter::Values significand;
  Value exponent;
};

} // namespace mlir::shader::text

#endif // SHADERDIALECT_LIB_ABORTS_TEXT_DIGITS_H
