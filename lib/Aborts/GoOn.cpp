// In a shader with derivatives, the neighbours of a failed invocation still
// need its values. In a shader with an interlock, the failed invocation must
// still begin and end the interlock. So the invocation keeps running with
// clamped indices, and writes nothing that others can see; a fragment is
// discarded at the end. Demoting the invocation would do the same, but needs a
// device feature.
//
// A helper invocation runs the same code. Its report, like all its stores, has
// no effect.

#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "Subgroups.h"
#include "Unwinding.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

/// A loop may never end on values that failed a check. So a failed invocation
/// gets this many further iterations, for all its loops together, and after
/// that leaves each loop at once.
constexpr int64_t kSpareIterations = 16384;

static bool isVisible(Operation *op, Stage stage) {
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
           (type.getStorage() != spv::StorageClass::Output ||
            stage != Stage::Fragment) &&
           type.getStorage() != spv::StorageClass::Input;
  });
}

/// A value for a failed invocation to go on with.
static Value makeUp(Emitter &emit, Type type) {
  if (isStorable(type) && !isa<PointerType>(type))
    return emit.zero(type);
  return ub::PoisonOp::create(emit, type);
}

static void runOnlyIfAlive(Operation *op, FailureState &state) {
  Emitter emit(op);
  // An insertion point before `op` would move into the branch with `op`.
  emit.setInsertionPointAfter(op);
  // `op` is moved and not cloned, since Sites looks ops up by address.
  emit.runOnlyIf(op, state.isAlive(emit), [&] {
    return llvm::map_to_vector(op->getResultTypes(),
                               [&](Type type) { return makeUp(emit, type); });
  });
}

/// The divisor of `op`, if it is an integer division that some value of that
/// operand would make undefined.
static OpOperand *findDivisor(Operation *op) {
  if (getSemantics(op).delicateOperand != 1U || op->getNumOperands() != 2)
    return nullptr;
  Type type = getSignless(op->getOperand(1).getType());
  APInt known;
  if (type != getSignless(op->getOperand(0).getType()) ||
      !getElementTypeOrSelf(type).isInteger() ||
      (matchPattern(op->getOperand(1), m_ConstantInt(&known)) &&
       known.isStrictlyPositive()))
    return nullptr;
  return &op->getOpOperand(1);
}

/// Replaces a divisor that would make the division undefined, if the invocation
/// has failed: the failed check may have guarded this division. A valid divisor
/// stays, since neighbours may use the quotient.
static void makeDivisionSafe(OpOperand &operand, FailureState &state) {
  Emitter emit(operand.getOwner());
  Value dividend = emit.signless(operand.getOwner()->getOperand(0));
  Value divisor = emit.signless(operand.get());
  int64_t least =
      llvm::minIntN(getElementTypeOrSelf(divisor).getIntOrFloatBitWidth());
  Value isLeast = emit.equal(dividend, emit.like(dividend, least));
  Value overflows =
      emit.bitAnd(isLeast, emit.equal(divisor, emit.like(divisor, -1)));
  Value isBad =
      emit.bitOr(overflows, emit.equal(divisor, emit.like(divisor, 0)));
  Value safe = emit.select(isBad, emit.like(divisor, 1), divisor);
  operand.set(
      emit.reinterpret(emit.select(state.hasFailed(emit), safe, divisor),
                       operand.get().getType()));
}

/// A shader.block that ends just where `loop` ends, so that a break can leave
/// the loop.
static BlockOp getExit(scf::WhileOp loop) {
  auto wrapper = dyn_cast<BlockOp>(loop->getParentOp());
  if (wrapper && getWrappedConstruct(wrapper))
    return wrapper;
  Emitter emit(loop);
  wrapper = BlockOp::create(emit, loop.getResultTypes());
  loop->replaceAllUsesWith(wrapper);
  Block *body = wrapper.getBody();
  body->clear();
  loop->moveBefore(body, body->end());
  emit.setInsertionPointToEnd(body);
  YieldOp::create(emit, loop.getResults());
  return wrapper;
}

static void limitSpareIterations(scf::WhileOp loop, FailureState &state) {
  BlockOp exit = getExit(loop);
  Emitter emit(&loop.getBeforeBody()->front());
  emit.ifThen(state.hasFailed(emit), [&] {
    GlobalOp used = state.get("spare", emit.getI32Type());
    Value count = emit.load(used);
    emit.ifThen(emit.equal(count, emit.i32(kSpareIterations)), [&] {
      Emitter::Values results;
      for (Type type : exit.getResultTypes())
        results.push_back(makeUp(emit, type));
      BreakOp::create(emit, exit.getLabel(), results);
    });
    emit.store(emit.add(count, emit.i32(1)), used);
  });
}

void mlir::shader::goOnWithoutEffects(ArrayRef<Operation *> ops, Stage stage,
                                      const Skeleton *skeleton,
                                      FailureState &state) {
  for (Operation *op : ops) {
    Emitter emit(op);
    if (isa<AbortOp>(op)) {
      op->erase();
    } else if (auto poison = dyn_cast<ub::PoisonOp>(op)) {
      // Poison stood for values that an abort made unreachable. They are now
      // read.
      poison.replaceAllUsesWith(makeUp(emit, poison.getType()));
    } else if (isa<TerminateOp>(op) && getOpcode(op) != Opcode::Unreachable) {
      emit.ifThen(state.hasFailed(emit), [&] { state.stop(emit); });
    } else if (OpOperand *divisor = findDivisor(op)) {
      makeDivisionSafe(*divisor, state);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      // A loop with barriers needs no limit: the workgroup leaves it together.
      if (!skeleton || !skeleton->holdsCollective(op))
        limitSpareIterations(loop, state);
    } else if (isa<TerminateOp>(op) || needsWholeSubgroup(op) ||
               (isVisible(op, stage) && !isCollective(op))) {
      // The branch cannot split a subgroup at an op that needs all of it: by
      // then either the whole subgroup has failed, or no invocation of it has.
      runOnlyIfAlive(op, state);
    }
  }
}
