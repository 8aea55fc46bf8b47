#include "Evaluator.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

/// The longest chain of specialization constants that are computed from each
/// other.
constexpr unsigned kLongestChain = 64;

Attribute mlir::shader::makeVector(Type type, ArrayRef<Attribute> parts) {
  auto vector = dyn_cast<VectorType>(type);
  bool fits =
      vector && static_cast<size_t>(vector.getNumElements()) == parts.size() &&
      llvm::all_of(parts, [&](Attribute part) {
        return isa_and_present<IntegerAttr, FloatAttr>(part) &&
               cast<TypedAttr>(part).getType() == vector.getElementType();
      });
  return fits ? DenseElementsAttr::get(vector, parts) : Attribute();
}

Attribute mlir::shader::getComponent(Attribute vector, int64_t index) {
  auto dense = dyn_cast_if_present<DenseElementsAttr>(vector);
  return dense && index >= 0 && index < dense.size()
             ? dense.getValues<Attribute>()[index]
             : Attribute();
}

static std::optional<APInt> compute(Opcode opcode, const APInt &a,
                                    const APInt &b) {
  if (a.getBitWidth() != b.getBitWidth())
    return std::nullopt;
  switch (opcode) {
  case Opcode::IAdd:
    return a + b;
  case Opcode::ISub:
    return a - b;
  case Opcode::IMul:
    return a * b;
  case Opcode::GlslUMin:
    return llvm::APIntOps::umin(a, b);
  case Opcode::GlslUMax:
    return llvm::APIntOps::umax(a, b);
  case Opcode::GlslSMin:
    return llvm::APIntOps::smin(a, b);
  case Opcode::GlslSMax:
    return llvm::APIntOps::smax(a, b);
  default:
    break;
  }
  if (a.isNegative() || !b.isStrictlyPositive())
    return std::nullopt;
  if (isOneOf(opcode, Opcode::UDiv, Opcode::SDiv))
    return a.udiv(b);
  if (isOneOf(opcode, Opcode::UMod, Opcode::SMod, Opcode::SRem))
    return a.urem(b);
  return std::nullopt;
}

static Attribute compute(Opcode opcode, const APFloat &a, const APFloat &b,
                         Type type) {
  auto truth = [&](bool value) {
    return BoolAttr::get(type.getContext(), value);
  };
  if (&a.getSemantics() != &b.getSemantics())
    return {};
  switch (opcode) {
  case Opcode::FAdd:
    return FloatAttr::get(type, a + b);
  case Opcode::FSub:
    return FloatAttr::get(type, a - b);
  case Opcode::FMul:
    return FloatAttr::get(type, a * b);
  case Opcode::FOrdLessThan:
    return truth(a < b);
  case Opcode::FOrdLessThanEqual:
    return truth(a <= b);
  case Opcode::FOrdGreaterThan:
    return truth(a > b);
  case Opcode::FOrdGreaterThanEqual:
    return truth(a >= b);
  case Opcode::FOrdEqual:
    return truth(a == b);
  case Opcode::FUnordNotEqual:
    return truth(a != b);
  default:
    return {};
  }
}

/// The instructions that often lie between an id and a branch, and have no op.
static Attribute compute(Opcode opcode, ArrayRef<Attribute> operands,
                         Type type) {
  if (operands.empty() || llvm::is_contained(operands, Attribute()))
    return {};
  if (opcode == Opcode::CopyObject)
    return operands[0];
  if (auto vector = dyn_cast<DenseElementsAttr>(operands[0])) {
    if (isOneOf(opcode, Opcode::Any, Opcode::All))
      return BoolAttr::get(
          type.getContext(),
          llvm::is_contained(vector.getValues<bool>(), opcode == Opcode::Any) ==
              (opcode == Opcode::Any));
    auto index = dyn_cast<IntegerAttr>(operands.back());
    return opcode == Opcode::CompositeExtract && index
               ? getComponent(vector, index.getValue().getSExtValue())
               : Attribute();
  }
  if (operands.size() != 2)
    return {};
  if (llvm::all_of(operands, llvm::IsaPred<FloatAttr>))
    return compute(opcode, cast<FloatAttr>(operands[0]).getValue(),
                   cast<FloatAttr>(operands[1]).getValue(), type);
  if (!llvm::all_of(operands, llvm::IsaPred<IntegerAttr>))
    return {};
  std::optional<APInt> result =
      compute(opcode, cast<IntegerAttr>(operands[0]).getValue(),
              cast<IntegerAttr>(operands[1]).getValue());
  return result && type.isInteger(result->getBitWidth())
             ? IntegerAttr::get(type, *result)
             : Attribute();
}

/// For OpVectorShuffle, whose literals follow its two vectors.
static Attribute shuffle(InstrOp op, ArrayRef<Attribute> vectors) {
  ArrayAttr list = op.getLayoutAttr();
  if (!list || list.size() < 2 || vectors.size() != 2)
    return {};
  int64_t first = getPartCount(op->getOperand(0).getType()).value_or(0);
  SmallVector<Attribute> parts;
  for (Attribute literal : list.getValue().drop_front(2)) {
    auto number = dyn_cast<IntegerAttr>(literal);
    int64_t index = number ? number.getValue().getSExtValue() : -1;
    parts.push_back(index < first ? getComponent(vectors[0], index)
                                  : getComponent(vectors[1], index - first));
  }
  return makeVector(op.getResult().getType(), parts);
}

Attribute Evaluator::getDefault(Attribute operand, unsigned depth) {
  auto name = dyn_cast<FlatSymbolRefAttr>(operand);
  if (!name)
    return isa<IntegerAttr, FloatAttr, DenseElementsAttr>(operand)
               ? operand
               : Attribute();
  auto definition = symbols.lookup<DefineOp>(name.getAttr());
  auto [known, isNew] = defaults.try_emplace(name);
  if (!isNew || !definition || depth == kLongestChain)
    return known->second;
  ArrayRef<Attribute> list = definition.getLayout().getValue();
  auto parts = llvm::map_to_vector(
      list, [&](Attribute part) { return getDefault(part, depth + 1); });
  Opcode opcode = grammar::findOpcode(definition.getOpcode());
  Attribute value;
  if (isOneOf(opcode, Opcode::SpecConstantTrue, Opcode::SpecConstantFalse))
    value =
        BoolAttr::get(name.getContext(), opcode == Opcode::SpecConstantTrue);
  else if (opcode == Opcode::SpecConstant && !parts.empty())
    value = parts.front();
  else if (opcode != Opcode::SpecConstantOp)
    value = makeVector(definition.getType(), parts);
  else if (!list.empty() && isa<StringAttr>(list[0]))
    value = compute(grammar::findOpcode(cast<StringAttr>(list[0])),
                    ArrayRef(parts).drop_front(), definition.getType());
  auto typed = dyn_cast_if_present<TypedAttr>(value);
  return defaults[name] =
             typed && typed.getType() == definition.getType() ? value : nullptr;
}

std::optional<std::array<uint32_t, 3>>
Evaluator::getDefaultSize(EntryOp entry) {
  ArrayAttr list;
  if (std::optional<ArrayRef<int32_t>> own = entry.getWorkgroupSize())
    list = Builder(entry).getI32ArrayAttr(*own);
  if (DictionaryAttr modes = entry.getModesAttr())
    for (StringRef name : {"LocalSize", "LocalSizeId"})
      if (auto given = modes.getAs<ArrayAttr>(name))
        list = given;
  // The invocations of a tessellation control shader are those of one patch.
  if (auto vertices = entry.getStage() == Stage::TessControl && entry.getModes()
                          ? entry.getModesAttr().get("OutputVertices")
                          : Attribute()) {
    Attribute one = Builder(entry).getI32IntegerAttr(1);
    list = ArrayAttr::get(entry.getContext(), {vertices, one, one});
  }
  for (auto definition : entry->getBlock()->getOps<DefineOp>())
    if (definition.getDecorations() &&
        definition.getDecorationsAttr().contains("BuiltIn"))
      list = definition.getLayout();
  std::array<uint32_t, 3> size{1, 1, 1};
  if (!list || list.size() != size.size())
    return std::nullopt;
  for (auto [extent, operand] : llvm::zip(size, list)) {
    auto number = dyn_cast_if_present<IntegerAttr>(getDefault(operand));
    if (!number || number.getValue().isZero())
      return std::nullopt;
    extent = number.getValue().getLimitedValue(1024);
  }
  return size;
}

Attribute Evaluator::evaluate(Operation *op,
                              function_ref<Attribute(Value)> valueOf) {
  Attribute constant;
  if (matchPattern(op, m_Constant(&constant)))
    return isa<ArrayAttr>(constant) ? constant : getDefault(constant);
  if (auto get = dyn_cast<GetOp>(op))
    return getDefault(get.getDefinitionAttr());
  auto operands = llvm::map_to_vector<4>(op->getOperands(), valueOf);
  // A pointer is no constant to a folder.
  if (llvm::any_of(operands, [](Attribute operand) {
        return !operand || isa<DenseI64ArrayAttr>(operand);
      }))
    return {};
  Type type = op->getResult(0).getType();
  if (isa<ConstructOp>(op) || getOpcode(op) == Opcode::CompositeConstruct)
    return makeVector(type, operands);
  if (auto instr = dyn_cast<InstrOp>(op))
    return getOpcode(op) == Opcode::VectorShuffle
               ? shuffle(instr, operands)
               : compute(getOpcode(op), operands, type);

  OwningOpRef<Operation *> &copy = copies[op];
  if (!copy)
    copy = op->clone();
  SmallVector<OpFoldResult, 1> results;
  if (failed(copy->fold(operands, results)))
    return {};
  if (results.empty()) {
    // It has changed in place, and no longer matches the operands.
    copy = nullptr;
    return {};
  }
  if (auto value = dyn_cast<Value>(results[0]))
    return valueOf(value);
  Attribute result = cast<Attribute>(results[0]);
  return isa<ArrayAttr>(result) ? result : getDefault(result);
}
