// SSA construction for structured control flow. One walk keeps the current
// value of each variable; a region op gains a result for each variable that it
// stores and that is loaded later.

#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::shader {
#define GEN_PASS_DEF_PROMOTEVARIABLES
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

static Type getHeldType(Value variable) {
  return cast<PointerType>(variable.getType()).getPointee();
}

static bool isPromotable(VariableOp variable) {
  return llvm::all_of(variable->getUses(), [](OpOperand &use) {
    if (auto store = dyn_cast<StoreOp>(use.getOwner()))
      return &use == &store.getPointerMutable();
    return isa<LoadOp>(use.getOwner());
  });
}

namespace {
class Promoter {
public:
  explicit Promoter(FunctionOpInterface function) : function(function) {}

  void run() {
    SmallVector<VariableOp> variables;
    function.walk([&](VariableOp variable) {
      if (isPromotable(variable))
        variables.push_back(variable);
    });
    if (variables.empty())
      return;
    Numbering numbering(function);
    for (VariableOp variable : variables) {
      current[variable] = nullptr;
      if (!variable->use_empty())
        findMerges(variable, numbering);
    }
    visit(function.front());
    for (VariableOp variable : variables)
      variable.erase();
  }

private:
  using Variables = SmallVector<Value>;

  /// Notes the region ops at which the values of `variable` must merge.
  void findMerges(VariableOp variable, const Numbering &numbering) {
    // No value outlives a block that starts by overwriting it.
    Operation *first = numbering.findFirstUserInScope(variable);
    Block *scope =
        isa<StoreOp>(first) ? first->getBlock() : variable->getBlock();

    unsigned lastRead = 0;
    for (Operation *user : variable->getUsers()) {
      if (!isa<LoadOp>(user))
        continue;
      lastRead = std::max(lastRead, numbering.begin(user));
      while (user->getBlock() != scope) {
        user = user->getParentOp();
        if (isa<scf::WhileOp>(user))
          lastRead = std::max(lastRead, numbering.end(user));
      }
    }

    DenseSet<Operation *> seen;
    for (Operation *user : variable->getUsers()) {
      if (!isa<StoreOp>(user))
        continue;
      while (user->getBlock() != scope &&
             seen.insert(user->getParentOp()).second) {
        user = user->getParentOp();
        if (numbering.end(user) <= lastRead)
          merged[user].push_back(variable);
      }
    }
  }

  /// A variable that was never written reads as zero.
  Value read(Value variable) {
    if (Value value = current.lookup(variable))
      return value;
    Type type = getHeldType(variable);
    Value &zero = zeros[type];
    if (!zero) {
      auto builder = OpBuilder::atBlockBegin(&function.front());
      bool hasZero = isStorable(type) && !isa<PointerType>(type);
      zero = hasZero ? createZero(builder, function.getLoc(), type)
                     : ub::PoisonOp::create(builder, function.getLoc(), type);
    }
    return zero;
  }

  Variables readAll(ArrayRef<Value> variables) {
    return llvm::map_to_vector(variables, [&](Value v) { return read(v); });
  }

  void write(Value variable, Value value) {
    undoLog.emplace_back(variable, current.lookup(variable));
    current[variable] = value;
  }

  void rollBack(size_t mark) {
    for (; undoLog.size() > mark; undoLog.pop_back())
      current[undoLog.back().first] = undoLog.back().second;
  }

  /// Visits `block` and returns the values of `variables` at its end. Its
  /// stores are then forgotten. With `asArguments`, it receives them too.
  Variables visitRegion(Block &block, ArrayRef<Value> variables,
                        bool asArguments = false) {
    size_t mark = undoLog.size();
    if (asArguments)
      for (Value variable : variables)
        write(variable,
              block.addArgument(getHeldType(variable), variable.getLoc()));
    visit(block);
    Variables values = readAll(variables);
    rollBack(mark);
    return values;
  }

  void visit(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto load = dyn_cast<LoadOp>(op)) {
        if (current.contains(load.getPointer()))
          replaceLoad(load);
      } else if (auto store = dyn_cast<StoreOp>(op)) {
        if (current.contains(store.getPointer())) {
          write(store.getPointer(), store.getValue());
          store.erase();
        }
      } else if (auto jump = dyn_cast<BreakOp>(op)) {
        jump.getValuesMutable().append(
            readAll(merged.lookup(jump.getTarget())));
      } else if (op.getNumRegions() != 0) {
        visitRegionOp(&op);
      }
    }
  }

  void replaceLoad(LoadOp load) {
    Value value = read(load.getPointer());
    // NonUniform belongs to the loaded value, so it needs a value of its own.
    DictionaryAttr decorations =
        getDialect(load).getDecorationsAttrHelper().getAttr(load);
    if (decorations && decorations.contains("NonUniform")) {
      OpBuilder builder(load);
      auto copy = InstrOp::create(builder, load.getLoc(), value.getType(),
                                  Opcode::CopyObject, value);
      getDialect(load).getDecorationsAttrHelper().setAttr(copy, decorations);
      value = copy.getResult();
    }
    load.replaceAllUsesWith(value);
    load.erase();
  }

  void visitRegionOp(Operation *op) {
    Variables variables = merged.lookup(op);
    auto append = [](Operation *user, ValueRange values) {
      user->insertOperands(user->getNumOperands(), values);
    };
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && !variables.empty())
      ensureElse(branch);
    bool isLoop = isa<scf::WhileOp>(op);
    if (isLoop)
      append(op, readAll(variables));
    for (Region &region : op->getRegions())
      if (!region.empty())
        append(&region.front().back(),
               visitRegion(region.front(), variables, isLoop));
    merged.erase(op);
    op = appendResults(op, llvm::map_to_vector(variables, getHeldType));
    for (auto [variable, result] :
         llvm::zip(variables, op->getResults().take_back(variables.size())))
      write(variable, result);
  }

  FunctionOpInterface function;
  DenseMap<Operation *, Variables> merged;
  DenseMap<Value, Value> current;
  DenseMap<Type, Value> zeros;
  SmallVector<std::pair<Value, Value>> undoLog;
};

struct PromoteVariables : shader::impl::PromoteVariablesBase<PromoteVariables> {
  void runOnOperation() override {
    if (failed(requireStructured(getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      promoteVariables(function);
  }
};
} // namespace

void mlir::shader::promoteVariables(FunctionOpInterface function) {
  Promoter(function).run();
}
