// Turns OpAbortKHR and DebugPrintf into `shader.abort` and `shader.print`.

#include "FunctionImporter.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;
using shaderdialect::report::escapeMessage;

/// Printing this turns the print before it into an abort. The include files in
/// share/shaderdialect use it with compilers that have no abort.
constexpr StringLiteral kAbortMarker = "shaderdialect.abort";

namespace {
/// What follows the format. One that cannot be shown has neither field.
struct Argument {
  Value value;
  std::optional<StringRef> text;
};

struct Message {
  std::string text;
  SmallVector<Value> values;
};
} // namespace

/// Takes what follows a `%` from `format`, and returns the conversion's letter.
/// Flags, width, precision and sizes are skipped: values know their own types.
static std::optional<char> consumeSpecifier(StringRef &format) {
  StringRef rest = format.ltrim("-+#0123456789.");
  if (rest.consume_front("v"))
    rest = rest.ltrim("0123456789");
  rest = rest.ltrim("lh");
  if (rest.empty() || !StringRef("diuxXopaAeEfFgGs").contains(rest.front()))
    return std::nullopt;
  format = rest.drop_front();
  return rest.front();
}

static StringRef getPlaceholder(char conversion, Type element) {
  if (element.isFloat() || element.isInteger(1))
    return "{}";
  if (StringRef("xXp").contains(conversion))
    return "{:x}";
  if (conversion == 'd' || conversion == 'i')
    return "{:d}";
  return conversion == 'u' || conversion == 'o' ? "{:u}" : "{}";
}

/// A specifier with nothing to show stays as text. `arguments` keeps those that
/// no specifier took.
static Message translate(StringRef format, ArrayRef<Argument> &arguments) {
  Message message;
  // Each message is a line already.
  format.consume_back("\n");
  while (!format.empty()) {
    StringRef plain = format.take_front(format.find('%'));
    message.text += escapeMessage(plain);
    format = format.drop_front(plain.size());
    if (!format.consume_front("%"))
      break;
    StringRef specifier = format;
    std::optional<char> conversion;
    if (!format.consume_front("%"))
      conversion = consumeSpecifier(format);
    Argument argument;
    if (conversion && !arguments.empty())
      argument = arguments.consume_front();
    if (argument.text) {
      message.text += escapeMessage(*argument.text);
    } else if (conversion && argument.value) {
      Type element = getElementTypeOrSelf(argument.value);
      // The validation layer's spelling of %lu.
      if (conversion == 'u' && element.isInteger(64))
        format.consume_front("l");
      message.text += getPlaceholder(*conversion, element);
      message.values.push_back(argument.value);
    } else {
      message.text += '%';
      if (conversion)
        message.text += specifier.drop_back(format.size());
    }
  }
  return message;
}

static bool isPrintable(Type type) {
  return type && getElementTypeOrSelf(type).isIntOrFloat();
}

void FunctionImporter::importPrintf(const Inst &inst) {
  StringRef format = binary.getString(inst[0]);
  if (format == kAbortMarker) {
    auto point = builder.getInsertionPoint();
    auto print = point == builder.getBlock()->begin()
                     ? PrintOp()
                     : dyn_cast<PrintOp>(*std::prev(point));
    if (!print) {
      AbortOp::create(builder, loc, "aborted", ValueRange());
      return;
    }
    AbortOp::create(builder, print.getLoc(), print.getMessage(),
                    print.getValues());
    return print.erase();
  }
  SmallVector<Argument> arguments;
  for (Id id : inst.from(1)) {
    Argument &argument = arguments.emplace_back();
    if (binary[id].op == spv::Op::OpString)
      argument.text = binary.getString(id);
    else if (isPrintable(module.getType(binary[id].type)))
      argument.value = getSignlessValue(id);
  }
  ArrayRef<Argument> rest = arguments;
  Message message = translate(format, rest);
  PrintOp::create(builder, loc, message.text, message.values);
}

/// The text that a constant array of integers of any width spells.
static std::optional<std::string> readText(Value value) {
  Attribute constant;
  auto array = dyn_cast<ArrayType>(value.getType());
  if (!array || !isa<IntegerType>(array.getElement()) ||
      array.getElement().isInteger(1))
    return std::nullopt;
  SmallVector<Attribute> parts;
  if (auto construct = value.getDefiningOp<ConstructOp>()) {
    for (Value part : construct.getParts())
      if (!matchPattern(part, m_Constant(&parts.emplace_back())))
        return std::nullopt;
  } else if (matchPattern(value, m_Constant(&constant))) {
    if (auto list = dyn_cast<ArrayAttr>(constant))
      llvm::append_range(parts, list);
  } else {
    return std::nullopt;
  }
  std::string text;
  for (Attribute part : parts) {
    auto number = dyn_cast<IntegerAttr>(part);
    APInt bits = number ? number.getValue() : APInt(8, 0);
    for (unsigned bit = 0; bit < bits.getBitWidth(); bit += 8)
      text += static_cast<char>(bits.extractBitsAsZExtValue(8, bit));
  }
  return text.substr(0, text.find('\0'));
}

/// Member `index` of a struct, looking through the ops that built it.
static Value getMember(OpBuilder &builder, Location loc, Value whole,
                       int64_t index) {
  while (auto insert = whole.getDefiningOp<InsertOp>()) {
    ArrayRef<int64_t> position = insert.getPosition();
    if (position == ArrayRef(index))
      return insert.getPart();
    if (position.empty() || position.front() == index)
      break;
    whole = insert.getComposite();
  }
  if (auto construct = whole.getDefiningOp<ConstructOp>())
    return construct.getParts()[index];
  if (auto constant = whole.getDefiningOp<ConstantOp>())
    return createConstant(
        builder, loc, getPartType(whole.getType(), index),
        getConstantPart(constant.getValue(), whole.getType(), index));
  return ExtractOp::create(builder, loc, whole, ArrayRef(index));
}

void FunctionImporter::importAbort(const Inst &inst) {
  hasAborts = true;
  Value payload = getValue(inst[1]);
  if (!payload)
    return;
  // The extension leaves the payload's form open. glslang and Slang pass a
  // struct of a format and its values.
  SmallVector<Value> members = {payload};
  if (auto type = dyn_cast<StructType>(payload.getType())) {
    members.clear();
    for (int64_t index : llvm::seq<int64_t>(type.getMembers().size()))
      members.push_back(getMember(builder, loc, payload, index));
  }
  SmallVector<std::optional<std::string>> texts;
  for (Value member : members)
    texts.push_back(readText(member));
  SmallVector<Argument> arguments(members.size());
  for (auto [argument, member, text] : llvm::zip(arguments, members, texts)) {
    if (text)
      argument.text = *text;
    else if (isPrintable(member.getType()))
      argument.value = convert(member, getSignless(member.getType()));
  }
  ArrayRef<Argument> rest = arguments;
  StringRef format = "aborted";
  if (!rest.empty() && rest.front().text)
    format = rest.consume_front().text.value_or("");
  Message message = translate(format, rest);
  for (const Argument &extra : rest) {
    if (!extra.value)
      continue;
    message.text += " {}";
    message.values.push_back(extra.value);
  }
  AbortOp::create(builder, loc, message.text, message.values);
}
