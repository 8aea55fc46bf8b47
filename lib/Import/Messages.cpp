// Turns OpAbortKHR and DebugPrintf into `shader.abort` and `shader.print`.

#include "FunctionImporter.h"
#include "ShaderDialect/IR/Printf.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;

/// Printing this turns the print before it into an abort. The include files in
/// share/shaderdialect use it with compilers that have no abort.
constexpr StringLiteral kAbortMarker = "shaderdialect.abort";

/// Whether `format` starts as the print does that rust-gpu makes of a panic or
/// an abort, before it returns. The location is optional, and "aborten" is its
/// own spelling.
static bool isRustAbort(StringRef format) {
  return format.consume_front("[Rust ") &&
         (format.consume_front("panicked") || format.consume_front("aborten") ||
          format.consume_front("aborted")) &&
         (format.starts_with("]") || format.starts_with(" at "));
}

static bool isDeviceAddress(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer &&
         pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer;
}

/// Whether a message can show a value of `type`.
static bool isPrintable(Type type) {
  if (!type)
    return false;
  Type element = getElementTypeOrSelf(type);
  return isa<IntegerType, Float16Type, Float32Type, Float64Type>(element) ||
         isDeviceAddress(type);
}

/// `value` is signless, and had `type` in the binary.
static PrintfArgument makeArgument(OpBuilder &builder, Location loc,
                                   Value value, Type type) {
  PrintfArgument argument;
  argument.value = value;
  // The importer gives an unsigned type no signedness.
  Type element = getElementTypeOrSelf(type);
  argument.isUnsigned = element.isSignlessInteger() && !element.isInteger(1);
  argument.isPointer = value && isDeviceAddress(type);
  // Two words need no 64-bit integers of the device.
  if (argument.isPointer)
    argument.value =
        InstrOp::create(builder, loc, VectorType::get(2, builder.getI32Type()),
                        Opcode::Bitcast, value)
            .getResult();
  return argument;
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
  SmallVector<PrintfArgument> arguments;
  for (Id id : inst.from(1)) {
    PrintfArgument &argument = arguments.emplace_back();
    if (binary[id].op == spv::Op::OpString)
      argument.text = binary.getString(id);
    else if (Type type = module.getType(binary[id].type); isPrintable(type))
      argument = makeArgument(builder, loc, getSignlessValue(id), type);
  }
  bool panics = isRustAbort(format.ltrim());
  TranslatedMessage message =
      translatePrintf(loc, panics ? format.ltrim() : format, arguments);
  if (panics)
    AbortOp::create(builder, loc, message.text, message.values);
  else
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
  SmallVector<PrintfArgument> arguments(members.size());
  for (auto [argument, member, text] : llvm::zip(arguments, members, texts)) {
    if (text)
      argument.text = *text;
    else if (isPrintable(member.getType()))
      argument = makeArgument(builder, loc,
                              convert(member, getSignless(member.getType())),
                              member.getType());
  }
  ArrayRef<PrintfArgument> rest = arguments;
  TranslatedMessage message{"aborted", {}};
  if (!rest.empty() && rest.front().text) {
    message =
        translatePrintf(loc, rest.front().text.value_or(""), rest.drop_front());
  } else {
    for (const PrintfArgument &argument : rest) {
      if (!argument.value)
        continue;
      message.text += argument.isPointer ? " {:p}" : " {}";
      message.values.push_back(argument.value);
    }
  }
  AbortOp::create(builder, loc, message.text, message.values);
}
