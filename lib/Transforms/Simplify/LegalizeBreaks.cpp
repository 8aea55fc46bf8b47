#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LEGALIZEBREAKS
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// For the breaks that one construct relays, all together.
constexpr size_t kMostIdleOperands = 1024;

namespace {
class BreakLegalizer {
public:
  /// Returns whether anything changed.
  bool run(FunctionOpInterface function) {
    function.walk([&](BlockOp block) {
      if (!getWrappedConstruct(block) && !getContinuedLoop(block))
        loopsOfOneTrip.insert(block);
    });
    function.walk([&](BreakOp jump) { pending.push_back(jump); });
    demoteCrowdedExits();
    while (!pending.empty()) {
      BreakOp jump = pending.pop_back_val();
      if (Operation *obstacle = findObstacle(jump))
        relay(jump, getExit(obstacle));
    }
    return !relays.empty();
  }

private:
  /// Whether a switch stays one in SPIR-V, and is not made a plain branch.
  static bool isBreakable(Operation *op) {
    auto wrapper = dyn_cast<BlockOp>(op->getParentOp());
    return cast<scf::IndexSwitchOp>(op).getNumCases() > 1 ||
           (wrapper && getWrappedConstruct(wrapper));
  }

  /// The innermost construct that SPIR-V does not let `jump` branch out of.
  Operation *findObstacle(BreakOp jump) const {
    BlockOp target = jump.getTarget();
    Operation *goal = getWrappedConstruct(target);
    bool endsSwitch = isa_and_present<scf::IndexSwitchOp>(goal);
    // SPIR-V can leave a loop from inside a switch, but naga then leaves only
    // the switch, in silence.
    bool endsLoop =
        isa_and_present<scf::WhileOp>(goal) || loopsOfOneTrip.contains(target);
    for (Operation *op = jump->getParentOp(); op != target && op != goal;
         op = op->getParentOp())
      if (isa<scf::WhileOp>(op) || loopsOfOneTrip.contains(op) ||
          (isa<scf::IndexSwitchOp>(op) &&
           (endsSwitch || (endsLoop && isBreakable(op)))))
        return op;
    return nullptr;
  }

  /// The block whose end is the merge block of `construct`.
  static BlockOp getExit(Operation *construct) {
    if (auto block = dyn_cast<BlockOp>(construct))
      return block;
    auto wrapper = dyn_cast<BlockOp>(construct->getParentOp());
    if (wrapper && getWrappedConstruct(wrapper))
      return wrapper;
    OpBuilder builder(construct);
    wrapper = BlockOp::create(builder, construct->getLoc(),
                              construct->getResultTypes());
    construct->replaceAllUsesWith(wrapper);
    Block *body = wrapper.getBody();
    body->clear();
    construct->moveBefore(body, body->end());
    builder.setInsertionPointToEnd(body);
    YieldOp::create(builder, construct->getLoc(), construct->getResults());
    return wrapper;
  }

  /// A relayed break passes an idle value for each result of the construct that
  /// it leaves. Where that is quadratic, the results go through variables.
  void demoteCrowdedExits() {
    llvm::MapVector<Operation *, size_t> counts;
    for (BreakOp jump : pending)
      if (Operation *obstacle = findObstacle(jump))
        ++counts[obstacle];
    for (auto [obstacle, count] : counts) {
      BlockOp exit = getExit(obstacle);
      if (count * exit.getNumResults() <= kMostIdleOperands)
        continue;
      bool isLoop = loopsOfOneTrip.erase(exit);
      Operation *fresh = demoteValues(exit, [](Type) { return true; });
      if (isLoop)
        loopsOfOneTrip.insert(fresh);
    }
  }

  /// The variables for a flag and for the values that a break to `target`
  /// carries past `exit`, after which a new break goes on.
  ArrayRef<Value> getRelay(BlockOp exit, BlockOp target) {
    SmallVector<Value> &variables = relays[{exit, target}];
    if (!variables.empty())
      return variables;
    ImplicitLocOpBuilder builder(exit.getLoc(), exit);
    auto declare = [&](Type type) {
      variables.push_back(VariableOp::create(
          builder, PointerType::get(type, spv::StorageClass::Function)));
    };
    declare(builder.getI1Type());
    llvm::for_each(target.getResultTypes(), declare);
    StoreOp::create(builder, arith::ConstantIntOp::create(builder, 0, 1),
                    variables.front());

    builder.setInsertionPointAfter(exit);
    auto test =
        scf::IfOp::create(builder, LoadOp::create(builder, variables.front()),
                          /*withElseRegion=*/false);
    builder.setInsertionPointToStart(test.thenBlock());
    SmallVector<Value> values;
    for (Value variable : llvm::drop_begin(variables))
      values.push_back(LoadOp::create(builder, variable));
    pending.push_back(BreakOp::create(builder, target.getLabel(), values));
    return variables;
  }

  /// What `jump` passes for the results of `exit`, which nobody will read. A
  /// value that the loop's own exit passes too needs no phi.
  static SmallVector<Value> getIdleValues(ImplicitLocOpBuilder &builder,
                                          BlockOp exit, BreakOp jump) {
    auto loop = dyn_cast_if_present<scf::WhileOp>(getWrappedConstruct(exit));
    bool isPastTest =
        loop && loop.getAfter().isAncestor(jump->getParentRegion());
    SmallVector<Value> values;
    for (Value usual : exit.getBody()->back().getOperands()) {
      if (isPastTest && usual.getDefiningOp() == loop)
        values.push_back(
            loop.getAfterArguments()[cast<OpResult>(usual).getResultNumber()]);
      else
        values.push_back(ub::PoisonOp::create(builder, usual.getType()));
    }
    return values;
  }

  void relay(BreakOp jump, BlockOp exit) {
    ArrayRef<Value> variables = getRelay(exit, jump.getTarget());
    ImplicitLocOpBuilder builder(jump.getLoc(), jump);
    StoreOp::create(builder, arith::ConstantIntOp::create(builder, 1, 1),
                    variables.front());
    for (auto [value, variable] :
         llvm::zip(jump.getValues(), variables.drop_front()))
      StoreOp::create(builder, value, variable);
    BreakOp::create(builder, exit.getLabel(),
                    getIdleValues(builder, exit, jump));
    jump.erase();
  }

  DenseSet<Operation *> loopsOfOneTrip;
  DenseMap<std::pair<Operation *, Operation *>, SmallVector<Value>> relays;
  SmallVector<BreakOp> pending;
};

struct LegalizeBreaks : shader::impl::LegalizeBreaksBase<LegalizeBreaks> {
  void runOnOperation() override {
    if (failed(requireStructured(getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      simplifyStructure(function);
      // Removing an op can change what a block stands for, so the last round
      // is one that finds nothing to do.
      do {
        promoteVariables(function);
        eraseDeadValues(function);
      } while (BreakLegalizer().run(function));
    }
  }
};
} // namespace
