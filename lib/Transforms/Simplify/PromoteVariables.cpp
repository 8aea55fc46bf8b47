// SSA construction for structured control flow. One walk keeps the current
// value of each variable; a region op gains a result for each variable that it
// stores and that is loaded later.
//
// Each such result takes an operand on every edge that leaves the op, so many
// variables across many breaks are quadratic in SSA form, and linear in memory.
// Those stay in memory.

#include "LocalizeGlobals.h"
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

/// The operands that a function's merges may have in all, apart from those that
/// are paid for by a load or a store that goes.
constexpr size_t kFreeOperands = 4096;
constexpr size_t kOperandsPerAccess = 4;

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

/// Whether `variable` means in memory what it would as SSA values. If so, it
/// gets the zero that a variable which was never written reads as.
static bool keepInMemory(VariableOp variable) {
  Type type = getHeldType(variable);
  if (!isStorable(type) || isa<PointerType, IndexType>(type))
    return false;
  auto next = dyn_cast<StoreOp>(variable->getNextNode());
  if (!next || next.getPointer() != variable) {
    OpBuilder builder(variable);
    Value zero = createZero(builder, variable.getLoc(), type);
    builder.setInsertionPointAfter(variable);
    StoreOp::create(builder, variable.getLoc(), zero, variable);
  }
  return true;
}

/// The break or return that follows `op`, if nothing between them can branch.
static Operation *findJumpAfter(Operation *op) {
  Operation *last = op->getBlock()->back().getPrevNode();
  // The bound keeps a long block of stores linear.
  for (unsigned left = 64;
       isa<BreakOp, LeaveOp>(last) && left != 0 && op->getNumRegions() == 0;
       --left, op = op->getNextNode())
    if (op == last)
      return last;
  return nullptr;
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
    chooseVariables(variables, numbering);
    visit(function.front());
    for (VariableOp variable : variables)
      variable.erase();
  }

private:
  using Variables = SmallVector<Value>;

  /// Keeps those of `variables` that are to be promoted, and notes their
  /// merges.
  void chooseVariables(SmallVectorImpl<VariableOp> &variables,
                       const Numbering &numbering) {
    size_t spare = kFreeOperands;
    function.walk([&](Operation *op) {
      if (op->getNumRegions() != 0)
        spare -= std::min(spare, op->getNumResults() * countEdges(op));
    });
    llvm::erase_if(variables, [&](VariableOp variable) {
      SmallVector<Operation *> merges = findMerges(variable, numbering);
      size_t cost = 0;
      for (Operation *op : merges)
        cost += countEdges(op);
      cost -= std::min<size_t>(cost, kOperandsPerAccess *
                                         llvm::range_size(variable->getUses()));
      if (cost > spare && keepInMemory(variable))
        return true;
      spare -= std::min(spare, cost);
      current[variable] = nullptr;
      for (Operation *op : merges)
        merged[op].push_back(variable);
      return false;
    });
  }

  size_t countEdges(Operation *op) {
    auto block = dyn_cast<BlockOp>(op);
    if (!block)
      return op->getNumRegions();
    size_t &count = edges[op];
    if (count == 0)
      count = 1 + llvm::range_size(block.getLabel().getUses());
    return count;
  }

  /// The region ops at which the values of `variable` must merge.
  static SmallVector<Operation *> findMerges(VariableOp variable,
                                             const Numbering &numbering) {
    if (variable->use_empty())
      return {};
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

    SmallVector<Operation *> merges;
    DenseSet<Operation *> seen;
    for (Operation *user : variable->getUsers()) {
      if (!isa<StoreOp>(user) || user->getBlock() == scope)
        continue;
      // What is stored just before a jump arrives nowhere but at its target.
      Operation *op = user->getParentOp();
      if (Operation *jump = findJumpAfter(user)) {
        auto exit = dyn_cast<BreakOp>(jump);
        if (!exit ||
            !numbering.contains(scope, numbering.begin(exit.getTarget())))
          continue;
        op = exit.getTarget();
      }
      for (; seen.insert(op).second; op = op->getParentOp()) {
        if (numbering.end(op) <= lastRead)
          merges.push_back(op);
        if (op->getBlock() == scope)
          break;
      }
    }
    return merges;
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
  DenseMap<Operation *, size_t> edges;
  DenseMap<Value, Value> current;
  DenseMap<Type, Value> zeros;
  SmallVector<std::pair<Value, Value>> undoLog;
};

struct PromoteVariables : shader::impl::PromoteVariablesBase<PromoteVariables> {
  void runOnOperation() override {
    if (failed(requireStructured(getOperation())))
      return signalPassFailure();
    localizeGlobals(getOperation());
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      promoteVariables(function);
  }
};
} // namespace

void mlir::shader::promoteVariables(FunctionOpInterface function) {
  Promoter(function).run();
}
