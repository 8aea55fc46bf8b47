#include "ShaderDialect/Support/JsonWriter.h"

#include "ShaderDialect/Support/Scalar.h"

#include <array>
#include <cmath>
#include <cstdio>

namespace shaderdialect {

/// The length of the UTF-8 sequence that starts `text`; 0 if it is ill-formed.
static size_t sequenceLength(std::string_view text) {
  auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80)
    return 1;
  size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length)
    return 0;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr std::array<uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  bool isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return code < smallest[length] || code > 0x10ffff || isSurrogate ? 0 : length;
}

JsonWriter &JsonWriter::key(std::string_view name) {
  string(name);
  text += ": ";
  return *this;
}

void JsonWriter::string(std::string_view value) {
  literal("\"");
  while (!value.empty()) {
    size_t length = sequenceLength(value);
    auto lead = static_cast<unsigned char>(value[0]);
    if (length == 0 || lead < ' ') {
      std::array<char, 7> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x",
                    length == 0 ? 0xfffd : lead);
      text += escape.data();
      length = 1;
    } else {
      if (lead == '"' || lead == '\\')
        text += '\\';
      text += value.substr(0, length);
    }
    value.remove_prefix(length);
  }
  text += '"';
}

void JsonWriter::scalar(uint64_t bits, ValueType type) {
  bool isExact = type.kind == ValueType::Kind::Float
                     ? std::isfinite(decodeFloat(bits, type.bits))
                     : type.bits <= 32;
  if (isExact)
    literal(formatScalar(bits, type));
  else
    string(formatScalar(bits, type));
}

void JsonWriter::literal(std::string_view value) {
  // Only a key ends in a space.
  if (!text.empty() && text.back() != ' ') {
    text += text.back() == '{' || text.back() == '[' ? "\n" : ",\n";
    text.append(2 * depth, ' ');
  }
  text += value;
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  ++depth;
}

void JsonWriter::close(char bracket) {
  --depth;
  if (text.back() != '{' && text.back() != '[')
    text.append("\n").append(2 * depth, ' ');
  text += bracket;
}

} // namespace shaderdialect
