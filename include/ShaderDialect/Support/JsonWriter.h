// Writes the JSON of reports and reflection, which may not depend on LLVM's.

#ifndef SHADERDIALECT_SUPPORT_JSONWRITER_H
#define SHADERDIALECT_SUPPORT_JSONWRITER_H

#include "ShaderDialect/Support/Scalar.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace shaderdialect {

class JsonWriter {
public:
  /// Names the next value, within an object.
  JsonWriter &key(std::string_view name);

  /// Bytes that are not UTF-8 become U+FFFD.
  void string(std::string_view value);
  void number(uint64_t value) { literal(std::to_string(value)); }
  void boolean(bool value) { literal(value ? "true" : "false"); }
  void null() { literal("null"); }

  /// What not every parser can read as a number is a string: an integer of 64
  /// bits, an infinity or a NaN.
  void scalar(uint64_t bits, ValueType type);

  template <typename WriteMembers>
  void object(WriteMembers writeMembers) {
    open('{');
    writeMembers();
    close('}');
  }

  template <typename WriteElements>
  void array(WriteElements writeElements) {
    open('[');
    writeElements();
    close(']');
  }

  template <typename Range, typename WriteElement>
  void array(const Range &elements, WriteElement writeElement) {
    array([&] {
      for (const auto &element : elements)
        writeElement(element);
    });
  }

  std::string take() { return std::move(text += '\n'); }

private:
  void literal(std::string_view value);
  void open(char bracket);
  void close(char bracket);

  std::string text;
  size_t depth = 0;
};

} // namespace shaderdialect

#endif // SHADERDIALECT_SUPPORT_JSONWRITER_H
