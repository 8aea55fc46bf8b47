// Shaders keep coordinates in vectors, and glslang keeps those in variables.
// The proofs and spans know only scalars in SSA form.

#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Steps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

constexpr unsigned kDeepestSearch = 32;

/// Whether `variable` is a vector of integers, reached by constant indices
/// only.
static bool hasFixedLanes(VariableOp variable) {
  auto type = dyn_cast<VectorType>(variable.getType().getPointee());
  auto isPlain = [](Operation *user) { return isa<LoadOp, StoreOp>(user); };
  return type && type.getElementType().isInteger() &&
         llvm::all_of(variable->getUsers(), [&](Operation *user) {
           auto access = dyn_cast<AccessOp>(user);
           return access ? access.getStaticIndices().size() == 1 &&
                               isAlwaysInBounds(access) &&
                               llvm::all_of(access->getUsers(), isPlain)
                         : isPlain(user);
         });
}

static void accessWhole(VariableOp variable) {
  for (Operation *user : llvm::to_vector(variable->getUsers())) {
    auto access = dyn_cast<AccessOp>(user);
    if (!access)
      continue;
    for (Operation *op : llvm::to_vector(access->getUsers())) {
      Emitter emit(op);
      Value whole = emit.load(variable.getResult());
      if (auto store = dyn_cast<StoreOp>(op)) {
        emit.store(InsertOp::create(emit, whole.getType(), store.getValue(),
                                    whole, access.getStaticIndices()),
                   variable.getResult());
      } else {
        auto part = ExtractOp::create(emit, whole, access.getStaticIndices());
        part->setDiscardableAttrs(op->getDiscardableAttrDictionary());
        op->replaceAllUsesWith(part);
      }
      op->erase();
    }
    access.erase();
  }
}

namespace {
/// Computes one lane of a vector by itself, next to the vector's definition.
class Lanes {
public:
  Value get(Value vector, int64_t lane, unsigned depth = 0) {
    if (Value known = lanes.lookup({vector, lane}))
      return known;
    Emitter emit(vector.getLoc(), vector.getContext());
    emit.setInsertionPointAfterValue(vector);
    Operation *op = vector.getDefiningOp();
    Value found = op && depth < kDeepestSearch
                      ? derive(emit, op, lane, depth + 1)
                      : Value();
    return lanes[{vector, lane}] =
               found ? found : ExtractOp::create(emit, vector, lane);
  }

private:
  /// Lane `lane` of the scalars and vectors of `parts`, laid end to end.
  Value getAmong(ValueRange parts, uint64_t lane, unsigned depth) {
    for (Value part : parts) {
      uint64_t count = getPartCount(part.getType()).value_or(1);
      if (lane < count)
        return isa<VectorType>(part.getType())
                   ? get(part, static_cast<int64_t>(lane), depth)
                   : part;
      lane -= count;
    }
    return {};
  }

  Value derive(Emitter &emit, Operation *op, int64_t lane, unsigned depth) {
    Type element = getElementTypeOrSelf(op->getResult(0));
    auto instr = dyn_cast<InstrOp>(op);
    Opcode opcode = getOpcode(op);
    if (isa<ConstructOp, vector::FromElementsOp>(op) ||
        opcode == Opcode::CompositeConstruct)
      return getAmong(op->getOperands(), lane, depth);
    if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
      return broadcast.getSourceType() == element ? broadcast.getSource()
                                                  : Value();
    if (auto insert = dyn_cast<InsertOp>(op))
      return insert.getPosition().front() == lane
                 ? insert.getPart()
                 : get(insert.getComposite(), lane, depth);
    if (opcode == Opcode::VectorShuffle && op->getNumOperands() == 2 &&
        instr.getLayout() &&
        static_cast<int64_t>(instr.getLayoutAttr().size()) > 2 + lane) {
      auto source = cast<IntegerAttr>(instr.getLayoutAttr()[2 + lane]);
      return getAmong(op->getOperands(), source.getValue().getZExtValue(),
                      depth);
    }

    bool isLanewise =
        isa<CastOp>(op) || (isa<arith::ArithDialect>(op->getDialect()) &&
                            op->hasTrait<OpTrait::Elementwise>());
    if (!isLanewise || op->getNumResults() != 1 ||
        !llvm::all_of(op->getOperandTypes(), [](Type type) {
          return getElementTypeOrSelf(type).isInteger();
        }))
      return {};
    Operation *copy = op->clone();
    for (OpOperand &operand : copy->getOpOperands())
      if (isa<VectorType>(operand.get().getType()))
        operand.set(get(operand.get(), lane, depth));
    copy->getResult(0).setType(element);
    return emit.insert(copy)->getResult(0);
  }

  DenseMap<std::pair<Value, int64_t>, Value> lanes;
};
} // namespace

void mlir::shader::exposeScalars(FunctionOpInterface function,
                                 const SymbolTable &symbols) {
  if (!function
           .walk(
               [](Operation *op) { return WalkResult(success(!isCheck(op))); })
           .wasInterrupted())
    return;
  SmallVector<VariableOp> variables;
  function.walk([&](VariableOp variable) {
    if (hasFixedLanes(variable))
      variables.push_back(variable);
  });
  llvm::for_each(variables, accessWhole);
  promoteVariables(function);

  SmallVector<std::pair<Operation *, int64_t>> extracts;
  function.walk([&](Operation *op) {
    ArrayRef<int64_t> position;
    if (auto part = dyn_cast<ExtractOp>(op))
      position = part.getPosition();
    else if (auto lane = dyn_cast<vector::ExtractOp>(op))
      position = lane.getStaticPosition();
    if (position.size() == 1 && position.front() >= 0 &&
        op->getDiscardableAttrs().empty() &&
        isa<VectorType>(op->getOperand(0).getType()) &&
        op->getResult(0).getType().isInteger())
      extracts.emplace_back(op, position.front());
  });
  Lanes lanes;
  for (auto [op, lane] : extracts)
    op->getResult(0).replaceAllUsesWith(lanes.get(op->getOperand(0), lane));
  foldFunction(function, symbols);
}
