// The placeholders of abort and print messages.

#ifndef SHADERDIALECT_REPORT_MESSAGE_H
#define SHADERDIALECT_REPORT_MESSAGE_H

#include "ShaderDialect/Support/Scalar.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

/// The basic placeholders, which every decoder knows: `{}`, `{:d}`, `{:u}` and
/// `{:x}`.
enum class Placeholder : uint8_t { Default, Signed, Unsigned, Hex };

/// The largest width or precision.
constexpr uint32_t kMaximumWidth = 999;

/// What follows the `:` of a placeholder, as it follows the `%` in C's printf.
struct Specifier {
  /// Any of `-+ #0`, each once.
  std::string flags;
  uint32_t width = 0;
  std::optional<uint32_t> precision;
  /// `v`: a vector prints without parentheses.
  bool isBare = false;
  /// `hh` and `h` keep only the low 8 and 16 bits of an integer.
  uint32_t bits = 64;
  /// One of `duoxXcp` and `fFeEgGaA`, or 0 to print a value as its type says.
  char conversion = 0;

  bool has(char flag) const { return flags.find(flag) != std::string::npos; }
  bool isForFloats() const;
  bool isForIntegers() const { return conversion != 0 && !isForFloats(); }
  /// The basic placeholder that comes nearest.
  Placeholder getBasic() const;
  /// The placeholder, such as "{:08x}".
  std::string spell() const;
  /// The flags, width and precision, such as "-8.3".
  std::string spellLayout() const;
};

/// `texts[0]`, `placeholders[0]`, `texts[1]` and so on, with braces unescaped.
struct ParsedMessage {
  std::vector<std::string> texts;
  /// The basic form of each of `specifiers`.
  std::vector<Placeholder> placeholders;
  /// Says what is wrong with the message; empty if nothing is.
  std::string error;
  std::vector<Specifier> specifiers = {};
};

ParsedMessage parseMessage(std::string_view message);

/// Takes the flags, width and precision from the start of `text`. A number past
/// kMaximumWidth is given as one more than that.
Specifier consumeLayout(std::string_view &text);

/// The message that prints as `text`.
std::string escapeMessage(std::string_view text);

/// `message` with basic placeholders only. A valid message that has no others
/// is returned as it is.
std::string getBasicMessage(std::string_view message);

/// Whether a value is the low and the high word of one address.
inline bool isTwoWordAddress(const Specifier &specifier,
                             const ValueType &type) {
  return specifier.conversion == 'p' && type.bits == 32 && type.components == 2;
}

/// A value as `specifier` prints it, from its zero-extended bit patterns.
std::string formatValue(const Specifier &specifier, const ValueType &type,
                        const std::vector<uint64_t> &components);

/// `text` with blanks up to the width of `specifier`.
std::string justify(const Specifier &specifier, const std::string &text);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_MESSAGE_H
