#include "ShaderDialect/Report/Message.h"

#include <algorithm>
#include <array>
#include <utility>

namespace shaderdialect::report {

ParsedMessage parseMessage(std::string_view message) {
  constexpr std::array<std::pair<std::string_view, Placeholder>, 4> spellings{
      {{"{}", Placeholder::Default},
       {"{:d}", Placeholder::Signed},
       {"{:u}", Placeholder::Unsigned},
       {"{:x}", Placeholder::Hex}}};
  ParsedMessage parsed;
  parsed.texts.emplace_back();
  while (!message.empty()) {
    auto startsWith = [&](std::string_view prefix) {
      return message.substr(0, prefix.size()) == prefix;
    };
    bool doubled = startsWith("{{") || startsWith("}}");
    if (doubled || message.front() != '{') {
      parsed.texts.back() += message.front();
      message.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const auto *match = std::find_if(
        spellings.begin(), spellings.end(),
        [&](const auto &entry) { return startsWith(entry.first); });
    if (match == spellings.end()) {
      parsed.error = "'{' starts none of the placeholders {}, {:d}, {:u} and "
                     "{:x}; write '{{' for a brace";
      break;
    }
    parsed.placeholders.push_back(match->second);
    parsed.texts.emplace_back();
    message.remove_prefix(match->first.size());
  }
  return parsed;
}

std::string escapeMessage(std::string_view text) {
  std::string message;
  for (char c : text)
    message.append(c == '{' || c == '}' ? 2 : 1, c);
  return message;
}

} // namespace shaderdialect::report
