#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "mlir/IR/Matchers.h"

namespace mlir::shader {
#define GEN_PASS_DEF_ABORTENDLESSLOOPS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

static bool isBarrier(Operation *op) { return getSemantics(op).fences; }

static bool stopsInvocation(Operation *op) {
  return isa<AbortOp, AssertOp, CheckIndexOp, TerminateOp>(op);
}

/// Whether the host or another invocation could see that `op` ran.
static bool hasVisibleEffect(Operation *op) {
  if (isJump(op) || stopsInvocation(op) ||
      isa<ExpectOp, PrintOp, func::CallOp>(op))
    return false;
  Semantics semantics = getSemantics(op);
  return semantics.hasOtherEffects ||
         llvm::any_of(semantics.accesses, [&](MemoryAccess access) {
           auto pointer =
               dyn_cast<PointerType>(op->getOperand(access.operand).getType());
           return access.coherence == Coherence::Atomic ||
                  (access.writes && (!pointer || isShared(pointer)));
         });
}

static bool jumpsOutOf(Operation *op, scf::WhileOp loop) {
  auto jump = dyn_cast<BreakOp>(op);
  return isa<LeaveOp>(op) || (jump && !loop->isAncestor(jump.getTarget()));
}

/// Only invocations that are about to fail come past the last way out of an
/// endless loop, so no barrier may wait there. The others need those before it.
static void eraseBarriersPastExits(scf::WhileOp loop, bool hasExit) {
  SmallVector<Operation *> barriers;
  for (Region &region : loop->getRegions().drop_front(hasExit)) {
    for (Operation &outer : region.getOps()) {
      bool leaves = false;
      outer.walk([&](Operation *op) {
        leaves |= jumpsOutOf(op, loop);
        if (isBarrier(op))
          barriers.push_back(op);
      });
      if (leaves)
        barriers.clear();
    }
  }
  for (Operation *barrier : barriers)
    barrier->erase();
}

namespace {
struct ModuleFacts {
  explicit ModuleFacts(ModuleOp module)
      : symbols(module), graph(module),
        visible(graph.findUsers(hasVisibleEffect)),
        stopping(graph.findUsers(stopsInvocation)) {}

  SymbolTable symbols;
  shader::CallGraph graph;
  DenseSet<Operation *> visible, stopping;
};

/// Decides whether a loop that starts a second iteration never ends.
class LoopProof {
public:
  LoopProof(scf::WhileOp loop, const ModuleFacts &facts)
      : loop(loop), facts(facts) {}

  bool isEndless() {
    Value goesOn = loop.getConditionOp().getCondition();
    if (matchPattern(goesOn, m_Zero()) ||
        neverFallsThrough(*loop.getBeforeBody()) ||
        neverFallsThrough(*loop.getAfterBody()))
      return false;
    hasExit = !matchPattern(goesOn, m_One());
    for (Value carried : loop.getBeforeArguments())
      varying.insert(carried);
    if (loop->walk([&](Operation *op) { return findEffects(op); })
            .wasInterrupted())
      return false;
    if (!hasExit)
      return true;
    return !loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
                  return op == loop ? WalkResult::advance() : propagate(op);
                })
                .wasInterrupted();
  }

  /// Whether the first iteration may leave the loop.
  bool hasExit = false;

private:
  WalkResult findEffects(Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    Operation *callee = call ? facts.graph.getCallee(call) : nullptr;
    if (hasVisibleEffect(op) || facts.visible.contains(callee))
      return WalkResult::interrupt();
    writesLocals |= call || getSemantics(op).writes();
    hasExit |= stopsInvocation(op) || facts.stopping.contains(callee) ||
               jumpsOutOf(op, loop);
    if (isJump(op) || stopsInvocation(op) || facts.stopping.contains(callee))
      for (Operation *decider = op;
           decider != loop && deciders.insert(decider).second;)
        decider = decider->getParentOp();
    return WalkResult::advance();
  }

  bool varies(Operation *op) const {
    if (auto load = dyn_cast<LoadOp>(op)) {
      bool isStill = isShared(load.getPointer().getType())
                         ? readsImmutableMemory(load, facts.symbols)
                         : !writesLocals;
      if (!isStill)
        return true;
    } else if (op->getNumResults() != 0 &&
               (op->getNumRegions() != 0 || !isMemoryEffectFree(op))) {
      return true;
    }
    return isa<func::CallOp, scf::WhileOp>(op) ||
           llvm::any_of(op->getOperands(),
                        [&](Value value) { return varying.contains(value); });
  }

  /// Stops at the first decision that may differ between iterations.
  WalkResult propagate(Operation *op) {
    if (op == loop.getConditionOp()) {
      for (auto [value, argument] :
           llvm::zip(op->getOperands().drop_front(), loop.getAfterArguments()))
        if (varying.contains(value))
          varying.insert(argument);
      return failure(varying.contains(op->getOperand(0)));
    }
    if (!varies(op))
      return WalkResult::advance();
    varying.insert_range(op->getResults());
    if (auto check = dyn_cast<AssertOp>(op))
      return failure(varying.contains(check.getCondition()));
    if (deciders.contains(op) && !isJump(op))
      return WalkResult::interrupt();
    return WalkResult::skip();
  }

  scf::WhileOp loop;
  const ModuleFacts &facts;
  bool writesLocals = false;
  DenseSet<Value> varying;
  /// The ops that jump or stop the invocation, and those around them.
  DenseSet<Operation *> deciders;
};

struct AbortEndlessLoops
    : shader::impl::AbortEndlessLoopsBase<AbortEndlessLoops> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    if (!module.walk([](scf::WhileOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      return;
    {
      SymbolTable symbols(module);
      for (auto function : module.getOps<FunctionOpInterface>())
        foldFunction(function, symbols);
    }
    ModuleFacts facts(module);
    // A function that is specialized twice has each of its loops twice.
    DenseSet<Location> warned;
    module.walk([&](scf::WhileOp loop) {
      LoopProof proof(loop, facts);
      if (!proof.isEndless())
        return;
      if (warned.insert(loop.getLoc()).second)
        emitWarning(loop.getLoc()) << "this loop never ends"
                                   << (proof.hasExit ? " once it repeats" : "")
                                   << "; it aborts the invocation instead";
      eraseBarriersPastExits(loop, proof.hasExit);
      OpBuilder builder(loop.getYieldOp());
      AbortOp::create(builder, loop.getLoc(), "entered an endless loop",
                      ValueRange());
    });
  }
};
} // namespace
