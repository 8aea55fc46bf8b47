// Reads and writes messages. MessageValues.cpp prints their values.

#include "ShaderDialect/Report/Message.h"

#include <algorithm>

namespace shaderdialect::report {
namespace {

bool isAmong(char c, std::string_view letters) {
  return letters.find(c) != std::string_view::npos;
}

bool consume(std::string_view &text, std::string_view prefix) {
  bool matches = text.substr(0, prefix.size()) == prefix;
  text.remove_prefix(matches ? prefix.size() : 0);
  return matches;
}

/// The first character of `text` if it is among `letters`; otherwise 0.
char consumeOneOf(std::string_view &text, std::string_view letters) {
  if (text.empty() || !isAmong(text.front(), letters))
    return 0;
  char letter = text.front();
  text.remove_prefix(1);
  return letter;
}

uint32_t consumeNumber(std::string_view &text) {
  uint32_t number = 0;
  while (char digit = consumeOneOf(text, "0123456789"))
    number = std::min(number * 10 + (digit - '0'), kMaximumWidth + 1);
  return number;
}

/// Takes what follows a `{`.
std::optional<Specifier> consumePlaceholder(std::string_view &text) {
  Specifier specifier;
  if (consume(text, ":")) {
    specifier = consumeLayout(text);
    specifier.isBare = consume(text, "v");
    specifier.bits = consume(text, "hh") ? 8 : consume(text, "h") ? 16 : 64;
    specifier.conversion = consumeOneOf(text, "duoxXcpfFeEgGaA");
    // A basic placeholder has one spelling.
    if (specifier.spell() == "{}")
      return std::nullopt;
  }
  // Without a conversion, there is only a width to justify the value in.
  bool needsConversion =
      specifier.precision || specifier.bits != 64 ||
      specifier.flags.find_first_not_of('-') != std::string::npos;
  if (!consume(text, "}") || (needsConversion && specifier.conversion == 0))
    return std::nullopt;
  return specifier;
}

} // namespace

bool Specifier::isForFloats() const { return isAmong(conversion, "fFeEgGaA"); }

Placeholder Specifier::getBasic() const {
  if (!isForIntegers())
    return Placeholder::Default;
  if (conversion == 'd')
    return Placeholder::Signed;
  return isAmong(conversion, "xXp") ? Placeholder::Hex : Placeholder::Unsigned;
}

std::string Specifier::spellLayout() const {
  return flags + (width != 0 ? std::to_string(width) : "") +
         (precision ? '.' + std::to_string(*precision) : "");
}

std::string Specifier::spell() const {
  std::string text = spellLayout() + (isBare ? "v" : "");
  text += bits == 8 ? "hh" : bits == 16 ? "h" : "";
  if (conversion != 0)
    text += conversion;
  return text.empty() ? "{}" : "{:" + text + '}';
}

Specifier consumeLayout(std::string_view &text) {
  Specifier specifier;
  while (char flag = consumeOneOf(text, "-+ #0"))
    if (!specifier.has(flag))
      specifier.flags += flag;
  specifier.width = consumeNumber(text);
  if (consume(text, "."))
    specifier.precision = consumeNumber(text);
  return specifier;
}

ParsedMessage parseMessage(std::string_view message) {
  ParsedMessage parsed;
  parsed.texts.emplace_back();
  while (!message.empty()) {
    char first = message.front();
    if (consume(message, "{{") || consume(message, "}}")) {
      parsed.texts.back() += first;
      continue;
    }
    message.remove_prefix(1);
    if (first != '{') {
      parsed.texts.back() += first;
      continue;
    }
    std::optional<Specifier> specifier = consumePlaceholder(message);
    if (!specifier) {
      parsed.error = "'{' starts none of the placeholders {}, {:d}, {:u} and "
                     "{:x}, nor one with a format such as {:08x} or {:.3f}; "
                     "write '{{' for a brace";
      break;
    }
    if (std::max(specifier->width, specifier->precision.value_or(0)) >
        kMaximumWidth) {
      parsed.error = "a width or precision is past the limit of " +
                     std::to_string(kMaximumWidth);
      break;
    }
    parsed.placeholders.push_back(specifier->getBasic());
    parsed.specifiers.push_back(std::move(*specifier));
    parsed.texts.emplace_back();
  }
  return parsed;
}

std::string escapeMessage(std::string_view text) {
  std::string message;
  for (char c : text)
    message.append(c == '{' || c == '}' ? 2 : 1, c);
  return message;
}

std::string getBasicMessage(std::string_view message) {
  ParsedMessage parsed = parseMessage(message);
  std::string basic = escapeMessage(parsed.texts.front());
  bool differs = false;
  for (size_t i = 0; i < parsed.specifiers.size(); ++i) {
    Specifier nearest;
    nearest.conversion = "\0dux"[static_cast<size_t>(parsed.placeholders[i])];
    differs |= nearest.spell() != parsed.specifiers[i].spell();
    basic += nearest.spell() + escapeMessage(parsed.texts[i + 1]);
  }
  return differs && parsed.error.empty() ? basic : std::string(message);
}

} // namespace shaderdialect::report
