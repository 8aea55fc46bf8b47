#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderTypes.h"
#include "ShaderDialect/IR/Spelling.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;

using EmitError = function_ref<InFlightDiagnostic()>;
using Category = grammar::OperandKind::Category;
using Quantifier = grammar::Operand::Quantifier;

namespace {
class Reader {
public:
  Reader(EmitError emitError, ArrayRef<Attribute> list)
      : emitError(emitError), rest(list) {}

  FailureOr<SmallVector<ListedOperand>>
  run(ArrayRef<grammar::Operand> expected) {
    if (failed(read(expected)))
      return failure();
    if (!rest.empty())
      return emitError() << "too many operands";
    return std::move(operands);
  }

private:
  LogicalResult read(ArrayRef<grammar::Operand> expected) {
    for (const grammar::Operand &operand : expected) {
      if (rest.empty() && operand.quantifier != Quantifier::One)
        continue;
      do {
        if (failed(read(operand.getKind())))
          return failure();
      } while (operand.quantifier == Quantifier::Many && !rest.empty());
    }
    return success();
  }

  LogicalResult read(const grammar::OperandKind &kind) {
    if (kind.category == Category::Composite)
      return read(kind.bases);
    if (rest.empty())
      return emitError() << "missing an operand of kind " << kind.name;
    Attribute entry = rest.consume_front();
    operands.push_back({&kind, entry, 0, {}});
    if (kind.category == Category::Id)
      return success();

    bool isNumber = kind.category == Category::Literal &&
                    kind.name != "LiteralString" &&
                    kind.name != "LiteralSpecConstantOpInteger";
    if (isNumber ? !isa<IntegerAttr, FloatAttr>(entry)
                 : !isa<StringAttr>(entry))
      return emitError() << entry << " is no operand of kind " << kind.name;
    if (kind.name == "LiteralSpecConstantOpInteger")
      return readNestedInstruction(cast<StringAttr>(entry));
    if (kind.category == Category::Literal)
      return success();
    return readEnum(kind, cast<StringAttr>(entry));
  }

  LogicalResult readNestedInstruction(StringAttr name) {
    const auto *nested = grammar::findInstruction(name.getValue());
    if (!nested || nested->code == Opcode::SpecConstantOp)
      return emitError() << "unknown instruction " << name;
    operands.back().value = nested->opcode;
    return read(nested->operands);
  }

  LogicalResult readEnum(const grammar::OperandKind &kind, StringAttr names) {
    ListedOperand &operand = operands.back();
    for (StringRef name : llvm::split(names.getValue(), '|')) {
      const grammar::Enumerant *enumerant = kind.find(name);
      if (!enumerant ||
          (kind.category == Category::ValueEnum && !operand.enumerants.empty()))
        return emitError() << "unknown " << kind.name << " " << names
                           << (enumerant ? ""
                                         : suggestEnumerant(kind.name, name));
      operand.value |= enumerant->value;
      operand.enumerants.push_back(enumerant);
    }
    // A mask's parameters follow in the order of its bits.
    auto enumerants = operand.enumerants;
    llvm::sort(enumerants,
               [](auto *a, auto *b) { return a->value < b->value; });
    for (const grammar::Enumerant *enumerant : enumerants)
      if (failed(read(enumerant->parameters)))
        return failure();
    return success();
  }

  EmitError emitError;
  ArrayRef<Attribute> rest;
  SmallVector<ListedOperand> operands;
};
} // namespace

FailureOr<SmallVector<ListedOperand>>
mlir::shader::readOperandList(EmitError emitError,
                              ArrayRef<grammar::Operand> expected,
                              ArrayRef<Attribute> list) {
  return Reader(emitError, list).run(expected);
}

SmallVector<SmallVector<Attribute>>
mlir::shader::splitOperandLists(Attribute value) {
  SmallVector<SmallVector<Attribute>> lists;
  auto array = dyn_cast<ArrayAttr>(value);
  if (isa<UnitAttr>(value))
    lists.emplace_back();
  else if (!array)
    lists.emplace_back(1, value);
  else if (array.empty() || !llvm::all_of(array, llvm::IsaPred<ArrayAttr>))
    lists.emplace_back(array.getValue());
  else
    for (auto list : array.getAsRange<ArrayAttr>())
      lists.emplace_back(list.getValue());
  return lists;
}

FailureOr<const grammar::Instruction *>
mlir::shader::verifyInstruction(EmitError emitError, StringAttr opcode,
                                ArrayAttr list, size_t valueCount) {
  const auto *instruction = grammar::findInstruction(opcode.getValue());
  if (!instruction)
    return emitError() << "unknown instruction " << opcode;
  SmallVector<Attribute> values(valueCount, UnitAttr::get(opcode.getContext()));
  ArrayRef<Attribute> entries = list ? list.getValue() : ArrayRef(values);
  auto emitInside = [&] { return emitError() << opcode.getValue() << ": "; };
  if (failed(readOperandList(emitInside, instruction->operands, entries)))
    return failure();
  size_t listed = llvm::count_if(entries, llvm::IsaPred<UnitAttr>);
  if (listed != valueCount)
    return emitInside() << "the operand list takes " << listed
                        << " values, but there are " << valueCount;
  return instruction;
}

LogicalResult mlir::shader::verifyEnumerants(EmitError emitError,
                                             StringRef kind,
                                             DictionaryAttr entries) {
  if (!entries)
    return success();
  for (NamedAttribute entry : entries) {
    StringRef name = entry.getName().getValue();
    const grammar::Enumerant *enumerant = grammar::findEnumerant(kind, name);
    if (!enumerant)
      return emitError() << "unknown " << kind << " '" << name << "'"
                         << suggestEnumerant(kind, name);
    for (ArrayRef<Attribute> list : splitOperandLists(entry.getValue()))
      if (failed(readOperandList([&] { return emitError() << name << ": "; },
                                 enumerant->parameters, list)))
        return failure();
  }
  return success();
}

ParseResult mlir::shader::parseDecorations(OpAsmParser &parser,
                                           DictionaryAttr &decorations) {
  NamedAttrList entries;
  if (parser.parseOptionalAttrDict(entries))
    return failure();
  if (!entries.empty())
    decorations = entries.getDictionary(parser.getContext());
  return success();
}

void mlir::shader::printDecorations(OpAsmPrinter &printer, Operation *,
                                    DictionaryAttr decorations) {
  if (decorations)
    printer.printOptionalAttrDict(decorations.getValue());
}
