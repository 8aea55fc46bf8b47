#include "ShaderDialect/IR/ShaderTypes.h"
#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/Semantics.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

using EmitError = function_ref<InFlightDiagnostic()>;

static ParseResult parseStorageClass(AsmParser &parser,
                                     spv::StorageClass &storage) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  const auto *found = grammar::findEnumerant("StorageClass", name);
  if (!found)
    return parser.emitError(loc, "unknown storage class '") << name << "'";
  storage = static_cast<spv::StorageClass>(found->value);
  return success();
}

static void printStorageClass(AsmPrinter &printer, spv::StorageClass storage) {
  printer.getStream() << grammar::findEnumerant("StorageClass",
                                                static_cast<uint32_t>(storage))
                             ->name;
}

#define GET_TYPEDEF_CLASSES
#include "ShaderDialect/IR/ShaderTypes.cpp.inc"

void ShaderDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "ShaderDialect/IR/ShaderTypes.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// ArrayType, MatrixType and GenericType
//===----------------------------------------------------------------------===//

ArrayType ArrayType::get(Type element, std::optional<uint32_t> length,
                         uint32_t stride) {
  Builder builder(element.getContext());
  return get(element.getContext(), element,
             length ? builder.getI64IntegerAttr(*length) : Attribute(), stride);
}

std::optional<uint32_t> ArrayType::getStaticLength() const {
  if (auto length = dyn_cast_if_present<IntegerAttr>(getLength()))
    return length.getInt();
  return std::nullopt;
}

Type ArrayType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Attribute length;
  StringAttr symbol;
  if (parser.parseLess())
    return {};
  if (succeeded(parser.parseOptionalSymbolName(symbol))) {
    length = FlatSymbolRefAttr::get(symbol);
  } else if (failed(parser.parseOptionalQuestion())) {
    int64_t count = 0;
    if (parser.parseInteger(count))
      return {};
    length = parser.getBuilder().getI64IntegerAttr(count);
  }
  Type element;
  uint32_t stride = 0;
  if (parser.parseXInDimensionList() || parser.parseType(element))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("stride") || parser.parseInteger(stride)))
    return {};
  if (parser.parseGreater())
    return {};
  return parser.getChecked<ArrayType>(loc, parser.getContext(), element, length,
                                      stride);
}

void ArrayType::print(AsmPrinter &printer) const {
  printer << "<";
  if (isRuntime())
    printer << "?";
  else
    printer.printAttributeWithoutType(getLength());
  printer << " x " << getElement();
  if (getStride())
    printer << ", stride " << getStride();
  printer << ">";
}

LogicalResult ArrayType::verify(EmitError emitError, Type element,
                                Attribute length, uint32_t stride) {
  if (!length || isa<FlatSymbolRefAttr>(length))
    return success();
  auto count = dyn_cast<IntegerAttr>(length);
  if (!count || count.getInt() < 1 || !llvm::isUInt<32>(count.getInt()))
    return emitError() << "an array's length must be from 1 to 2^32 - 1";
  return success();
}

LogicalResult MatrixType::verify(EmitError emitError, uint32_t columns,
                                 VectorType column) {
  auto fits = [](int64_t count) { return count >= 2 && count <= 4; };
  if (!fits(columns) || column.getRank() != 1 ||
      !fits(column.getNumElements()) || !column.getElementType().isFloat())
    return emitError() << "a matrix has 2 to 4 columns of 2 to 4 floats";
  return success();
}

LogicalResult GenericType::verify(EmitError emitError, StringAttr opcode,
                                  ArrayAttr operands) {
  const grammar::Instruction *known =
      grammar::findInstruction(opcode.getValue());
  if (known && !known->declaresType())
    return emitError() << opcode << " does not declare a type";
  // The type's decorations may follow its operands.
  if (auto decorations =
          operands && !operands.empty()
              ? dyn_cast<DictionaryAttr>(operands.getValue().back())
              : DictionaryAttr()) {
    if (failed(verifyEnumerants(emitError, "Decoration", decorations)))
      return failure();
    operands =
        ArrayAttr::get(opcode.getContext(), operands.getValue().drop_back());
  }
  return verifyInstruction(emitError, opcode, operands, 0);
}

//===----------------------------------------------------------------------===//
// StructType
//===----------------------------------------------------------------------===//

StructType StructType::get(MLIRContext *context, ArrayRef<Type> members) {
  auto unnamed = StringAttr::get(context);
  auto plain = DictionaryAttr::get(context);
  return get(context, unnamed, members,
             SmallVector<StringAttr>(members.size(), unnamed),
             SmallVector<DictionaryAttr>(members.size(), plain), plain);
}

Type StructType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  MLIRContext *context = parser.getContext();
  SmallVector<Type> members;
  SmallVector<StringAttr> names;
  SmallVector<DictionaryAttr> memberDecorations;
  auto parseMember = [&]() -> ParseResult {
    std::string name;
    NamedAttrList decorations;
    if (failed(parser.parseOptionalKeyword("_")) &&
        parser.parseKeywordOrString(&name))
      return failure();
    if (parser.parseColonType(members.emplace_back()) ||
        parser.parseOptionalAttrDict(decorations))
      return failure();
    names.push_back(StringAttr::get(context, name));
    memberDecorations.push_back(decorations.getDictionary(context));
    return success();
  };
  std::string label;
  NamedAttrList decorations;
  if (parser.parseLess())
    return {};
  (void)parser.parseOptionalString(&label);
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseMember) ||
      parser.parseOptionalAttrDict(decorations) || parser.parseGreater())
    return {};
  return parser.getChecked<StructType>(
      loc, context, StringAttr::get(context, label), ArrayRef(members),
      ArrayRef(names), ArrayRef(memberDecorations),
      decorations.getDictionary(context));
}

void StructType::print(AsmPrinter &printer) const {
  auto printDecorations = [&](DictionaryAttr decorations) {
    if (!decorations.empty())
      printer << " " << decorations;
  };
  printer << "<";
  if (!getLabel().empty())
    printer << getLabel() << " ";
  printer << "(";
  llvm::interleaveComma(
      llvm::seq(getMembers().size()), printer, [&](size_t index) {
        StringRef name = getMemberNames()[index].getValue();
        if (name == "_")
          printer.printString(name);
        else
          printer.printKeywordOrString(name.empty() ? "_" : name);
        printer << ": " << getMembers()[index];
        printDecorations(getMemberDecorations()[index]);
      });
  printer << ")";
  printDecorations(getDecorations());
  printer << ">";
}

LogicalResult StructType::verify(EmitError emitError, StringAttr label,
                                 ArrayRef<Type> members,
                                 ArrayRef<StringAttr> names,
                                 ArrayRef<DictionaryAttr> memberDecorations,
                                 DictionaryAttr decorations) {
  if (names.size() != members.size() ||
      memberDecorations.size() != members.size())
    return emitError() << "each member needs a name and decorations";
  for (DictionaryAttr entries : memberDecorations)
    if (failed(verifyEnumerants(emitError, "Decoration", entries)))
      return failure();
  return verifyEnumerants(emitError, "Decoration", decorations);
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

std::optional<uint32_t> mlir::shader::getPartCount(Type composite) {
  if (auto type = dyn_cast<StructType>(composite))
    return type.getMembers().size();
  if (auto type = dyn_cast<ArrayType>(composite))
    return type.getStaticLength();
  if (auto type = dyn_cast<MatrixType>(composite))
    return type.getColumns();
  if (auto type = dyn_cast<VectorType>(composite); type && type.getRank() == 1)
    return type.getNumElements();
  return std::nullopt;
}

Type mlir::shader::getPartType(Type composite, int64_t index) {
  if (auto type = dyn_cast<StructType>(composite))
    return static_cast<uint64_t>(index) < type.getMembers().size()
               ? type.getMembers()[index]
               : Type();
  if (auto type = dyn_cast<ArrayType>(composite))
    return type.getElement();
  if (auto type = dyn_cast<MatrixType>(composite))
    return type.getColumn();
  if (auto type = dyn_cast<VectorType>(composite); type && type.getRank() == 1)
    return type.getElementType();
  return {};
}

Type mlir::shader::getShapedLike(Type shape, Type element) {
  auto vector = dyn_cast<VectorType>(shape);
  return vector ? vector.clone(element) : element;
}

Type mlir::shader::getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  if (!integer || !isa<IntegerType, VectorType>(type))
    return type;
  return getShapedLike(type,
                       IntegerType::get(type.getContext(), integer.getWidth()));
}

bool mlir::shader::isStorable(Type type) {
  SmallVector<Type> pending{type};
  llvm::SmallDenseSet<Type> seen;
  while (!pending.empty()) {
    Type next = pending.pop_back_val();
    if (auto array = dyn_cast<ArrayType>(next)) {
      if (array.isRuntime())
        return false;
      pending.push_back(array.getElement());
    } else if (auto structType = dyn_cast<StructType>(next)) {
      if (seen.insert(next).second)
        llvm::append_range(pending, structType.getMembers());
    } else if (auto pointer = dyn_cast<PointerType>(next)) {
      if (pointer.getStorage() != spv::StorageClass::PhysicalStorageBuffer)
        return false;
    } else if (auto generic = dyn_cast<GenericType>(next)) {
      if (!isOneOf(getOpcode(generic), Opcode::TypeCooperativeMatrixKHR,
                   Opcode::TypeCooperativeMatrixNV, Opcode::TypeVectorIdEXT))
        return false;
    } else if (isa<LabelType, ImageType, SamplerType, SampledImageType>(next)) {
      return false;
    }
  }
  return true;
}
