#include "Array.h"

#include "ShaderDialect/Support/Scalar.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace shaderdialect::run {
namespace {

using Kind = ValueType::Kind;

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Indexed by ValueType::Kind. NumPy uses the same letters.
constexpr std::string_view kKindLetters = "biuf";

/// `expected` is in lower case.
bool equalsInAnyCase(std::string_view text, std::string_view expected) {
  return std::equal(text.begin(), text.end(), expected.begin(), expected.end(),
                    [](char a, char b) {
                      return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b;
                    });
}

/// Drops a plus sign, which std::from_chars does not take.
std::string_view withoutPlus(std::string_view text) {
  return text.substr(startsWith(text, "+") && !startsWith(text, "+-"));
}

template <typename Number, typename... Format>
bool parseWhole(std::string_view text, Number &number, Format... format) {
  const char *end = text.data() + text.size();
  auto result = std::from_chars(text.data(), end, number, format...);
  return result.ec == std::errc() && result.ptr == end;
}

/// What follows `'key':` in the Python dictionary that heads a .npy file.
std::string_view findField(std::string_view header, const std::string &key) {
  size_t at = header.find(':', header.find(key));
  at = header.find_first_not_of(": ", at);
  return at == std::string_view::npos ? std::string_view() : header.substr(at);
}

Result<ValueType> parseDtype(std::string_view field) {
  std::string_view dtype = field.substr(0, field.find(','));
  Error unsupported{
      "its dtype " + std::string(dtype) +
      " is not a boolean, an integer or a float of up to 64 bits"};
  if (dtype.size() != 5)
    return unsupported;
  size_t kind = kKindLetters.find(dtype[2]);
  auto bytes = static_cast<uint32_t>(dtype[3] - '0');
  if (kind == std::string_view::npos ||
      (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) ||
      (dtype[2] == 'f' && bytes == 1))
    return unsupported;
  if (dtype[1] == '>' && bytes != 1)
    return Error{"it is big-endian; save array.astype('<" +
                 std::string(dtype.substr(2, 2)) + "')"};
  return ValueType{static_cast<Kind>(kind), bytes * 8, 1};
}

} // namespace

uint64_t product(const Shape &shape, size_t from) {
  uint64_t result = 1;
  for (size_t i = from; i < shape.size(); ++i)
    result = shape[i] != 0 && result > kMaximumBytes / shape[i]
                 ? kMaximumBytes + 1
                 : result * shape[i];
  return result;
}

bool isNpy(std::string_view bytes) { return startsWith(bytes, kNpyMagic); }

Result<Array> decodeNpy(std::string_view bytes) {
  if (!isNpy(bytes))
    return Error{"not a .npy file"};
  Error malformed{"its .npy header is cut or corrupt"};
  if (bytes.size() < 12)
    return malformed;
  // Versions 2 and 3 have a longer length field.
  ValueType lengthType{Kind::Unsigned, bytes[6] == 1 ? 16U : 32U, 1};
  uint64_t length = load(bytes, 8, lengthType);
  bytes.remove_prefix(8 + byteSize(lengthType));
  if (length > bytes.size())
    return malformed;
  std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);

  std::string_view sizes = findField(header, "shape");
  if (!startsWith(sizes, "("))
    return malformed;
  SHADER_TRY_LET(type, parseDtype(findField(header, "descr")));
  Shape shape;
  for (std::string_view size :
       findWords(sizes.substr(0, sizes.find(')')), "(, "))
    if (!parseWhole(size, shape.emplace_back()))
      return malformed;
  if (shape.size() > 1 &&
      !startsWith(findField(header, "fortran_order"), "False"))
    return Error{"it is in Fortran order; save numpy.ascontiguousarray(array)"};
  if (product(shape) * byteSize(type) != bytes.size())
    return Error{"it is cut or corrupt: its " + std::to_string(bytes.size()) +
                 " bytes of data do not match its shape"};
  return Array{type, std::move(shape), std::string(bytes)};
}

std::string encodeNpy(const Array &array) {
  std::string header = "{'descr': '<";
  header += kKindLetters[static_cast<size_t>(array.type.kind)] +
            std::to_string(byteSize(array.type)) +
            "', 'fortran_order': False, 'shape': (";
  for (uint64_t size : array.shape)
    header += std::to_string(size) + ", ";
  header += "), }";
  std::string start = std::string(kNpyMagic) + std::string("\1\0\0\0", 4);
  // The data start at a multiple of 64 bytes.
  header.append(63 - (start.size() + header.size()) % 64, ' ') += '\n';
  store(start, 8, {Kind::Unsigned, 16, 1}, header.size());
  return start + header + array.bytes;
}

std::string numpyName(ValueType type) {
  constexpr std::array names{"bool", "int", "uint", "float"};
  return names[static_cast<size_t>(type.kind)] +
         (type.kind == Kind::Bool ? "" : std::to_string(type.bits));
}

bool startsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool hasExtension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         equalsInAnyCase(path.substr(path.size() - extension.size()),
                         extension);
}

std::vector<std::string_view> findWords(std::string_view text,
                                        std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t at = text.find_first_not_of(separators); at < text.size();) {
    size_t end = text.find_first_of(separators, at);
    parts.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return parts;
}

std::vector<std::string_view> split(std::string_view text,
                                    std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; at <= text.size(); at += parts.back().size() + 1)
    parts.push_back(text.substr(at, text.find_first_of(separators, at) - at));
  return parts;
}

Result<std::vector<std::string_view>> splitValues(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  std::vector<std::string_view> cells = split(text, ",");
  std::vector<std::string_view> values;
  for (std::string_view cell : cells) {
    std::vector<std::string_view> words = findWords(cell, " \t\r\n[]()");
    // Python writes "(1,)", and allows "[1, 2,]".
    bool closes = cell.find_first_not_of(spaces) != std::string_view::npos &&
                  cell.find_first_of("[(") == std::string_view::npos &&
                  !values.empty();
    if (words.empty() && cells.size() > 1 && !closes)
      return Error{"value " + std::to_string(values.size() + 1) +
                   " is missing; a comma needs a value on each side"};
    values.insert(values.end(), words.begin(), words.end());
  }
  return values;
}

std::optional<uint64_t> parseCount(std::string_view text) {
  uint64_t count = 0;
  return parseWhole(withoutPlus(text), count) ? std::optional(count)
                                              : std::nullopt;
}

Result<Shape> parseShape(std::string_view text) {
  Shape shape;
  for (std::string_view size : split(text, "xX,"))
    shape.push_back(parseCount(size).value_or(UINT64_MAX));
  if (*std::max_element(shape.begin(), shape.end()) > UINT32_MAX)
    return Error{"'" + std::string(text) +
                 "' is not a size such as 256 or 4x8, each part below 2^32"};
  return shape;
}

Result<ValueType> parseType(std::string_view text) {
  for (Kind kind : {Kind::Signed, Kind::Unsigned, Kind::Float})
    for (uint32_t bits = kind == Kind::Float ? 16 : 8; bits <= 64; bits *= 2)
      if (ValueType type{kind, bits, 1};
          equalsInAnyCase(text, formatType(type)))
        return type;
  return Error{"'" + std::string(text) +
               "' is not one of the types i8 to i64, u8 to u64 and f16 to f64"};
}

Result<uint64_t> parseScalar(std::string_view text, ValueType type) {
  auto refuse = [&] {
    bool isInteger = type.kind == Kind::Signed || type.kind == Kind::Unsigned;
    return Error{"'" + std::string(text) + "' is not " +
                 (isInteger
                      ? "an integer of " + std::to_string(type.bits) + " bits"
                      : "a value of type " + formatType(type))};
  };
  std::string_view number = withoutPlus(text);
  if (type.kind == Kind::Float) {
    // Rounding to a double first could round a float the wrong way.
    float single = 0;
    double value = 0;
    if (type.bits == 32 && parseWhole(number, single))
      return encodeFloat(single, 32);
    if (!parseWhole(number, value))
      return refuse();
    uint64_t bits = encodeFloat(value, type.bits);
    if (std::isinf(decodeFloat(bits, type.bits)) && !std::isinf(value))
      return refuse();
    return bits;
  }
  // A boolean in a buffer is an integer.
  if (equalsInAnyCase(text, "true") || equalsInAnyCase(text, "false"))
    return static_cast<uint64_t>(equalsInAnyCase(text, "true"));
  bool isNegative = startsWith(number, "-");
  std::string_view digits = number.substr(isNegative);
  bool isHex = equalsInAnyCase(digits.substr(0, 2), "0x");
  uint64_t magnitude = 0;
  uint64_t largest = isNegative ? uint64_t{1} << (type.bits - 1)
                                : truncateBits(~uint64_t{0}, type.bits);
  if (!parseWhole(digits.substr(isHex ? 2 : 0), magnitude, isHex ? 16 : 10) ||
      magnitude > largest)
    return refuse();
  return truncateBits(isNegative ? 0 - magnitude : magnitude, type.bits);
}

} // namespace shaderdialect::run
