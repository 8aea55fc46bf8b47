// Lowers our subgroup ops, and those of the `gpu` dialect, to SPIR-V's
// non-uniform group instructions.

#include "Expansions.h"
#include "SupportedTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <limits>

using namespace mlir;
using namespace mlir::shader;

namespace {
/// Which invocations' values are combined.
struct Group {
  /// An enumerant of GroupOperation.
  StringRef operation;
  uint32_t clusterSize = 0;
};

class Expander : ElementBuilder {
public:
  explicit Expander(Operation *op) : ElementBuilder(op, Form::Vector) {}

  SmallVector<Value, 2> expand(Operation *op);

private:
  Value getWord(int64_t number) { return getNumber(getI32Type(), number); }
  Value isBelow(Value a, Value b) {
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, a, b);
  }

  Value emit(StringRef name, Type type, ValueRange values,
             ArrayRef<Attribute> operands);
  Value emit(StringRef name, Type type, ValueRange values);
  Value emit(StringRef name, Value value, Group group);
  Value countLanes(StringRef operation);
  Value getLane() { return countLanes("ExclusiveScan"); }

  Value forEach(Value value, function_ref<Value(Value)> compute);
  Value move(StringRef name, Value value, ValueRange lane = {});
  Value broadcast(Value value, Value lane);
  Value combineExtrema(Combiner kind, Value value, Group group);
  Value combineLanes(Combiner kind, Value value, Group group);

  Value reduce(gpu::SubgroupReduceOp op);
  SmallVector<Value, 2> shuffle(gpu::ShuffleOp op);
  SmallVector<Value, 2> rotate(gpu::RotateOp op);
};
} // namespace

Value Expander::emit(StringRef name, Type type, ValueRange values,
                     ArrayRef<Attribute> operands) {
  SmallVector<Attribute> layout{
      getI32IntegerAttr(static_cast<int32_t>(spv::Scope::Subgroup))};
  llvm::append_range(layout, operands);
  return InstrOp::create(*this, type, ("OpGroupNonUniform" + name).str(),
                         values, getArrayAttr(layout))
      .getResult();
}

Value Expander::emit(StringRef name, Type type, ValueRange values) {
  return emit(name, type, values,
              SmallVector<Attribute>(values.size(), getUnitAttr()));
}

Value Expander::emit(StringRef name, Value value, Group group) {
  SmallVector<Attribute> operands{getStringAttr(group.operation),
                                  getUnitAttr()};
  if (group.clusterSize)
    operands.push_back(
        getI32IntegerAttr(static_cast<int32_t>(group.clusterSize)));
  return emit(name, value.getType(), value, operands);
}

/// Counts the bits of a full ballot. A builtin would have to be shared with an
/// entry point's parameter.
Value Expander::countLanes(StringRef operation) {
  Value full =
      arith::ConstantOp::create(*this, getI32VectorAttr({-1, -1, -1, -1}));
  return emit("BallotBitCount", getI32Type(), full,
              {getStringAttr(operation), getUnitAttr()});
}

Value Expander::forEach(Value value, function_ref<Value(Value)> compute) {
  return pack(value.getType(), llvm::map_to_vector(unpack(value), compute));
}

Value Expander::move(StringRef name, Value value, ValueRange lane) {
  if (isWideVector(value.getType()))
    return forEach(value, [&](Value part) { return move(name, part, lane); });
  SmallVector<Value> values{value};
  llvm::append_range(values, lane);
  return emit(name, value.getType(), values);
}

Value Expander::broadcast(Value value, Value lane) {
  if (!lane)
    return move("BroadcastFirst", value);
  // Before SPIR-V 1.5 the lane of a broadcast must be a constant.
  bool isAllowed =
      matchPattern(lane, m_Constant()) ||
      TargetAttr::lookup(getInsertionBlock()->getParentOp()).getSpirv() >= 5;
  return move(isAllowed ? "Broadcast" : "Shuffle", value, lane);
}

/// SPIR-V's FMin and FMax skip NaNs, are undefined if they meet nothing else,
/// and do not order the zeros.
Value Expander::combineExtrema(Combiner kind, Value value, Group group) {
  Type type = value.getType();
  bool isMaximum = kind == Combiner::MaxNumF || kind == Combiner::MaximumF;
  auto getFloat = [&](double number) -> Value {
    return arith::ConstantOp::create(*this, getFloatAttr(type, number));
  };
  using Limits = std::numeric_limits<double>;
  Value isNan = math::IsNaNOp::create(*this, value);
  Value identity =
      getFloat(isMaximum ? -Limits::infinity() : Limits::infinity());
  Value result =
      emit(isMaximum ? "FMax" : "FMin",
           arith::SelectOp::create(*this, isNan, identity, value), group);
  Value givesNan;
  if (kind == Combiner::MinimumF || kind == Combiner::MaximumF) {
    Value sign = math::CopySignOp::create(*this, getFloat(1), value);
    Value isNegative = arith::CmpFOp::create(*this, arith::CmpFPredicate::OLT,
                                             sign, getFloat(0));
    isNegative =
        emit(isMaximum ? "LogicalAnd" : "LogicalOr", isNegative, group);
    Value magnitude = math::AbsFOp::create(*this, result);
    result = arith::SelectOp::create(
        *this, isNegative, arith::NegFOp::create(*this, magnitude), magnitude);
    givesNan = emit("LogicalOr", isNan, group);
  } else {
    givesNan = emit("LogicalAnd", isNan, group);
    if (group.operation == "ExclusiveScan")
      givesNan = arith::AndIOp::create(*this, givesNan,
                                       emit("LogicalOr", isNan, group));
  }
  return arith::SelectOp::create(*this, givesNan, getFloat(Limits::quiet_NaN()),
                                 result);
}

/// The instruction for `kind`, if one alone does the job. As a signed i1, true
/// is -1.
static StringRef getInstruction(Combiner kind, Type element) {
  bool isBool = element.isInteger(1);
  switch (kind) {
  case Combiner::Add:
    if (element.isFloat())
      return "FAdd";
    return isBool ? "LogicalXor" : "IAdd";
  case Combiner::Mul:
    if (element.isFloat())
      return "FMul";
    return isBool ? "LogicalAnd" : "IMul";
  case Combiner::MinSI:
    return isBool ? "LogicalOr" : "SMin";
  case Combiner::MinUI:
    return isBool ? "LogicalAnd" : "UMin";
  case Combiner::MaxSI:
    return isBool ? "LogicalAnd" : "SMax";
  case Combiner::MaxUI:
    return isBool ? "LogicalOr" : "UMax";
  case Combiner::And:
    return isBool ? "LogicalAnd" : "BitwiseAnd";
  case Combiner::Or:
    return isBool ? "LogicalOr" : "BitwiseOr";
  case Combiner::Xor:
    return isBool ? "LogicalXor" : "BitwiseXor";
  default:
    return {};
  }
}

Value Expander::combineLanes(Combiner kind, Value value, Group group) {
  Type type = value.getType();
  StringRef name = getInstruction(kind, getElementTypeOrSelf(type));
  if (isWideVector(type) || (name.empty() && isa<VectorType>(type)))
    return forEach(value,
                   [&](Value part) { return combineLanes(kind, part, group); });
  return name.empty() ? combineExtrema(kind, value, group)
                      : emit(name, value, group);
}

Value Expander::reduce(gpu::SubgroupReduceOp op) {
  Combiner kind = *symbolizeCombiner(stringifyAllReduceOperation(op.getOp()));
  std::optional<uint32_t> size = op.getClusterSize();
  if (!size)
    return combineLanes(kind, op.getValue(), {"Reduce"});
  if (op.getClusterStride() == 1)
    return combineLanes(kind, op.getValue(), {"ClusteredReduce", *size});
  // SPIR-V's clusters are contiguous, so these exchange values in a butterfly.
  return forEach(op.getValue(), [&](Value sum) {
    for (uint64_t distance = 1; distance < *size; distance *= 2) {
      auto mask = static_cast<int32_t>(distance * op.getClusterStride());
      sum = combine(*this, kind, sum, move("ShuffleXor", sum, getWord(mask)));
    }
    return sum;
  });
}

SmallVector<Value, 2> Expander::shuffle(gpu::ShuffleOp op) {
  Value lane = op.getOffset();
  if (op.getMode() == gpu::ShuffleMode::XOR)
    lane = arith::XOrIOp::create(*this, getLane(), lane);
  else if (op.getMode() == gpu::ShuffleMode::UP)
    lane = arith::SubIOp::create(*this, getLane(), lane);
  else if (op.getMode() == gpu::ShuffleMode::DOWN)
    lane = arith::AddIOp::create(*this, getLane(), lane);
  return {move("Shuffle", op.getValue(), lane), isBelow(lane, op.getWidth())};
}

/// OpGroupNonUniformRotateKHR would need an extension.
SmallVector<Value, 2> Expander::rotate(gpu::RotateOp op) {
  Value lane = getLane();
  Value moved = arith::AddIOp::create(*this, lane, getWord(op.getOffset()));
  // Only the low bits change.
  Value change = arith::XOrIOp::create(*this, moved, lane);
  change = arith::AndIOp::create(*this, change, getWord(op.getWidth() - 1));
  Value source = arith::XOrIOp::create(*this, lane, change);
  return {move("Shuffle", op.getValue(), source),
          isBelow(lane, getWord(op.getWidth()))};
}

SmallVector<Value, 2> Expander::expand(Operation *op) {
  if (auto shuffleOp = dyn_cast<gpu::ShuffleOp>(op))
    return shuffle(shuffleOp);
  if (auto rotateOp = dyn_cast<gpu::RotateOp>(op))
    return rotate(rotateOp);
  Type type = op->getResult(0).getType();
  ValueRange in = op->getOperands();
  return {llvm::TypeSwitch<Operation *, Value>(op)
              .Case([&](SubgroupElectOp) { return emit("Elect", type, in); })
              .Case([&](SubgroupAllOp) { return emit("All", type, in); })
              .Case([&](SubgroupAnyOp) { return emit("Any", type, in); })
              .Case([&](SubgroupBallotOp) { return emit("Ballot", type, in); })
              .Case([&](SubgroupReduceOp typed) {
                return combineLanes(typed.getKind(), in[0], {"Reduce"});
              })
              .Case([&](SubgroupInclusiveScanOp typed) {
                return combineLanes(typed.getKind(), in[0], {"InclusiveScan"});
              })
              .Case([&](SubgroupExclusiveScanOp typed) {
                return combineLanes(typed.getKind(), in[0], {"ExclusiveScan"});
              })
              .Case([&](SubgroupShuffleOp) {
                return move("Shuffle", in[0], in[1]);
              })
              .Case<SubgroupBroadcastOp, SubgroupBroadcastFirstOp,
                    gpu::SubgroupBroadcastOp>([&](Operation *) {
                return broadcast(in[0], in.size() > 1 ? in[1] : Value());
              })
              .Case([&](gpu::SubgroupReduceOp typed) { return reduce(typed); })
              .Case<gpu::LaneIdOp, gpu::SubgroupSizeOp>([&](Operation *) {
                return arith::IndexCastUIOp::create(
                    *this, type,
                    isa<gpu::LaneIdOp>(op) ? getLane() : countLanes("Reduce"));
              })
              .DefaultUnreachable("not a subgroup op")};
}

bool shader::isSubgroupOp(Operation *op) {
  // It takes any type, but only numbers travel between lanes.
  if (auto broadcast = dyn_cast<gpu::SubgroupBroadcastOp>(op))
    return isa<IntegerType, IndexType, FloatType, VectorType>(
        broadcast.getType());
  return isa<SubgroupElectOp, SubgroupAllOp, SubgroupAnyOp, SubgroupBallotOp,
             SubgroupReduceOp, SubgroupInclusiveScanOp, SubgroupExclusiveScanOp,
             SubgroupBroadcastOp, SubgroupBroadcastFirstOp, SubgroupShuffleOp,
             gpu::SubgroupReduceOp, gpu::ShuffleOp, gpu::RotateOp,
             gpu::LaneIdOp, gpu::SubgroupSizeOp>(op);
}

void shader::expandSubgroupOp(Operation *op) {
  replaceOp(op, Expander(op).expand(op));
}
