// Prints the values of a message, as C's printf does.

#include "ShaderDialect/Report/Message.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <clocale>
#include <cstdio>

namespace shaderdialect::report {
namespace {

using Kind = ValueType::Kind;

template <typename Value>
std::string callPrintf(const std::string &format, Value value) {
  // The largest double has 309 digits before its point.
  std::array<char, kMaximumWidth + 320> text{};
  // We may run inside a program whose locale has a decimal comma.
  static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t outer = uselocale(plain);
  std::snprintf(text.data(), text.size(), format.c_str(), value);
  uselocale(outer);
  return text.data();
}

std::string formatComponent(const Specifier &specifier, const ValueType &type,
                            uint64_t bits) {
  assert(specifier.width <= kMaximumWidth &&
         specifier.precision.value_or(0) <= kMaximumWidth);
  std::string format = '%' + specifier.spellLayout();
  char conversion = specifier.conversion;
  bool isFloat = type.kind == Kind::Float;
  if (isFloat && specifier.isForFloats())
    return callPrintf(format + conversion, decodeFloat(bits, type.bits));
  if (!specifier.isForIntegers() ||
      (isFloat && specifier.getBasic() != Placeholder::Hex))
    return justify(specifier, formatScalar(bits, type));
  if (conversion == 'p')
    return justify(specifier,
                   callPrintf("0x%llx", static_cast<unsigned long long>(bits)));
  if (conversion == 'c') {
    // A message stays valid UTF-8 without NUL.
    auto byte = static_cast<unsigned>(bits & 0xff);
    return justify(
        specifier,
        callPrintf(byte != 0 && byte < 128 ? "%c" : "\\x%02x", byte));
  }
  uint32_t width = std::min(type.bits, specifier.bits);
  format = format + "ll" + conversion;
  if (conversion == 'd' && type.kind != Kind::Bool)
    return callPrintf(format, static_cast<long long>(signExtend(bits, width)));
  return callPrintf(format,
                    static_cast<unsigned long long>(truncateBits(bits, width)));
}

} // namespace

std::string justify(const Specifier &specifier, const std::string &text) {
  std::string blanks(
      specifier.width - std::min<size_t>(specifier.width, text.size()), ' ');
  return specifier.has('-') ? text + blanks : blanks + text;
}

std::string formatValue(const Specifier &specifier, const ValueType &type,
                        const std::vector<uint64_t> &components) {
  if (isTwoWordAddress(specifier, type))
    return formatComponent(specifier, {Kind::Unsigned, 64},
                           components[0] | components[1] << 32);
  std::string text;
  for (const uint64_t &bits : components)
    text += (&bits == components.data() ? "" : ", ") +
            formatComponent(specifier, type, bits);
  return components.size() == 1 || specifier.isBare ? text : '(' + text + ')';
}

} // namespace shaderdialect::report
