// Scalars as a shader stores them: zero-extended bit patterns.

#ifndef SHADERDIALECT_SUPPORT_SCALAR_H
#define SHADERDIALECT_SUPPORT_SCALAR_H

#include <cstdint>
#include <string>

#include <cstdint>
#include <string>

namespace shaderdialect {

struct ValueType {
  enum class Kind : uint8_t { Bool, Signed, Unsigned, Float };
  /// Says how `{}` prints the value. Signless integers are Signed.
  Kind kind = Kind::Signed;
  uint32_t bits = 32;
  uint32_t components = 1;
};

/// The low `width` bits of `bits`; `width` is 1 to 64.
inline uint64_t truncateBits(uint64_t bits, uint32_t width) {
  return bits & (~uint64_t{0} >> (64 - width));
}

inline int64_t signExtend(uint64_t bits, uint32_t width) {
  uint64_t sign = uint64_t{1} << (width - 1);
  return static_cast<int64_t>((truncateBits(bits, width) ^ sign) - sign);
}

/// For IEEE floats of 16, 32 or 64 bits. Encoding rounds to nearest even.
double decodeFloat(uint64_t bits, uint32_t width);
uint64_t encodeFloat(double value, uint32_t width);

/// One component of `type`. A float has the fewest digits that identify it.
std::string formatScalar(uint64_t bits, ValueType type);

/// "bool", "i32", "u64", "f16"; "f32x3" for a vector.
std::string formatType(ValueType type);

} // namespace shaderdialect

#endif // SHADERDIALECT_SUPPORT_SCALAR_H
