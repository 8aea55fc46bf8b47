// Definitions stand in order, so one walk folds all that follows from the given
// values. One replacement then puts numbers wherever their symbols stood: in
// array lengths, generic types, operand lists and execution modes.

#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Semantics.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Reflection/Fold.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/Specialization.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::shader {
#define GEN_PASS_DEF_SPECIALIZE
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
namespace reflection = shaderdialect::reflection;

//===----------------------------------------------------------------------===//
// The constants that a host can set
//===----------------------------------------------------------------------===//

namespace {
/// Either a shader.define or a parameter of an entry point.
struct Constant {
  uint32_t id;
  StringRef name;
  Type type;
  DefineOp definition;
  BlockArgument parameter;
  TypedAttr value = {};

  bool isNamedBy(StringRef item) const {
    StringRef key = item.split('=').first;
    uint32_t number = 0;
    return key.getAsInteger(10, number) ? key == name : number == id;
  }
  Location getLoc() {
    return definition ? definition.getLoc() : parameter.getLoc();
  }
  std::string describe() const {
    return std::to_string(id) + (name.empty() ? "" : " (" + name.str() + ")");
  }
};
} // namespace

static Attribute getDecoration(DefineOp definition, StringRef name) {
  DictionaryAttr decorations = definition.getDecorationsAttr();
  return decorations ? decorations.get(name) : Attribute();
}

static SmallVector<Constant, 0> findConstants(ModuleOp module) {
  SmallVector<Constant, 0> constants;
  for (auto definition : module.getOps<DefineOp>())
    if (auto id = dyn_cast_if_present<IntegerAttr>(
            getDecoration(definition, "SpecId")))
      constants.push_back(
          {static_cast<uint32_t>(id.getValue().getZExtValue()),
           definition.getLabel().value_or(definition.getSymName()),
           definition.getType(),
           definition,
           {}});
  for (auto entry : module.getOps<EntryOp>())
    for (BlockArgument argument : entry.getArguments())
      if (ParamAttr param = entry.getParam(argument.getArgNumber());
          param.getKind() == ParamKind::SpecConstant)
        constants.push_back({param.getNumbers().front(),
                             param.getLabel(),
                             argument.getType(),
                             {},
                             argument});
  return constants;
}

bool mlir::shader::isSpecialization(StringRef item) {
  auto [key, value] = item.split('=');
  return item == kSpecializeDefaults || (!key.empty() && !value.empty());
}

bool mlir::shader::isSpecializationOf(StringRef item, ModuleOp module) {
  return item != kSpecializeDefaults &&
         llvm::any_of(findConstants(module), [&](const Constant &constant) {
           return constant.isNamedBy(item);
         });
}

static unsigned getWidth(Type type) {
  return type.isIndex() ? 32 : type.getIntOrFloatBitWidth();
}

static TypedAttr fromBits(Type type, uint64_t bits) {
  APInt value = APInt(64, bits).trunc(getWidth(type));
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), value));
  return IntegerAttr::get(type, type.isIndex() ? value.sext(64) : value);
}

/// A binary's signless integers are unsigned; those of MLIR may be either.
static llvm::Expected<TypedAttr> parseValue(StringRef text, Type type,
                                            bool isBinary) {
  auto refuse = [&](const Twine &expected) {
    return llvm::createStringError("takes " + expected + ", not '" + text +
                                   "'");
  };
  uint64_t bits = 0;
  bool isBits =
      text.starts_with("0x") && !text.drop_front(2).getAsInteger(16, bits);
  if (!type.isIntOrIndexOrFloat()) {
    if (!isBits)
      return refuse("its bits, in hexadecimal after 0x");
    type = IntegerType::get(type.getContext(), 32);
  }
  unsigned width = getWidth(type);
  if (isBits) {
    if (width != 1 && !llvm::isUIntN(width, bits))
      return refuse("at most " + Twine(width) + " bits");
    return fromBits(type, width == 1 ? bits != 0 : bits);
  }
  if (width == 1) {
    if (!llvm::is_contained({"true", "false", "1", "0"}, text))
      return refuse("true or false");
    return fromBits(type, text == "true" || text == "1");
  }
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat value(real.getFloatSemantics());
    std::optional<APFloat::opStatus> status = llvm::expectedToOptional(
        value.convertFromString(text, APFloat::rmNearestTiesToEven));
    if (!status || (*status & APFloat::opOverflow) != 0)
      return refuse("a float that fits " + Twine(width) + " bits");
    return FloatAttr::get(type, value);
  }
  bool isUnsigned =
      type.isUnsignedInteger() || (isBinary && !type.isSignedInteger());
  int64_t least = isUnsigned ? 0 : llvm::minIntN(width);
  uint64_t most =
      type.isSignedInteger() ? llvm::maxIntN(width) : llvm::maxUIntN(width);
  if (!text.getAsInteger(10, bits) && bits <= most)
    return fromBits(type, bits);
  if (int64_t negative = 0;
      !text.getAsInteger(10, negative) && negative < 0 && negative >= least)
    return fromBits(type, negative);
  return refuse("an integer from " + Twine(least) + " to " + Twine(most));
}

static LogicalResult assign(StringRef item, MutableArrayRef<Constant> constants,
                            ModuleOp module) {
  if (!isSpecialization(item))
    return emitError(module.getLoc()) << "'" << item << "' is not ID=VALUE";
  bool isFound = false;
  for (Constant &constant : constants) {
    if (!constant.isNamedBy(item))
      continue;
    isFound = true;
    llvm::Expected<TypedAttr> value = parseValue(
        item.split('=').second, constant.type,
        getDialect(module).getImportedAttrHelper().isAttrPresent(module));
    if (!value)
      return emitError(constant.getLoc())
             << "specialization constant " << constant.describe() << " "
             << toString(value.takeError());
    constant.value = *value;
  }
  if (isFound)
    return success();
  std::map<uint32_t, std::string> known;
  for (const Constant &constant : constants)
    known.try_emplace(constant.id, constant.describe());
  return emitError(module.getLoc())
         << "there is no specialization constant '" << item.split('=').first
         << "'; the shader has "
         << (known.empty() ? "none"
                           : llvm::join(llvm::make_second_range(known), ", "));
}

//===----------------------------------------------------------------------===//
// Folding
//===----------------------------------------------------------------------===//

using Parts = SmallVector<Attribute, 4>;

static bool isNumber(Attribute value) {
  return isa_and_present<IntegerAttr, FloatAttr>(value);
}

/// The components of a vector, or a number alone. Empty for anything else.
static Parts getParts(Attribute value) {
  if (auto vector = dyn_cast<DenseElementsAttr>(value))
    return Parts(vector.getValues<Attribute>());
  return isNumber(value) ? Parts{value} : Parts();
}

/// Null unless `parts` are the components of a number or vector of `type`.
static Attribute join(Type type, ArrayRef<Attribute> parts) {
  auto vector = dyn_cast<VectorType>(type);
  bool fits =
      parts.size() ==
          static_cast<size_t>(vector ? vector.getNumElements() : 1) &&
      llvm::all_of(parts, [&](Attribute part) {
        return isNumber(part) && isConstantOf(part, getElementTypeOrSelf(type));
      });
  if (!fits)
    return {};
  return vector ? DenseElementsAttr::get(vector, parts) : parts.front();
}

static Attribute foldScalar(Opcode opcode, ArrayRef<Attribute> operands,
                            Type type) {
  if (opcode == Opcode::Select && operands.size() == 3 &&
      isa<BoolAttr>(operands[0]))
    return operands[cast<BoolAttr>(operands[0]).getValue() ? 1 : 2];
  if (!type.isInteger() || !llvm::all_of(operands, llvm::IsaPred<IntegerAttr>))
    return {};
  std::vector<reflection::Number> numbers;
  for (Attribute operand : operands) {
    APInt value = cast<IntegerAttr>(operand).getValue();
    numbers.push_back(
        {value.getLimitedValue(), std::min(value.getBitWidth(), 64U)});
  }
  std::optional<uint64_t> bits =
      reflection::foldOperation(static_cast<spv::Op>(opcode), numbers);
  return bits && getWidth(type) <= 64 ? fromBits(type, *bits) : Attribute();
}

/// The part that the literal `index` names; null if there is none.
static Attribute pick(ArrayRef<Attribute> parts, Attribute index) {
  auto number = dyn_cast<IntegerAttr>(index);
  return number && number.getValue().ult(parts.size())
             ? parts[number.getValue().getZExtValue()]
             : Attribute();
}

/// The value of an OpSpecConstantOp on numbers and vectors. What is left null
/// stays for the driver to compute.
static Attribute foldOperation(Opcode opcode, ArrayRef<Attribute> operands,
                               Type type) {
  if (opcode == Opcode::CompositeExtract && operands.size() == 2) {
    auto list = dyn_cast<ArrayAttr>(operands[0]);
    Attribute part = list ? pick(list.getValue(), operands[1])
                          : pick(getParts(operands[0]), operands[1]);
    return part && isConstantOf(part, type) ? part : Attribute();
  }
  auto lists = llvm::map_to_vector(operands, getParts);
  if (lists.empty() || llvm::is_contained(lists, Parts()))
    return {};
  Parts parts;
  if (opcode == Opcode::CompositeInsert && operands.size() == 3) {
    parts = lists[1];
    if (!pick(parts, operands[2]))
      return {};
    parts[cast<IntegerAttr>(operands[2]).getValue().getZExtValue()] =
        operands[0];
  } else if (opcode == Opcode::VectorShuffle && operands.size() > 2) {
    llvm::append_range(lists[0], lists[1]);
    for (Attribute index : operands.drop_front(2))
      parts.push_back(pick(lists[0], index));
  } else {
    for (size_t index : llvm::seq(lists.back().size())) {
      // A select's condition may be one for all components.
      auto scalars = llvm::map_to_vector(
          lists, [&](const Parts &list) { return list[index % list.size()]; });
      parts.push_back(foldScalar(opcode, scalars, getElementTypeOrSelf(type)));
    }
  }
  return join(type, parts);
}

namespace {
class Specializer {
public:
  explicit Specializer(ModuleOp module) : module(module) {
    replacer.addReplacement([this](FlatSymbolRefAttr symbol) -> Attribute {
      Attribute value = values.lookup(symbol.getAttr());
      return isa_and_present<TypedAttr>(value) ? value : symbol;
    });
    replacer.addReplacement(
        [this](ArrayType type) { return withLength(type); });
  }

  LogicalResult run(ArrayRef<std::string> items) {
    SmallVector<Constant, 0> constants = findConstants(module);
    bool usesDefaults = llvm::is_contained(items, kSpecializeDefaults);
    for (StringRef item : items)
      if (item != kSpecializeDefaults &&
          failed(assign(item, constants, module)))
        return failure();
    for (Constant &constant : llvm::reverse(constants)) {
      if (constant.parameter)
        replaceParameter(constant, usesDefaults);
      else if (!constant.type.isIntOrFloat())
        freezeInPlace(constant, usesDefaults);
      else if (constant.value)
        values[constant.definition.getSymNameAttr()] = constant.value;
    }
    for (auto definition : module.getOps<DefineOp>())
      if (usesDefaults || !getDecoration(definition, "SpecId"))
        if (Attribute value = fold(definition))
          values.try_emplace(definition.getSymNameAttr(), value);
    if (!values.empty() && failed(replaceSymbols()))
      return failure();
    for (auto entry : module.getOps<EntryOp>())
      if (failed(settleWorkgroupSize(entry)))
        return failure();
    return success();
  }

private:
  static void replaceParameter(Constant &constant, bool usesDefaults) {
    auto entry = cast<EntryOp>(constant.parameter.getOwner()->getParentOp());
    unsigned index = constant.parameter.getArgNumber();
    Attribute value = constant.value;
    if (!value && !usesDefaults)
      return;
    if (!value)
      value = entry.getParam(index).getInitial();
    auto builder = OpBuilder::atBlockBegin(&entry.front());
    constant.parameter.replaceAllUsesWith(
        createConstant(builder, constant.getLoc(), constant.type,
                       value ? value : builder.getUnitAttr()));
    (void)entry.eraseArgument(index);
  }

  /// For a number of a type that MLIR lacks, whose definition holds its bits.
  static void freezeInPlace(Constant &constant, bool usesDefaults) {
    DefineOp definition = constant.definition;
    if (getOpcode(definition) != Opcode::SpecConstant ||
        (!constant.value && !usesDefaults))
      return;
    definition.setOpcode(grammar::getInstruction(Opcode::Constant).name);
    definition.removeDecorationsAttr();
    if (constant.value)
      definition.setLayoutAttr(
          ArrayAttr::get(definition.getContext(), constant.value));
  }

  Attribute fold(DefineOp definition) {
    Type type = definition.getType();
    Parts list;
    for (Attribute operand : definition.getLayout()) {
      auto symbol = dyn_cast<FlatSymbolRefAttr>(operand);
      list.push_back(symbol ? values.lookup(symbol.getAttr()) : operand);
    }
    if (llvm::is_contained(list, Attribute()))
      return {};
    switch (Opcode opcode = getOpcode(definition)) {
    case Opcode::SpecConstantTrue:
    case Opcode::SpecConstantFalse:
      return join(type, BoolAttr::get(module.getContext(),
                                      opcode == Opcode::SpecConstantTrue));
    case Opcode::SpecConstant:
      return join(type, list);
    case Opcode::SpecConstantOp:
      return foldOperation(grammar::findOpcode(cast<StringAttr>(list.front())),
                           ArrayRef(list).drop_front(), type);
    case Opcode::SpecConstantComposite:
    case Opcode::ConstantComposite:
      if (isa<VectorType>(type))
        return join(type, list);
      // Nested lists share their parts, and could be exponential as a tree.
      if (auto parts = ArrayAttr::get(module.getContext(), list);
          llvm::all_of(list, llvm::IsaPred<TypedAttr>) &&
          isConstantOf(parts, type))
        return parts;
      return {};
    default:
      return {};
    }
  }

  /// Notes a length that no array can have.
  Type withLength(ArrayType type) {
    auto symbol = dyn_cast_if_present<FlatSymbolRefAttr>(type.getLength());
    auto length = dyn_cast_if_present<IntegerAttr>(
        symbol ? values.lookup(symbol.getAttr()) : Attribute());
    if (!length)
      return type;
    uint64_t count = length.getValue().getLimitedValue();
    if (count == 0 || !llvm::isUInt<32>(count) || isNegative(length)) {
      badLength = length;
      count = 1;
    }
    return ArrayType::get(type.getElement(), count, type.getStride());
  }

  static bool isNegative(IntegerAttr number) {
    return number.getType().isSignedInteger() && number.getValue().isNegative();
  }

  LogicalResult replaceIn(Operation *op) {
    if (auto get = dyn_cast<GetOp>(op)) {
      if (Attribute value = values.lookup(get.getDefinitionAttr().getAttr())) {
        OpBuilder builder(op);
        get.replaceAllUsesWith(createConstant(
            builder, op->getLoc(), replacer.replace(get.getType()), value));
        get.erase();
        return success();
      }
    }
    replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
    if (badLength)
      return emitError(op->getLoc())
             << "with these specialization constants an array has the length "
             << toString(badLength.getValue(), 10, isNegative(badLength));
    // Two types that differed in their symbols alone are one now.
    if (getOpcode(op) == Opcode::CopyLogical &&
        op->getOperandTypes() == op->getResultTypes())
      cast<InstrOp>(op).setOpcode(
          grammar::getInstruction(Opcode::CopyObject).name);
    // A part that is taken by its number may now lie past the end.
    return isa<ExtractOp, InsertOp>(op) ? op->getName().verifyInvariants(op)
                                        : success();
  }

  LogicalResult replaceSymbols() {
    for (auto definition :
         llvm::make_early_inc_range(module.getOps<DefineOp>())) {
      Attribute value = values.lookup(definition.getSymNameAttr());
      if (isa_and_present<TypedAttr>(value) &&
          !getDecoration(definition, "BuiltIn"))
        definition.erase();
      else if (value && getOpcode(definition) == Opcode::SpecConstantComposite)
        definition.setOpcode(
            grammar::getInstruction(Opcode::ConstantComposite).name);
    }
    // An op comes after the definitions of its operands, which have their new
    // types by then.
    WalkResult result =
        module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
          bool hasRegions = op->getNumRegions() != 0;
          if (failed(replaceIn(op)))
            return WalkResult::interrupt();
          return hasRegions ? WalkResult::advance() : WalkResult::skip();
        });
    return failure(result.wasInterrupted());
  }

  /// Gives `entry` its `workgroup_size` if the size is now known, since that is
  /// what passes reason from.
  LogicalResult settleWorkgroupSize(EntryOp entry) {
    NamedAttrList modes(entry.getModesAttr());
    auto size = dyn_cast_if_present<ArrayAttr>(modes.get("LocalSizeId"));
    bool isOverridden = false;
    for (auto definition : module.getOps<DefineOp>()) {
      if (getDecoration(definition, "BuiltIn")) {
        size = definition.getLayout();
        isOverridden = true;
      }
    }
    if (!size || !entry.hasWorkgroups())
      return success();
    SmallVector<int32_t, 3> counts;
    for (Attribute part : size) {
      auto count = dyn_cast<IntegerAttr>(part);
      if (count && (count.getValue().isZero() || !count.getValue().isIntN(31)))
        return emitError(entry.getLoc())
               << "with these specialization constants a side of the workgroup "
                  "is "
               << toString(count.getValue(), 10, isNegative(count));
      if (count)
        counts.push_back(static_cast<int32_t>(count.getValue().getZExtValue()));
    }
    if (counts.size() != 3 || isOverridden)
      return success();
    entry.setWorkgroupSize(counts);
    modes.erase("LocalSizeId");
    entry.setModesAttr(modes.empty() ? DictionaryAttr()
                                     : modes.getDictionary(entry.getContext()));
    return success();
  }

  ModuleOp module;
  /// What each definition has become. An array or a struct is a list, for which
  /// only its symbol can stand in an operand list.
  DenseMap<StringAttr, Attribute> values;
  AttrTypeReplacer replacer;
  IntegerAttr badLength;
};

struct Specialize : shader::impl::SpecializeBase<Specialize> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Specializer(getOperation()).run(*values)))
      signalPassFailure();
  }
};
} // namespace
