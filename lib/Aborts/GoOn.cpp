// In a fragment shader with derivatives, the neighbours of a failed invocation
// still need its values. It goes on with clamped indices, touches nothing that
// others can see, and is discarded at the end. That needs no device feature, as
// demoting it would. A helper invocation does the same, and its report, like
// all its stores, has no effect.

#include "ShaderDialect/Analysis/Pointers.h"
#include "Unwinding.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::shader;

/// A loop may never end on values that failed a check, so a failed invocation
/// stops after this many further iterations of all its loops together.
constexpr int64_t kSpareIterations = 16384;

static bool isVisible(Operation *op) {
  if (isa<PrintOp>(op) || getOpcode(op) == Opcode::DemoteToHelperInvocation)
    return true;
  if (llvm::any_of(op->getResultTypes(),
                   [](Type type) { return !isStorable(type); }))
    return false;
  return llvm::any_of(getSemantics(op).accesses, [&](MemoryAccess access) {
    auto type = dyn_cast<PointerType>(op->getOperand(access.operand).getType());
    if (access.coherence == Coherence::Atomic || !type)
      return access.writes || access.coherence == Coherence::Atomic;
    return access.writes && isShared(type) &&
           type.getStorage() != spv::StorageClass::Output &&
           type.getStorage() != spv::StorageClass::Input;
  });
}

static void runOnlyIfAlive(Operation *op, FailureState &state) {
  Emitter emit(op);
  // An insertion point before the op would move with it.
  emit.setInsertionPointAfter(op);
  Emitter::Values results = emit.ifElse(
      state.isAlive(emit),
      [&] {
        // The op itself moves, since the sites know it by its address.
        op->moveBefore(&emit.getBlock()->back());
        return Emitter::Values(op->getResults());
      },
      [&] {
        return llvm::map_to_vector(op->getResultTypes(),
                                   [&](Type type) { return emit.zero(type); });
      });
  for (auto [from, to] : llvm::zip(op->getResults(), results))
    from.replaceUsesWithIf(to, [&](OpOperand &use) {
      return use.getOwner()->getBlock() != op->getBlock();
    });
}

static void limitSpareIterations(scf::WhileOp loop, FailureState &state) {
  Emitter emit(&loop.getBeforeBody()->front());
  emit.ifThen(state.hasFailed(emit), [&] {
    GlobalOp used = state.get("spare", emit.getI32Type());
    Value count = emit.add(emit.load(used), emit.i32(1));
    emit.store(count, used);
    emit.ifThen(emit.equal(count, emit.i32(kSpareIterations)),
                [&] { state.stop(emit); });
  });
}

void mlir::shader::goOnWithoutEffects(FunctionOpInterface function,
                                      FailureState &state) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    Emitter emit(op);
    if (isa<AbortOp>(op)) {
      op->erase();
    } else if (auto poison = dyn_cast<ub::PoisonOp>(op)) {
      // What stood for values behind an abort is now read.
      if (isStorable(poison.getType()) && !isa<PointerType>(poison.getType()))
        poison.replaceAllUsesWith(emit.zero(poison.getType()));
    } else if (isa<TerminateOp>(op)) {
      emit.ifThen(state.hasFailed(emit), [&] { state.stop(emit); });
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      limitSpareIterations(loop, state);
    } else if (isVisible(op)) {
      runOnlyIfAlive(op, state);
    }
  }
}
