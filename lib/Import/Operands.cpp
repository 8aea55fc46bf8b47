// Reads words against the grammar, into the dialect's operand lists.

#include "ModuleImporter.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;

using Category = grammar::OperandKind::Category;
using Quantifier = grammar::Operand::Quantifier;

namespace {
class OperandReader {
public:
  OperandReader(ModuleImporter &module, const Inst &inst, Words words,
                ModuleImporter::IdReader readId)
      : module(module), builder(module.loc.getContext()), inst(inst),
        rest(words), readId(readId) {}

  ArrayAttr run(ArrayRef<grammar::Operand> expected) {
    read(expected);
    if (!rest.empty())
      module.failInvalid(inst, "has too many operands");
    return module.hasFailed() ? ArrayAttr() : builder.getArrayAttr(list);
  }

private:
  void read(ArrayRef<grammar::Operand> expected) {
    for (const grammar::Operand &operand : expected) {
      if (rest.empty() && operand.quantifier != Quantifier::One)
        continue;
      do {
        if (module.hasFailed())
          return;
        read(operand.getKind());
      } while (operand.quantifier == Quantifier::Many && !rest.empty());
    }
  }

  void read(const grammar::OperandKind &kind) {
    if (rest.empty()) {
      module.failInvalid(inst, "lacks an operand");
      return;
    }
    switch (kind.category) {
    case Category::Composite:
      return read(kind.bases);
    case Category::Id: {
      Id id = rest.consume_front();
      return list.push_back(readId ? readId(id, kind)
                                   : module.getReference(id));
    }
    case Category::Literal:
      return readLiteral(kind);
    case Category::ValueEnum:
    case Category::BitEnum:
      return readEnum(kind);
    }
  }

  void readLiteral(const grammar::OperandKind &kind) {
    if (kind.name == "LiteralString") {
      StringRef text = readString(rest);
      rest = rest.drop_front(std::min(text.size() / 4 + 1, rest.size()));
      return list.push_back(builder.getStringAttr(text));
    }
    if (kind.name == "LiteralSpecConstantOpInteger") {
      const auto *nested = grammar::findInstruction(rest.consume_front());
      if (!nested || nested == inst.info) {
        module.failInvalid(inst, "has an unknown opcode");
        return;
      }
      list.push_back(builder.getStringAttr(nested->name));
      return read(nested->operands);
    }
    if (kind.name == "LiteralContextDependentNumber") {
      // The bits stand for a number of a type that MLIR lacks.
      TypedAttr number = module.readNumber(module.getType(inst.type), rest);
      if (!number)
        number = module.readNumber(
            builder.getIntegerType(rest.size() > 1 ? 64 : 32), rest);
      rest = {};
      return list.push_back(number);
    }
    list.push_back(builder.getI64IntegerAttr(rest.consume_front()));
  }

  void readEnum(const grammar::OperandKind &kind) {
    uint32_t value = rest.consume_front();
    SmallVector<const grammar::Enumerant *, 4> enumerants;
    if (kind.category == Category::ValueEnum || value == 0)
      enumerants.push_back(kind.find(value));
    else
      for (uint32_t bits = value; bits != 0; bits &= bits - 1)
        enumerants.push_back(kind.find(1U << llvm::countr_zero(bits)));
    if (llvm::is_contained(enumerants, nullptr)) {
      module.failInvalid(inst,
                         "has the unknown " + kind.name + " " + Twine(value));
      return;
    }
    SmallVector<StringRef, 4> names;
    for (const grammar::Enumerant *enumerant : enumerants)
      names.push_back(enumerant->name);
    list.push_back(builder.getStringAttr(llvm::join(names, "|")));
    for (const grammar::Enumerant *enumerant : enumerants)
      read(enumerant->parameters);
  }

  ModuleImporter &module;
  Builder builder;
  const Inst &inst;
  Words rest;
  ModuleImporter::IdReader readId;
  SmallVector<Attribute, 8> list;
};
} // namespace

ArrayAttr ModuleImporter::readOperands(const Inst &inst,
                                       ArrayRef<grammar::Operand> expected,
                                       Words words, IdReader readId) {
  return OperandReader(*this, inst, words, readId).run(expected);
}

ArrayAttr ModuleImporter::readMask(const Inst &inst, size_t first) {
  if (inst[first] == 0)
    return {};
  Words words = inst.from(first);
  // The function's type follows its control.
  if (inst.op == spv::Op::OpFunction)
    words = words.take_front();
  return readOperands(inst, inst.info->operands[first], words);
}

DictionaryAttr ModuleImporter::readEnumerants(const Inst &inst, StringRef kind,
                                              ArrayRef<Words> entries) {
  if (entries.empty())
    return builder.getDictionaryAttr({});
  const grammar::OperandKind *enumerants = grammar::findKind(kind);
  llvm::SmallMapVector<const grammar::Enumerant *,
                       llvm::SmallSetVector<Attribute, 1>, 4>
      lists;
  for (Words words : entries) {
    const grammar::Enumerant *enumerant =
        words.empty() ? nullptr : enumerants->find(words.front());
    if (!enumerant)
      return failInvalid(inst, "has an unknown " + kind);
    ArrayAttr list =
        readOperands(inst, enumerant->parameters, words.drop_front());
    if (!list)
      return {};
    lists[enumerant].insert(list);
  }
  SmallVector<NamedAttribute> named;
  for (auto &[enumerant, repeats] : lists) {
    auto first = cast<ArrayAttr>(repeats.front());
    Attribute value = first;
    if (repeats.size() > 1)
      value = builder.getArrayAttr(repeats.getArrayRef());
    else if (first.size() <= 1)
      value = first.empty() ? builder.getUnitAttr() : first[0];
    named.push_back(builder.getNamedAttr(enumerant->name, value));
  }
  return builder.getDictionaryAttr(named);
}

DictionaryAttr ModuleImporter::getDecorations(const Inst &inst) {
  SmallVector<Words> entries;
  for (const Annotation &annotation : binary.getAnnotations(inst))
    if (!annotation.member)
      entries.push_back(annotation.words);
  if (entries.empty())
    return {};
  return readEnumerants(inst, "Decoration", entries);
}

TypedAttr ModuleImporter::readNumber(Type type, Words words) {
  if (!type || !type.isIntOrFloat() || words.empty())
    return {};
  uint64_t bits = llvm::Make_64(words.size() > 1 ? words[1] : 0, words[0]);
  APInt value = APInt(64, bits).trunc(type.getIntOrFloatBitWidth());
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), value));
  return IntegerAttr::get(type, value);
}
