#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/Conversion/Upstream.h"
#include "ShaderDialect/IR/OperandList.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

#include <bitset>

#include <thread>

using namespace mlir;
using namespace mlir::shader;

using Category = grammar::OperandKind::Category;
using Quantifier = grammar::Operand::Quantifier;

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

constexpr StringLiteral kGlslSet = "GLSL.std.450.";

static const grammar::Instruction *findInstructionOf(OperationName op) {
  StringRef name = op.getStringRef();
  if (!name.consume_front("spirv."))
    return nullptr;
  auto [prefix, rest] = name.split('.');
  if (prefix == "GL")
    return grammar::findInstruction((kGlslSet + rest).str());
  // "EXT.SetMeshOutputs" is OpSetMeshOutputsEXT.
  return grammar::findInstruction(("Op" + rest + prefix).str());
}

static std::optional<RegisteredOperationName>
findOpFor(const grammar::Instruction &instruction, MLIRContext *context) {
  auto find = [&](const Twine &name) {
    return RegisteredOperationName::lookup(("spirv." + name).str(), context);
  };
  StringRef name = instruction.name;
  if (name.consume_front(kGlslSet))
    return find("GL." + name);
  if (!name.consume_front("Op"))
    return std::nullopt;
  if (auto plain = find(name))
    return plain;
  return find(name.take_back(3) + "." + name.drop_back(3));
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

namespace {
/// An attribute in which upstream keeps an operand of the kind.
struct Slot {
  StringLiteral kind;
  StringLiteral name;
  /// For an enum. `make` gives null for a value that upstream does not know.
  Attribute (*make)(MLIRContext *, uint32_t) = nullptr;
  uint32_t (*read)(Attribute) = nullptr;
};

template <typename Attr, auto symbolize>
constexpr Slot enumSlot(StringLiteral kind, StringLiteral name) {
  return {kind, name,
          [](MLIRContext *context, uint32_t value) -> Attribute {
            auto known = symbolize(value);
            return known ? Attr::get(context, *known) : Attr();
          },
          [](Attribute attr) {
            return static_cast<uint32_t>(cast<Attr>(attr).getValue());
          }};
}

#define ENUM_SLOT(Enum, kind, name)                                            \
  enumSlot<spirv::Enum##Attr,                                                  \
           static_cast<std::optional<spirv::Enum> (*)(uint32_t)>(              \
               spirv::symbolize##Enum)>(kind, name)

/// Slots of one kind stand in the order of their operands.
constexpr std::array kSlots{
    ENUM_SLOT(Scope, "IdScope", "execution_scope"),
    ENUM_SLOT(Scope, "IdScope", "memory_scope"),
    ENUM_SLOT(MemorySemantics, "IdMemorySemantics", "semantics"),
    ENUM_SLOT(MemorySemantics, "IdMemorySemantics", "memory_semantics"),
    ENUM_SLOT(MemorySemantics, "IdMemorySemantics", "equal_semantics"),
    ENUM_SLOT(MemorySemantics, "IdMemorySemantics", "unequal_semantics"),
    ENUM_SLOT(GroupOperation, "GroupOperation", "group_operation"),
    ENUM_SLOT(ImageOperands, "ImageOperands", "image_operands"),
    ENUM_SLOT(MemoryAccess, "MemoryAccess", "memory_access"),
    ENUM_SLOT(MemoryAccess, "MemoryAccess", "source_memory_access"),
    ENUM_SLOT(PackedVectorFormat, "PackedVectorFormat", "format"),
    ENUM_SLOT(StorageClass, "StorageClass", "storage_class"),
    Slot{"LiteralInteger", "alignment"},
    Slot{"LiteralInteger", "source_alignment"},
    Slot{"LiteralInteger", "indices"},
    Slot{"LiteralInteger", "components"},
    Slot{"IdRef", "callee"},
};
#undef ENUM_SLOT

/// Hands out each slot of one op once.
class Slots {
public:
  explicit Slots(OperationName op) : names(op.getAttributeNames()) {}

  const Slot *take(const grammar::OperandKind &kind) {
    if (names.empty())
      return nullptr;
    for (auto [index, slot] : llvm::enumerate(kSlots)) {
      if (taken[index] || slot.kind != kind.name ||
          !llvm::is_contained(names, StringRef(slot.name)))
        continue;
      taken.set(index);
      return &slot;
    }
    return nullptr;
  }

private:
  ArrayRef<StringAttr> names;
  std::bitset<kSlots.size()> taken;
};

/// Builds the operand list of an upstream op.
class Describer {
public:
  explicit Describer(Operation *op)
      : op(op), builder(op->getContext()), slots(op->getName()),
        valuesLeft(op->getNumOperands()) {}

  std::optional<GenericForm> run(const grammar::Instruction &instruction) {
    add(instruction.operands);
    list.append(valuesLeft, builder.getUnitAttr());
    size_t present =
        llvm::count_if(op->getName().getAttributeNames(), [&](StringAttr name) {
          return bool(op->getInherentAttr(name).value_or(nullptr));
        });
    if (present != attributesRead)
      return std::nullopt;
    return GenericForm{&instruction, std::move(list)};
  }

private:
  void add(ArrayRef<grammar::Operand> expected) {
    for (const grammar::Operand &operand : expected) {
      const grammar::OperandKind &kind = operand.getKind();
      if (const Slot *slot = slots.take(kind)) {
        if (Attribute attr = op->getInherentAttr(slot->name).value_or(nullptr))
          addAttribute(kind, *slot, attr);
      } else if (kind.category == Category::Id && valuesLeft != 0) {
        list.push_back(builder.getUnitAttr());
        --valuesLeft;
      }
    }
  }

  void addAttribute(const grammar::OperandKind &kind, const Slot &slot,
                    Attribute attr) {
    ++attributesRead;
    if (auto many = dyn_cast<ArrayAttr>(attr))
      llvm::append_range(list, many);
    else if (!slot.read)
      list.push_back(attr);
    else if (kind.category == Category::Id)
      list.push_back(
          builder.getIntegerAttr(builder.getI32Type(), slot.read(attr)));
    else
      addEnum(kind, slot.read(attr));
  }

  void addEnum(const grammar::OperandKind &kind, uint32_t value) {
    SmallVector<uint32_t, 2> parts;
    if (kind.category == Category::ValueEnum || value == 0)
      parts.push_back(value);
    else
      for (; value != 0; value &= value - 1)
        parts.push_back(value & -value);
    size_t position = list.size();
    list.emplace_back();
    SmallVector<StringRef, 2> names;
    for (uint32_t part : parts) {
      const grammar::Enumerant *enumerant = kind.find(part);
      names.push_back(enumerant ? StringRef(enumerant->name) : "?");
      if (enumerant)
        add(enumerant->parameters);
    }
    list[position] = builder.getStringAttr(llvm::join(names, "|"));
  }

  Operation *op;
  Builder builder;
  Slots slots;
  size_t valuesLeft;
  size_t attributesRead = 0;
  SmallVector<Attribute> list;
};
} // namespace

template <typename Op>
static GenericForm describeGeneric(Op op) {
  GenericForm form{grammar::findInstruction(op.getOpcode()), {}};
  if (ArrayAttr list = op.getLayoutAttr())
    llvm::append_range(form.list, list);
  else
    form.list.assign(op->getNumOperands(), UnitAttr::get(op.getContext()));
  return form;
}

std::optional<GenericForm> UpstreamOps::describe(Operation *op) {
  if (auto generic = dyn_cast<ext::InstrOp>(op))
    return describeGeneric(generic);
  if (auto generic = dyn_cast<ext::TerminateOp>(op))
    return describeGeneric(generic);
  auto [entry, isNew] = instructions.try_emplace(op->getName());
  if (isNew && op->isRegistered())
    entry->second = findInstructionOf(op->getName());
  if (!entry->second || op->getNumRegions() != 0 || op->getNumSuccessors() != 0)
    return std::nullopt;
  return Describer(op).run(*entry->second);
}

/// Upstream's verifier cannot check the other image operands.
constexpr uint32_t kUpstreamImageOperands = static_cast<uint32_t>(
    spv::ImageOperandsMask::Bias | spv::ImageOperandsMask::Lod |
    spv::ImageOperandsMask::Grad);

/// The attribute that holds `operand` in `slot`; null if none can.
static Attribute makeAttribute(const Slot &slot, const ListedOperand &operand) {
  Builder builder(operand.entry.getContext());
  auto number = dyn_cast<IntegerAttr>(operand.entry);
  if (operand.isId() && !slot.make)
    return dyn_cast<FlatSymbolRefAttr>(operand.entry);
  if (operand.enumerants.empty() && !number)
    return nullptr;
  uint32_t value =
      number ? number.getValue().zextOrTrunc(32).getZExtValue() : operand.value;
  if (slot.kind == "ImageOperands" &&
      (value == 0 || (value & ~kUpstreamImageOperands) != 0))
    return nullptr;
  if (slot.make)
    return slot.make(builder.getContext(), value);
  return builder.getI32IntegerAttr(static_cast<int32_t>(value));
}

/// Sorts the entries of `form` into the operands and attributes of `state`.
static LogicalResult fillState(OperationState &state, const GenericForm &form,
                               ValueRange values,
                               function_ref<Value(TypedAttr)> getConstant) {
  if (state.name.getAttributeNames().empty() &&
      form.list.size() == values.size()) {
    state.addOperands(values);
    return success();
  }
  auto operands = readOperandList([&] { return emitError(state.location); },
                                  form.instruction->operands, form.list);
  if (failed(operands))
    return failure();
  Slots slots(state.name);
  ArrayRef<ListedOperand> rest = *operands;
  auto value = values.begin();
  while (!rest.empty()) {
    const ListedOperand &operand = rest.consume_front();
    const Slot *slot = slots.take(*operand.kind);
    if (!slot) {
      if (!operand.isId() ||
          !isa<UnitAttr, IntegerAttr, FloatAttr>(operand.entry))
        return failure();
      state.addOperands(isa<UnitAttr>(operand.entry)
                            ? *value++
                            : getConstant(cast<TypedAttr>(operand.entry)));
      continue;
    }
    Attribute attr = makeAttribute(*slot, operand);
    if (!attr)
      return failure();
    if (form.instruction->operands.back().quantifier == Quantifier::Many &&
        !operand.isId()) {
      SmallVector<Attribute> many{attr};
      while (!rest.empty())
        many.push_back(makeAttribute(*slot, rest.consume_front()));
      attr = ArrayAttr::get(attr.getContext(), many);
    }
    state.addAttribute(slot->name, attr);
  }
  return success();
}

Operation *UpstreamOps::tryCreate(OpBuilder &builder, Location loc,
                                  const GenericForm &form, Type type,
                                  ValueRange values,
                                  function_ref<Value(TypedAttr)> getConstant) {
  auto [entry, isNew] = names.try_emplace(form.instruction);
  if (isNew)
    entry->second = findOpFor(*form.instruction, builder.getContext());
  if (!entry->second || (type && !isUpstreamType(type)) ||
      !llvm::all_of(values.getTypes(), isUpstreamType))
    return nullptr;

  // A refusal prints the op, which takes time in the size of its function.
  auto getSignature = [&] {
    return builder.getFunctionType(values.getTypes(),
                                   type ? TypeRange(type) : TypeRange());
  };
  if (auto known = refused.find(form.instruction);
      known != refused.end() && known->second.contains(getSignature()))
    return nullptr;

  // Only an op's verifier knows what it takes, and a refusal is no error here.
  // Handlers belong to the context, which other threads may share.
  ScopedDiagnosticHandler quiet(
      builder.getContext(),
      [thread = std::this_thread::get_id()](Diagnostic &) {
        return success(std::this_thread::get_id() == thread);
      });
  OperationState state(loc, *entry->second);
  if (type)
    state.addTypes(type);
  if (failed(fillState(state, form, values, getConstant)))
    return nullptr;
  Operation *op = builder.create(state);
  if (succeeded(op->getName().verifyInvariants(op)))
    return op;
  op->erase();
  refused[form.instruction].insert(getSignature());
  return nullptr;
}

DictionaryAttr mlir::shader::getDecorations(Operation *op) {
  if (op->getRawDictionaryAttrs().empty())
    return nullptr;
  NamedAttrList decorations;
  if (DictionaryAttr ours =
          getDialect(op).getDecorationsAttrHelper().getAttr(op))
    decorations.append(ours);
  for (NamedAttribute attr : op->getDiscardableAttrs()) {
    if (auto mode = dyn_cast<spirv::FPRoundingModeAttr>(attr.getValue())) {
      decorations.set("FPRoundingMode",
                      StringAttr::get(op->getContext(),
                                      spirv::stringifyEnum(mode.getValue())));
    } else if (isa<UnitAttr, IntegerAttr>(attr.getValue()) &&
               !attr.getName().getValue().contains('.')) {
      std::string name =
          llvm::convertToCamelFromSnakeCase(attr.getName(), true);
      if (grammar::findEnumerant("Decoration", name))
        decorations.set(name, attr.getValue());
    }
  }
  return decorations.empty() ? DictionaryAttr()
                             : decorations.getDictionary(op->getContext());
}
