#include "ShaderDialect/Transforms/Variables.h"
#include "ShaderDialect/Transforms/Regions.h"

using namespace mlir;
using namespace mlir::shader;

Value mlir::shader::createVariable(Block &block, Location loc, Type type) {
  auto builder = OpBuilder::atBlockBegin(&block);
  return VariableOp::create(
      builder, loc, PointerType::get(type, spv::StorageClass::Function));
}

void mlir::shader::sinkVariables(FunctionOpInterface function,
                                 ArrayRef<Value> variables) {
  if (variables.empty())
    return;
  Numbering numbering(function);
  for (Value variable : variables)
    if (!variable.use_empty())
      variable.getDefiningOp()->moveBefore(
          numbering.findFirstUserInScope(variable));
}

/// Whether to compute the result of `op` again instead of storing it.
static bool shouldRepeat(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<AddressOfOp, GetOp>(op))
    return true;
  if (op->getNumRegions() != 0 || op->getNumResults() != 1 ||
      isStorable(op->getResult(0).getType()))
    return false;
  Semantics semantics = getSemantics(op);
  return semantics.mobility != Mobility::Fixed &&
         llvm::all_of(semantics.accesses, [&](MemoryAccess access) {
           auto pointer =
               dyn_cast<PointerType>(op->getOperand(access.operand).getType());
           return !pointer ||
                  pointer.getStorage() == spv::StorageClass::UniformConstant;
         });
}

namespace {
class DominanceRepair {
public:
  explicit DominanceRepair(FunctionOpInterface function)
      : function(function), numbering(function) {}

  void run() {
    SmallVector<OpOperand *> broken;
    function.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        if (!isVisible(operand.get(), numbering.begin(op)))
          broken.push_back(&operand);
    });
    for (OpOperand *operand : broken)
      repair(*operand, numbering.begin(operand->getOwner()));
    sinkVariables(function, created);
  }

private:
  bool isVisible(Value value, unsigned position) const {
    Operation *definition = value.getDefiningOp();
    return numbering.contains(value.getParentBlock(), position) &&
           (!definition || numbering.end(definition) < position);
  }

  void repair(OpOperand &operand, unsigned position) {
    Value value = operand.get();
    if (isVisible(value, position))
      return;
    OpBuilder builder(operand.getOwner());
    Operation *definition = value.getDefiningOp();
    if (isa_and_present<VariableOp>(definition)) {
      definition->moveBefore(&function.front().front());
      numbering.adopt(definition, 0);
    } else if (definition && shouldRepeat(definition)) {
      Operation *copy = builder.clone(*definition);
      operand.set(copy->getResult(0));
      for (OpOperand &inner : copy->getOpOperands())
        repair(inner, position);
    } else {
      operand.set(LoadOp::create(builder, value.getLoc(), getVariable(value)));
    }
  }

  Value getVariable(Value value) {
    Value &variable = variables[value];
    if (!variable) {
      variable =
          createVariable(function.front(), value.getLoc(), value.getType());
      created.push_back(variable);
      OpBuilder builder(function.getContext());
      builder.setInsertionPointAfterValue(value);
      StoreOp::create(builder, value.getLoc(), value, variable);
    }
    return variable;
  }

  FunctionOpInterface function;
  Numbering numbering;
  DenseMap<Value, Value> variables;
  SmallVector<Value> created;
};
} // namespace

void mlir::shader::repairDominance(FunctionOpInterface function) {
  DominanceRepair(function).run();
}

static void demoteFlow(Operation *op, const Flow &flow) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Value variable =
      VariableOp::create(builder, loc,
                         PointerType::get(flow.targets.front().getType(),
                                          spv::StorageClass::Function));
  for (OpOperand *source : flow.sources) {
    builder.setInsertionPoint(source->getOwner());
    StoreOp::create(builder, loc, source->get(), variable);
  }
  for (Value target : flow.targets) {
    builder.setInsertionPointAfterValue(target);
    target.replaceAllUsesWith(LoadOp::create(builder, loc, variable));
  }
}

Operation *mlir::shader::demoteValues(Operation *op,
                                      function_ref<bool(Type)> matches) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  BitVector results(op->getNumResults());
  BitVector carried(loop ? op->getNumOperands() : 0);
  for (unsigned index : llvm::seq<unsigned>(results.size())) {
    results[index] = matches(op->getResult(index).getType());
    if (results[index])
      demoteFlow(op, getResultFlow(op, index));
  }
  for (unsigned index : llvm::seq<unsigned>(carried.size())) {
    carried[index] = matches(op->getOperand(index).getType());
    if (carried[index])
      demoteFlow(op, getCarriedFlow(loop, index));
  }
  return eraseFlows(op, results, carried);
}
