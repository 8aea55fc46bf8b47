#include "Place.h"

#include "ShaderDialect/Support/File.h"
#include "ShaderDialect/Support/Scalar.h"

#include <algorithm>

namespace shaderdialect::run {

using Kind = reflection::Type::Kind;

static bool isFloat(ValueType type) {
  return type.kind == ValueType::Kind::Float;
}

/// Signedness is not compared: MLIR's integers have none.
static bool isCompatible(ValueType a, ValueType b) {
  return a.bits == b.bits && isFloat(a) == isFloat(b);
}

Place Place::part(uint64_t partIndex) const {
  const reflection::Type &whole = type();
  Place result = *this;
  result.index = whole.element;
  uint64_t step = whole.stride;
  if (whole.kind == Kind::Struct) {
    const reflection::Member &member = whole.members[partIndex];
    result.index = member.type;
    result.matrix = member.matrix;
    result.offset += member.offset;
  } else if (whole.kind == Kind::Matrix || whole.kind == Kind::Vector) {
    // The columns of a row-major matrix are interleaved.
    bool crosses = matrix.rowMajor == (whole.kind == Kind::Vector);
    step = crosses ? matrix.stride : byteSize(whole.scalar);
  }
  result.offset += partIndex * step;
  return result;
}

uint64_t Place::partCount(uint64_t blockBytes) const {
  const reflection::Type &whole = type();
  if (whole.kind == Kind::Struct)
    return whole.members.size();
  if (whole.kind != Kind::RuntimeArray)
    return whole.count;
  return blockBytes > offset && whole.stride != 0
             ? (blockBytes - offset) / whole.stride
             : 0;
}

uint64_t Place::scalarCount(uint64_t blockBytes) const {
  if (type().kind == Kind::Scalar)
    return 1;
  uint64_t parts = partCount(blockBytes);
  if (type().kind != Kind::Struct)
    return parts == 0 ? 0 : parts * part(0).scalarCount(blockBytes);
  uint64_t count = 0;
  for (uint64_t i = 0; i < parts; ++i)
    count += part(i).scalarCount(blockBytes);
  return count;
}

bool Place::forEachScalar(uint64_t blockBytes, const Visitor &visit) const {
  if (type().kind == Kind::Scalar)
    return offset + byteSize(type().scalar) <= blockBytes &&
           visit(offset, type().scalar);
  for (uint64_t i = 0, parts = partCount(blockBytes); i < parts; ++i)
    if (!part(i).forEachScalar(blockBytes, visit))
      return false;
  return true;
}

std::optional<Place> Place::find(std::string_view path,
                                 uint64_t blockBytes) const {
  if (path.empty())
    return *this;
  if (type().kind != Kind::Struct) {
    size_t end = path.find(']');
    std::optional<uint64_t> at = parseCount(path.substr(1, end - 1));
    if (path[0] != '[' || end == std::string_view::npos || !at ||
        *at >= partCount(blockBytes))
      return std::nullopt;
    return part(*at).find(path.substr(end + 1), blockBytes);
  }
  // A name may itself hold a dot, as those of a memref's sizes do.
  path.remove_prefix(path[0] == '.');
  for (size_t i = 0; i < type().members.size(); ++i) {
    const std::string &name = type().members[i].name;
    if (!startsWith(path, name))
      continue;
    std::string_view rest = path.substr(name.size());
    if (name.empty() || rest.empty() || rest[0] == '.' || rest[0] == '[')
      if (std::optional<Place> found = part(i).find(rest, blockBytes))
        return found;
  }
  return std::nullopt;
}

Place Place::data() const {
  if (type().members.empty())
    return *this;
  Place last = part(type().members.size() - 1).data();
  return type().members.size() == 1 || last.type().kind == Kind::RuntimeArray
             ? last
             : *this;
}

Status Place::resize(uint64_t scalars, std::string &block,
                     bool mayResize) const {
  std::string given =
      "got " + std::to_string(scalars) + (scalars == 1 ? " value" : " values");
  if (!mayResize || type().kind != Kind::RuntimeArray) {
    uint64_t needed = scalarCount(block.size());
    if (scalars != needed)
      return Error{given + ", but it holds " + std::to_string(needed)};
    return Success{};
  }
  uint64_t perElement = std::max<uint64_t>(scalarsPerElement(), 1);
  if (scalars % perElement != 0)
    return Error{given + ", but each element holds " +
                 std::to_string(perElement)};
  uint64_t bytes = offset + product({scalars / perElement, type().stride});
  if (bytes > kMaximumBytes)
    return Error{"it would be past the limit of 4 GiB for a buffer"};
  block.resize(bytes);
  return Success{};
}

Result<Shape> Place::assignFile(const std::string &path, std::string &block,
                                bool mayResize) const {
  SHADER_TRY_LET(bytes, readFile(path, 4096));
  if (!isNpy(bytes) && !hasExtension(path, ".npy")) {
    if (mayResize) {
      block = std::move(bytes);
      return Shape();
    }
    uint64_t end = offset;
    forEachScalar(block.size(), [&](uint64_t at, ValueType scalar) {
      end = std::max(end, at + byteSize(scalar));
      return true;
    });
    if (bytes.size() != end - offset)
      return Error{"'" + path + "' has " + std::to_string(bytes.size()) +
                   " bytes, but it needs " + std::to_string(end - offset)};
    block.replace(offset, bytes.size(), bytes);
    return Shape();
  }
  SHADER_TRY_LET(array, decodeNpy(bytes).about(path));
  SHADER_TRY(resize(array.size(), block, mayResize));
  uint64_t next = 0;
  ValueType needed;
  bool fits = forEachScalar(block.size(), [&](uint64_t at, ValueType scalar) {
    needed = scalar;
    if (!isCompatible(scalar, array.type))
      return false;
    store(block, at, scalar, array[next++]);
    return true;
  });
  if (!fits)
    return Error{"'" + path + "' holds " + numpyName(array.type) +
                 ", but the shader takes " + numpyName(needed)};
  return std::move(array.shape);
}

/// `zeros:SHAPE`, `fill:SHAPE:VALUE` and `range:SHAPE:START:STEP`.
Result<Shape> Place::generate(const std::vector<std::string_view> &words,
                              std::string &block, bool mayResize) const {
  bool isRange = words[0] == "range";
  size_t mostWords = words[0] == "zeros" ? 2 : 4;
  if (words.size() > mostWords || (words[0] == "fill" && words.size() != 3) ||
      std::count(words.begin(), words.end(), "") != 0)
    return Error{
        "expected zeros:SIZE, fill:SIZE:VALUE or range:SIZE:START:STEP"};
  Shape shape;
  if (words.size() > 1) {
    SHADER_TRY_LET(parsed, parseShape(words[1]));
    shape = parsed;
    // A size counts the elements of an array, or else all the scalars.
    uint64_t count = product(shape);
    bool countsElements = type().kind == Kind::RuntimeArray ||
                          (type().kind == Kind::Array && count == type().count);
    SHADER_TRY(resize(countsElements ? count * scalarsPerElement() : count,
                      block, mayResize));
  }
  if (words[0] == "zeros" && mayResize)
    return shape;

  std::string_view startText = words.size() > 2 ? words[2] : "0";
  std::string_view stepText = words.size() > 3 ? words[3] : isRange ? "1" : "0";
  Status status = Success{};
  std::optional<ValueType> parsedAs;
  uint64_t start = 0, step = 0, next = 0;
  auto parseOperands = [&](ValueType scalar) -> Status {
    SHADER_TRY_LET(parsedStart, parseScalar(startText, scalar));
    SHADER_TRY_LET(parsedStep, parseScalar(stepText, scalar));
    start = parsedStart;
    step = parsedStep;
    return Success{};
  };
  forEachScalar(block.size(), [&](uint64_t at, ValueType scalar) {
    if (!parsedAs || !isCompatible(*parsedAs, scalar))
      status = parseOperands(isFloat(scalar) ? ValueType{scalar.kind, 64, 1}
                                             : scalar);
    parsedAs = scalar;
    uint64_t bits = start + next * step;
    if (isFloat(scalar))
      bits = encodeFloat(decodeFloat(start, 64) +
                             static_cast<double>(next) * decodeFloat(step, 64),
                         scalar.bits);
    store(block, at, scalar, bits);
    ++next;
    return static_cast<bool>(status);
  });
  SHADER_TRY(status);
  return shape;
}

/// Reads `&NAME`, `&NAME+16` or `&NAME-4`, and returns the offset.
static Result<uint64_t> parseAddress(std::string_view text, std::string &name) {
  size_t sign = text.find_first_of("+-");
  name = text.substr(1, sign - 1);
  if (sign == std::string_view::npos)
    return uint64_t{0};
  return parseScalar(text.substr(sign), {ValueType::Kind::Signed, 64, 1});
}

Result<Shape> Place::assignList(std::string_view text, std::string &block,
                                bool mayResize, Links *links) const {
  SHADER_TRY_LET(values, splitValues(text));
  auto isAddress = [&](size_t i) { return links && values[i][0] == '&'; };
  // An address takes one scalar of 64 bits, or two of 32.
  uint64_t scalars = 0;
  size_t next = 0;
  bool isHalf = false;
  auto advance = [&](ValueType scalar) {
    isHalf = !isHalf && isAddress(next) && scalar.bits == 32;
    next += !isHalf;
  };
  bool grows = mayResize && type().kind == Kind::RuntimeArray;
  forEachScalar(grows ? kMaximumBytes : block.size(),
                [&](uint64_t, ValueType scalar) {
                  if (next == values.size())
                    return false;
                  ++scalars;
                  advance(scalar);
                  return true;
                });
  SHADER_TRY(resize(scalars + values.size() - next, block, mayResize));

  next = 0;
  isHalf = false;
  uint64_t end = 0;
  auto storeNext = [&](uint64_t at, ValueType scalar) -> Status {
    if (!isAddress(next)) {
      SHADER_TRY_LET(bits, parseScalar(values[next], scalar));
      store(block, at, scalar, bits);
      return Success{};
    }
    if (isFloat(scalar) || scalar.bits < 32 ||
        (isHalf && (at != end || scalar.bits != 32)))
      return Error{"the address '" + std::string(values[next]) +
                   "' needs an integer of 64 bits, or two of 32 side by side"};
    SHADER_TRY_LET(bytes,
                   parseAddress(values[next], (*links)[isHalf ? at - 4 : at]));
    store(block, at, scalar, isHalf ? bytes >> 32 : bytes);
    end = at + byteSize(scalar);
    return Success{};
  };
  Status status = Success{};
  forEachScalar(block.size(), [&](uint64_t at, ValueType scalar) {
    status = storeNext(at, scalar);
    advance(scalar);
    return static_cast<bool>(status);
  });
  SHADER_TRY(status);
  return Shape();
}

Result<Shape> Place::assign(std::string_view text, std::string &block,
                            bool mayResize, Links *links) const {
  if (links && !links->empty())
    forEachScalar(block.size(), [&](uint64_t at, ValueType scalar) {
      links->erase(links->lower_bound(at < 7 ? 0 : at - 7),
                   links->lower_bound(at + byteSize(scalar)));
      return true;
    });
  if (std::optional<std::string> path = asPath(text))
    return assignFile(*path, block, mayResize);
  std::vector<std::string_view> words = split(text, ":");
  if (words[0] == "zeros" || words[0] == "fill" || words[0] == "range")
    return generate(words, block, mayResize);
  return assignList(text, block, mayResize, links);
}

Result<Array> Place::gather(std::string_view block) const {
  Array array;
  Place inner = *this;
  while (inner.type().kind != Kind::Scalar &&
         inner.type().kind != Kind::Struct &&
         inner.type().kind != Kind::Opaque) {
    array.shape.push_back(inner.partCount(block.size()));
    inner = inner.part(0);
  }
  if (inner.type().kind == Kind::Struct)
    array.shape.push_back(inner.scalarCount(block.size()));
  while (inner.type().kind != Kind::Scalar &&
         inner.partCount(block.size()) != 0)
    inner = inner.part(0);
  array.type = inner.type().scalar;
  bool isUniform =
      forEachScalar(block.size(), [&](uint64_t at, ValueType scalar) {
        array.bytes += block.substr(at, byteSize(scalar));
        return isCompatible(scalar, array.type);
      });
  if (!isUniform)
    return Error{"it holds values of several types, so save it as raw bytes"};
  return array;
}

static std::string formatValue(uint64_t bits, ValueType type,
                               const AddressNamer &nameAddress) {
  std::string name =
      nameAddress && type.bits == 64 && !isFloat(type) ? nameAddress(bits) : "";
  return name.empty() ? formatScalar(bits, type) : name;
}

std::string Place::format(std::string_view block,
                          const AddressNamer &nameAddress) const {
  const reflection::Type &whole = type();
  if (whole.kind == Kind::Scalar)
    return offset + byteSize(whole.scalar) > block.size()
               ? "?"
               : formatValue(load(block, offset, whole.scalar), whole.scalar,
                             nameAddress);
  bool isStruct = whole.kind == Kind::Struct;
  std::string text;
  for (uint64_t i = 0, parts = partCount(block.size()); i < parts; ++i) {
    if (i != 0)
      text += ", ";
    if (isStruct && !whole.members[i].name.empty())
      text += whole.members[i].name + ": ";
    text += part(i).format(block, nameAddress);
  }
  if (isStruct)
    return '{' + text + '}';
  return whole.kind == Kind::Vector ? '(' + text + ')' : '[' + text + ']';
}

std::optional<std::string> asPath(std::string_view value) {
  if (startsWith(value, "@"))
    return std::string(value.substr(1));
  if (hasExtension(value, ".npy") || hasExtension(value, ".bin") ||
      hasExtension(value, ".png"))
    return std::string(value);
  return std::nullopt;
}

std::string formatArray(const Array &array, const AddressNamer &nameAddress) {
  if (array.size() == 0)
    return "[]";
  size_t rank = array.shape.size();
  std::string text(rank, '[');
  for (uint64_t i = 0; i < array.size(); ++i) {
    if (i != 0) {
      size_t ended = 0;
      while (ended + 1 < rank &&
             i % product(array.shape, rank - 1 - ended) == 0)
        ++ended;
      text.append(ended, ']').append(", ").append(ended, '[');
    }
    text += formatValue(array[i], array.type, nameAddress);
  }
  return text.append(rank, ']');
}

} // namespace shaderdialect::run
