#include "ShaderDialect/Support/Scalar.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace shaderdialect {
namespace {

template <typename To, typename From>
To bitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

template <typename... Arguments>
std::string toChars(Arguments... arguments) {
  std::array<char, 32> text{};
  return {
      text.data(),
      std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

double decodeHalf(uint64_t bits) {
  auto exponent = static_cast<int>(bits >> 10 & 31);
  auto fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24)
                                   : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31)
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
  return (bits & 0x8000) ? -magnitude : magnitude;
}

uint64_t encodeHalf(double value) {
  if (std::isnan(value))
    return 0x7e00;
  uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  double magnitude = std::fabs(value);
  if (magnitude >= 65520)
    return sign | 0x7c00;
  // The leading one, and any carry from rounding, add to the exponent field.
  int exponent = std::ilogb(std::max(magnitude, 0x1p-14));
  auto significand = static_cast<uint64_t>(
      std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | ((static_cast<uint64_t>(exponent + 14) << 10) + significand);
}

std::string formatHalf(uint64_t bits) {
  double value = decodeHalf(bits);
  for (int digits = 1; digits <= 5 && std::isfinite(value); ++digits) {
    // Above a power of two the gap is twice as wide, so the decimal one step
    // further from zero may identify the value when the nearest does not.
    double step =
        std::pow(10, std::floor(std::log10(std::fabs(value))) + 1 - digits);
    for (double candidate : {value, value + std::copysign(step / 2, value)}) {
      std::string text =
          toChars(candidate, std::chars_format::scientific, digits - 1);
      double parsed = 0;
      std::from_chars(text.data(), text.data() + text.size(), parsed);
      if (encodeHalf(parsed) == bits)
        return toChars(parsed);
    }
  }
  return toChars(value);
}

} // namespace

double decodeFloat(uint64_t bits, uint32_t width) {
  if (width == 16)
    return decodeHalf(bits);
  return width == 32 ? bitCast<float>(static_cast<uint32_t>(bits))
                     : bitCast<double>(bits);
}

uint64_t encodeFloat(double value, uint32_t width) {
  if (width == 16)
    return encodeHalf(value);
  return width == 32 ? bitCast<uint32_t>(static_cast<float>(value))
                     : bitCast<uint64_t>(value);
}

std::string formatScalar(uint64_t bits, ValueType type) {
  bits = truncateBits(bits, type.bits);
  if (type.kind == ValueType::Kind::Bool)
    return bits ? "true" : "false";
  if (type.kind == ValueType::Kind::Signed)
    return std::to_string(signExtend(bits, type.bits));
  if (type.kind == ValueType::Kind::Unsigned)
    return std::to_string(bits);
  double value = decodeFloat(bits, type.bits);
  if (std::isnan(value))
    return "nan";
  if (type.bits == 16)
    return formatHalf(bits);
  return type.bits == 32 ? toChars(static_cast<float>(value)) : toChars(value);
}

std::string formatType(ValueType type) {
  std::string name =
      type.kind == ValueType::Kind::Bool
          ? "bool"
          : "biuf"[static_cast<size_t>(type.kind)] + std::to_string(type.bits);
  if (type.components != 1)
    name += 'x' + std::to_string(type.components);
  return name;
}

} // namespace shaderdialect
