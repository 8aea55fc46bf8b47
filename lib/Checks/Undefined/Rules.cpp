#include "Rules.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

/// The sources of a vector shuffle's components; negative for an undefined one.
static SmallVector<int64_t> getShuffleMask(Operation *op) {
  if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
    return llvm::to_vector(shuffle.getMask());
  if (getOpcode(op) != Opcode::VectorShuffle || op->getNumOperands() != 2 ||
      !cast<InstrOp>(op).getLayout())
    return {};
  return llvm::map_to_vector(
      cast<InstrOp>(op).getLayoutAttr().getValue().drop_front(2),
      [](Attribute entry) -> int64_t {
        return static_cast<int32_t>(
            cast<IntegerAttr>(entry).getValue().getZExtValue());
      });
}

BitVector undefined::getUndefinedComponents(Operation *op) {
  BitVector components;
  for (int64_t source : getShuffleMask(op))
    components.push_back(source < 0);
  return components;
}

Insertion undefined::getInsertion(Operation *op) {
  return isa<InstrOp>(op) ? Insertion{0, 1} : Insertion{1, 0};
}

std::optional<Extreme> undefined::getExtreme(Operation *op) {
  Opcode code = getOpcode(op);
  auto atomic = dyn_cast<AtomicOp>(op);
  auto combines = [&](Combiner kind) {
    return atomic && atomic.getKind() == kind;
  };
  if (isa<arith::MinUIOp>(op) || combines(Combiner::MinUI) ||
      isOneOf(code, Opcode::GlslUMin, Opcode::GroupNonUniformUMin,
              Opcode::AtomicUMin))
    return Extreme{false, false};
  if (isa<arith::MinSIOp>(op) || combines(Combiner::MinSI) ||
      isOneOf(code, Opcode::GlslSMin, Opcode::GroupNonUniformSMin,
              Opcode::AtomicSMin))
    return Extreme{false, true};
  if (isa<arith::MaxUIOp>(op) || combines(Combiner::MaxUI) ||
      isOneOf(code, Opcode::GlslUMax, Opcode::GlslUClamp,
              Opcode::GroupNonUniformUMax, Opcode::AtomicUMax))
    return Extreme{true, false};
  if (isa<arith::MaxSIOp>(op) || combines(Combiner::MaxSI) ||
      isOneOf(code, Opcode::GlslSMax, Opcode::GlslSClamp,
              Opcode::GroupNonUniformSMax, Opcode::AtomicSMax))
    return Extreme{true, true};
  return std::nullopt;
}

bool undefined::choosesLane(Operation *op) {
  return op->getNumOperands() != 0 &&
         isOneOf(getOpcode(op), Opcode::GroupNonUniformBroadcast,
                 Opcode::GroupNonUniformShuffle,
                 Opcode::GroupNonUniformShuffleXor,
                 Opcode::GroupNonUniformShuffleUp,
                 Opcode::GroupNonUniformShuffleDown,
                 Opcode::GroupNonUniformRotateKHR,
                 Opcode::GroupNonUniformQuadBroadcast,
                 Opcode::GroupNonUniformQuadSwap,
                 Opcode::SubgroupReadInvocationKHR);
}

namespace {
/// Finds the rule of one op.
class Classifier {
public:
  Classifier(Operation *op, Leaves &leaves) : op(op), leaves(leaves) {}

  Rule classify();

private:
  using Inputs = SmallVector<Rule::Input, 1>;

  Type getResultType() const { return op->getResult(0).getType(); }
  unsigned count(unsigned operand) {
    return leaves.countFolded(op->getOperand(operand).getType());
  }
  /// `length` leaves of `operand`, from `first` on in steps of `step`.
  static void take(Inputs &inputs, unsigned operand, unsigned first,
                   unsigned length, unsigned step = 1) {
    for (unsigned index : llvm::seq(length))
      inputs.push_back({operand, first + index * step});
  }

  Rule tabulate(RuleKind kind, function_ref<void(unsigned, Inputs &)> fill);
  Rule mix();
  Rule lanewise();
  Rule concatenate();
  Rule shuffle();
  Rule select() const;
  Rule bitcast();
  Rule multiplyMatrices(unsigned rows, unsigned inner);
  Rule onBits(RuleKind kind, bool makesBits);
  Rule divide(RuleKind kind);
  Rule classifyVectorOp();
  Rule classifyArithmetic();
  Rule classifyInstruction(Opcode code);

  Operation *op;
  Leaves &leaves;
};
} // namespace

Rule Classifier::tabulate(RuleKind kind,
                          function_ref<void(unsigned, Inputs &)> fill) {
  Rule rule{kind};
  for (Type type : op->getResultTypes()) {
    if (!leaves.isFlat(type))
      return {};
    rule.inputs.resize(rule.inputs.size() + leaves.countFolded(type));
  }
  for (auto [leaf, inputs] : llvm::enumerate(rule.inputs)) {
    fill(leaf, inputs);
    for (Rule::Input input : inputs)
      if (input.operand >= op->getNumOperands() ||
          input.leaf >= count(input.operand) ||
          !leaves.isFlat(op->getOperand(input.operand).getType()))
        return {};
  }
  return rule;
}

/// Each leaf depends on all.
Rule Classifier::mix() {
  return tabulate(RuleKind::Gather, [&](unsigned, Inputs &inputs) {
    for (unsigned operand : llvm::seq(op->getNumOperands()))
      take(inputs, operand, 0, count(operand));
  });
}

/// A scalar operand reaches each component, and so does a vector reach each
/// member of a struct of results.
Rule Classifier::lanewise() {
  auto fits = [&](Type type) {
    return !isComposite(type) ||
           (isa<VectorType>(type) &&
            getPartCount(type) == getPartCount(getResultType()));
  };
  if (fits(getResultType()) && llvm::all_of(op->getOperandTypes(), fits))
    return {RuleKind::Lanewise};
  return tabulate(RuleKind::Gather, [&](unsigned leaf, Inputs &inputs) {
    for (unsigned operand : llvm::seq(op->getNumOperands()))
      inputs.push_back({operand, leaf % count(operand)});
  });
}

/// The results are the leaves of the operands, repeated if they are too few.
Rule Classifier::concatenate() {
  Inputs all;
  for (unsigned operand : llvm::seq(op->getNumOperands()))
    take(all, operand, 0, count(operand));
  return tabulate(RuleKind::Move, [&](unsigned leaf, Inputs &inputs) {
    inputs.push_back(all[leaf % all.size()]);
  });
}

Rule Classifier::shuffle() {
  SmallVector<int64_t> mask = getShuffleMask(op);
  if (mask.size() != leaves.countFolded(getResultType()))
    return {};
  return tabulate(RuleKind::Move, [&](unsigned leaf, Inputs &inputs) {
    if (mask[leaf] < 0)
      return;
    auto source = static_cast<unsigned>(mask[leaf]);
    inputs.push_back(source < count(0) ? Rule::Input{0, source}
                                       : Rule::Input{1, source - count(0)});
  });
}

Rule Classifier::select() const {
  Type element = getElementTypeOrSelf(getResultType());
  return {RuleKind::Select, element.isIntOrIndex() && !element.isInteger(1)};
}

Rule Classifier::bitcast() {
  Type from = op->getOperand(0).getType();
  Type to = getResultType();
  if (count(0) == leaves.countFolded(to))
    return leaves.getShadowType(from, Plane::Known) ==
                   leaves.getShadowType(to, Plane::Known)
               ? Rule{RuleKind::Copy}
               : lanewise();
  bool packs = count(0) > leaves.countFolded(to);
  Type wide = getElementTypeOrSelf(packs ? to : from);
  if (!wide.isIntOrFloat() || wide.isF64()) {
    unsigned ratio = std::max(count(0), leaves.countFolded(to)) /
                     std::min(count(0), leaves.countFolded(to));
    return tabulate(RuleKind::Gather, [&](unsigned leaf, Inputs &inputs) {
      take(inputs, 0, packs ? leaf * ratio : leaf / ratio, packs ? ratio : 1);
    });
  }
  return {RuleKind::Repack, /*makesBits=*/packs};
}

/// The first operand has `rows` and `inner` columns, in column order.
Rule Classifier::multiplyMatrices(unsigned rows, unsigned inner) {
  return tabulate(RuleKind::Gather, [&](unsigned leaf, Inputs &inputs) {
    take(inputs, 0, leaf % rows, inner, rows);
    take(inputs, 1, leaf / rows * inner, inner);
  });
}

/// A cooperative matrix of integers has no bits to follow.
Rule Classifier::onBits(RuleKind kind, bool makesBits) {
  auto isInteger = [](Type type) {
    return getElementTypeOrSelf(type).isIntOrIndex();
  };
  if (!isInteger(getResultType()) ||
      !llvm::all_of(op->getOperandTypes(), isInteger))
    return lanewise();
  return {kind,
          makesBits && !getElementTypeOrSelf(getResultType()).isInteger(1)};
}

Rule Classifier::divide(RuleKind kind) {
  APInt divisor;
  return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) &&
                 divisor.isPowerOf2()
             ? onBits(kind, true)
         : kind == RuleKind::Remainder ? onBits(RuleKind::Modulus, false)
                                       : lanewise();
}

Rule Classifier::classifyVectorOp() {
  auto at = [](RuleKind kind, RuleKind dynamic, ArrayRef<int64_t> position) {
    if (position.size() != 1)
      return Rule();
    if (ShapedType::isDynamic(position.front()))
      return Rule{dynamic};
    return position.front() < 0 ? Rule()
                                : Rule{kind, false, {}, Path(position)};
  };
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return at(RuleKind::Extract, RuleKind::ExtractDynamic,
              extract.getStaticPosition());
  if (auto insert = dyn_cast<vector::InsertOp>(op))
    return at(RuleKind::Insert, RuleKind::InsertDynamic,
              insert.getStaticPosition());
  if (isa<vector::FromElementsOp, vector::ToElementsOp, vector::BroadcastOp>(
          op))
    return concatenate();
  if (isa<vector::ShuffleOp>(op))
    return shuffle();
  if (isa<vector::BitCastOp>(op))
    return bitcast();
  return isa<vector::FMAOp>(op) ? lanewise() : Rule();
}

Rule Classifier::classifyArithmetic() {
  // Both `x - x` and `x ^ x` are ways to write zero, and `x == x` always holds.
  if (isa<arith::SubIOp, arith::XOrIOp, arith::CmpIOp>(op) &&
      op->getOperand(0) == op->getOperand(1))
    return {};
  return llvm::TypeSwitch<Operation *, Rule>(op)
      .Case([&](arith::SelectOp) { return select(); })
      .Case([&](arith::BitcastOp) { return bitcast(); })
      .Case([&](arith::AndIOp) { return onBits(RuleKind::And, true); })
      .Case([&](arith::OrIOp) { return onBits(RuleKind::Or, true); })
      .Case<arith::AddIOp, arith::SubIOp, arith::XOrIOp>(
          [&](Operation *) { return onBits(RuleKind::Sum, false); })
      .Case([&](arith::MulIOp) { return onBits(RuleKind::Product, true); })
      .Case([&](arith::ShLIOp) { return onBits(RuleKind::ShiftLeft, true); })
      .Case([&](arith::ShRUIOp) { return onBits(RuleKind::ShiftRight, true); })
      .Case([&](arith::ShRSIOp) {
        return onBits(RuleKind::ShiftRightSigned, false);
      })
      .Case([&](arith::DivUIOp) { return divide(RuleKind::Quotient); })
      .Case([&](arith::RemUIOp) { return divide(RuleKind::Remainder); })
      .Case([&](arith::RemSIOp) { return onBits(RuleKind::Modulus, false); })
      .Case<arith::MinUIOp, arith::MinSIOp, arith::MaxUIOp, arith::MaxSIOp>(
          [&](Operation *) { return onBits(RuleKind::Extreme, false); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](Operation *) { return onBits(RuleKind::Resize, true); })
      .Case<arith::ExtSIOp, arith::IndexCastOp, arith::TruncIOp>(
          [&](Operation *) { return onBits(RuleKind::ResizeSigned, false); })
      .Case([&](arith::CmpIOp) { return onBits(RuleKind::Compare, false); })
      .Default([&](Operation *) {
        return op->hasTrait<OpTrait::Elementwise>() ? lanewise() : Rule();
      });
}

Rule Classifier::classifyInstruction(Opcode code) {
  // The rules go by the positions of SSA operands.
  auto with = [&](unsigned operands, const Rule &rule) {
    return op->getNumOperands() == operands ? rule : Rule();
  };
  auto onVector = [&](unsigned operands, RuleKind kind) {
    return isa<VectorType>(op->getOperand(0).getType()) ? with(operands, {kind})
                                                        : Rule();
  };
  auto countColumns = [](Type type) { return getPartCount(type).value_or(1); };
  Type first = op->getOperand(0).getType();
  // Neither a scope that is an SSA value nor a value that is a literal fits.
  ArrayAttr list = cast<InstrOp>(op).getLayoutAttr();
  bool movesFirst = first == getResultType() && leaves.isFlat(first);
  bool isScoped = list && !isa<UnitAttr>(list[0]);
  if (choosesLane(op) || code == Opcode::GroupNonUniformBroadcastFirst ||
      code == Opcode::SubgroupFirstInvocationKHR)
    return movesFirst && (isScoped || !list) ? Rule{RuleKind::Exchange}
                                             : Rule();

  switch (code) {
  case Opcode::CopyObject:
  case Opcode::CopyLogical:
    return leaves.getShadowType(first, Plane::Known) ==
                   leaves.getShadowType(getResultType(), Plane::Known)
               ? Rule{RuleKind::Copy}
               : Rule();
  case Opcode::Select:
    return with(3, select());
  case Opcode::CompositeConstruct:
  case Opcode::CompositeConstructReplicateEXT:
    return isa<VectorType>(getResultType()) ? concatenate() : Rule();
  case Opcode::VectorShuffle:
    return shuffle();
  case Opcode::VectorExtractDynamic:
    return onVector(2, RuleKind::ExtractDynamic);
  case Opcode::VectorInsertDynamic:
    return onVector(3, RuleKind::InsertDynamic);
  case Opcode::Transpose:
    return tabulate(RuleKind::Move, [&](unsigned leaf, Inputs &inputs) {
      unsigned columns = countColumns(first);
      inputs.push_back(
          {0, leaf % columns * (count(0) / columns) + leaf / columns});
    });
  case Opcode::Bitcast:
    return bitcast();
  case Opcode::GlslPackSnorm4x8:
  case Opcode::GlslPackUnorm4x8:
  case Opcode::GlslPackSnorm2x16:
  case Opcode::GlslPackUnorm2x16:
  case Opcode::GlslPackHalf2x16:
  case Opcode::GlslPackDouble2x32:
  case Opcode::GlslUnpackSnorm4x8:
  case Opcode::GlslUnpackUnorm4x8:
  case Opcode::GlslUnpackSnorm2x16:
  case Opcode::GlslUnpackUnorm2x16:
  case Opcode::GlslUnpackHalf2x16:
  case Opcode::GlslUnpackDouble2x32:
    return bitcast();
  case Opcode::GlslUMin:
  case Opcode::GlslSMin:
  case Opcode::GlslUMax:
  case Opcode::GlslSMax:
    return with(2, onBits(RuleKind::Extreme, false));
  case Opcode::GlslUClamp:
  case Opcode::GlslSClamp:
    return with(3, onBits(RuleKind::Extreme, false));
  case Opcode::UMod:
  case Opcode::SMod:
  case Opcode::SRem:
    return with(2, onBits(RuleKind::Modulus, false));
  case Opcode::UConvert:
    return onBits(RuleKind::Resize, true);
  case Opcode::SConvert:
    return onBits(RuleKind::ResizeSigned, false);
  case Opcode::BitFieldInsert:
    return with(4, onBits(RuleKind::BitField, true));
  case Opcode::BitFieldSExtract:
  case Opcode::BitFieldUExtract:
    return with(3, onBits(RuleKind::BitField, true));
  case Opcode::BitReverse:
    return onBits(RuleKind::BitField, false);

  case Opcode::MatrixTimesVector:
  case Opcode::MatrixTimesMatrix:
    return multiplyMatrices(count(0) / countColumns(first),
                            countColumns(first));
  case Opcode::VectorTimesMatrix:
    return multiplyMatrices(1, count(0));
  case Opcode::OuterProduct:
    return multiplyMatrices(count(0), 1);
  case Opcode::GlslCross:
    return tabulate(RuleKind::Gather, [&](unsigned leaf, Inputs &inputs) {
      for (unsigned operand : {0, 1})
        inputs.append({{operand, (leaf + 1) % 3}, {operand, (leaf + 2) % 3}});
    });
  case Opcode::Dot:
  case Opcode::SDot:
  case Opcode::UDot:
  case Opcode::SUDot:
  case Opcode::SDotAccSat:
  case Opcode::UDotAccSat:
  case Opcode::SUDotAccSat:
  case Opcode::GlslLength:
  case Opcode::GlslDistance:
  case Opcode::GlslNormalize:
  case Opcode::GlslFaceForward:
  case Opcode::GlslReflect:
  case Opcode::GlslRefract:
  case Opcode::GlslDeterminant:
  case Opcode::GlslMatrixInverse:
  case Opcode::PtrAccessChain:
  case Opcode::InBoundsPtrAccessChain:
    return mix();

  case Opcode::Any:
    return onVector(1, RuleKind::Any);
  case Opcode::All:
    return onVector(1, RuleKind::All);
  case Opcode::GroupNonUniformAny:
    return with(1, {RuleKind::VoteAny});
  case Opcode::GroupNonUniformAll:
    return with(1, {RuleKind::VoteAll});
  case Opcode::GroupNonUniformIAdd:
  case Opcode::GroupNonUniformFAdd:
  case Opcode::GroupNonUniformIMul:
  case Opcode::GroupNonUniformFMul:
  case Opcode::GroupNonUniformSMin:
  case Opcode::GroupNonUniformUMin:
  case Opcode::GroupNonUniformFMin:
  case Opcode::GroupNonUniformSMax:
  case Opcode::GroupNonUniformUMax:
  case Opcode::GroupNonUniformFMax:
  case Opcode::GroupNonUniformBitwiseXor:
  case Opcode::GroupNonUniformLogicalXor:
    return movesFirst && isScoped ? Rule{RuleKind::Scan} : Rule();

  // A defined bit may settle these.
  case Opcode::GlslFindILsb:
  case Opcode::GlslFindSMsb:
  case Opcode::GlslFindUMsb:
    return {};
  default:
    break;
  }
  const grammar::Instruction &info = grammar::getInstruction(code);
  bool computes =
      info.set == "GLSL.std.450" ||
      llvm::is_contained<std::initializer_list<StringRef>>(
          {"Arithmetic", "Conversion", "Derivative", "Relational_and_Logical"},
          info.category);
  return (computes || code == Opcode::BitCount) &&
                 getSemantics(op).accesses.empty()
             ? lanewise()
             : Rule();
}

Rule Classifier::classify() {
  auto isFollowed = [&](Type type) { return leaves.countFolded(type) != 0; };
  if (op->getNumResults() == 0 || op->getNumOperands() == 0 ||
      !llvm::all_of(op->getResultTypes(), isFollowed) ||
      !llvm::all_of(op->getOperandTypes(), isFollowed))
    return {};
  if (isa<CastOp>(op))
    return {RuleKind::Copy};
  // A pointer is undefined if its base or an index is.
  if (isa<AccessOp>(op))
    return {RuleKind::Lanewise};
  if (isa<ConstructOp>(op))
    return {RuleKind::Construct};
  if (auto extract = dyn_cast<ExtractOp>(op))
    return {RuleKind::Extract, false, {}, Path(extract.getPosition())};
  if (auto insert = dyn_cast<InsertOp>(op))
    return {RuleKind::Insert, false, {}, Path(insert.getPosition())};
  if (isa<InstrOp>(op))
    return getOpcode(op) == Opcode::None ? Rule()
                                         : classifyInstruction(getOpcode(op));
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "vector")
    return classifyVectorOp();
  return dialect == "arith" || dialect == "math" ? classifyArithmetic()
                                                 : Rule();
}

Rule undefined::getRule(Operation *op, Leaves &leaves) {
  return Classifier(op, leaves).classify();
}
