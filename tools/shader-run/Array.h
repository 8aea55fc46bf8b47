// Arrays of scalars, from the command line and from NumPy's files.

#ifndef SHADERDIALECT_TOOLS_SHADER_RUN_ARRAY_H
#define SHADERDIALECT_TOOLS_SHADER_RUN_ARRAY_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/Result.h"

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::run {

using report::ValueType;
using Shape = std::vector<uint64_t>;

/// Vulkan cannot bind a longer range.
constexpr uint64_t kMaximumBytes = 0xffffffff;

inline size_t byteSize(ValueType type) { return (type.bits + 7) / 8; }

inline uint64_t load(std::string_view bytes, uint64_t offset, ValueType type) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[offset], byteSize(type));
  return bits;
}

inline void store(std::string &bytes, uint64_t offset, ValueType type,
                  uint64_t bits) {
  std::memcpy(&bytes[offset], &bits, byteSize(type));
}

/// Saturates just past kMaximumBytes.
uint64_t product(const Shape &shape, size_t from = 0);

/// Densely packed, in row-major order.
struct Array {
  ValueType type;
  Shape shape;
  std::string bytes;

  uint64_t size() const { return bytes.size() / byteSize(type); }
  uint64_t operator[](uint64_t index) const {
    return load(bytes, index * byteSize(type), type);
  }
};

bool isNpy(std::string_view bytes);
Result<Array> decodeNpy(std::string_view bytes);
std::string encodeNpy(const Array &array);

/// "float32", "uint8" and so on.
std::string numpyName(ValueType type);

bool startsWith(std::string_view text, std::string_view prefix);

/// Whether `path` ends in `extension`, which is in lower case, in any case.
bool hasExtension(std::string_view path, std::string_view extension);

/// The non-empty runs of `text` between any of `separators`.
std::vector<std::string_view> findWords(std::string_view text,
                                        std::string_view separators);

/// All the parts of `text` between any of `separators`, empty ones included.
std::vector<std::string_view> split(std::string_view text,
                                    std::string_view separators);

/// The values in a list such as "1, 2" or "[(1 2), (3 4)]". A comma must follow
/// a value, and come before another or before a closing bracket.
Result<std::vector<std::string_view>> splitValues(std::string_view text);

/// The whole of `text` as a decimal number.
std::optional<uint64_t> parseCount(std::string_view text);

/// "4x8" or "4,8".
Result<Shape> parseShape(std::string_view text);

/// "i32", "f16" and so on.
Result<ValueType> parseType(std::string_view text);

/// An integer may be written as signed or unsigned, whichever `type` is.
Result<uint64_t> parseScalar(std::string_view text, ValueType type);

} // namespace shaderdialect::run

#endif // SHADERDIALECT_TOOLS_SHADER_RUN_ARRAY_H
