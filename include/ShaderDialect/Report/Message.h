// The placeholders of abort and print messages.

#ifndef SHADERDIALECT_REPORT_MESSAGE_H
#define SHADERDIALECT_REPORT_MESSAGE_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

/// `{}`, `{:d}`, `{:u}` and `{:x}`.
enum class Placeholder : uint8_t { Default, Signed, Unsigned, Hex };

/// `texts[0]`, `placeholders[0]`, `texts[1]` and so on, with braces unescaped.
struct ParsedMessage {
  std::vector<std::string> texts;
  std::vector<Placeholder> placeholders;
  /// Says what is wrong with the message; empty if nothing is.
  std::string error;
};

ParsedMessage parseMessage(std::string_view message);

/// The message that prints as `text`.
std::string escapeMessage(std::string_view text);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_MESSAGE_H
