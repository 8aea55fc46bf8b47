#include "Position.h"

using namespace mlir;
using namespace mlir::shader;

ParseResult ParsedPosition::parse(OpAsmParser &parser,
                                  SmallVectorImpl<Value> *dynamic) {
  loc = parser.getCurrentLocation();
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        int64_t &index = indices.emplace_back(ShapedType::kDynamic);
        if (succeeded(parser.parseOptionalString(&names.emplace_back())))
          return success();
        OpAsmParser::UnresolvedOperand operand;
        Type type;
        OptionalParseResult parsed;
        if (dynamic)
          parsed = parser.parseOptionalOperand(operand);
        if (!parsed.has_value())
          return parser.parseInteger(index);
        return failure(*parsed || parser.parseColonType(type) ||
                       parser.resolveOperand(operand, type, *dynamic));
      });
}

FailureOr<Type> ParsedPosition::resolve(OpAsmParser &parser, Type composite) {
  Type type = composite;
  for (auto [index, name] : llvm::zip(indices, names)) {
    if (!name.empty()) {
      auto structType = dyn_cast<StructType>(type);
      ArrayRef<StringAttr> members;
      if (structType)
        members = structType.getMemberNames();
      const auto *found = llvm::find(members, StringRef(name));
      if (found == members.end())
        return parser.emitError(loc) << type << " has no member " << name;
      index = found - members.begin();
    }
    Type part = getPartType(type, index);
    if (!part)
      return parser.emitError(loc) << type << " has no such part";
    type = part;
  }
  return type;
}

void mlir::shader::printPosition(OpAsmPrinter &printer,
                                 ArrayRef<int64_t> indices,
                                 ValueRange dynamic) {
  printer << "[";
  llvm::interleaveComma(indices, printer, [&](int64_t index) {
    if (ShapedType::isStatic(index)) {
      printer << index;
      return;
    }
    printer << dynamic.front() << " : " << dynamic.front().getType();
    dynamic = dynamic.drop_front();
  });
  printer << "]";
}

Type mlir::shader::getTypeAt(Type composite, ArrayRef<int64_t> indices) {
  for (int64_t index : indices)
    if (composite)
      composite = getPartType(composite, index);
  return composite;
}
