// Makes a failed invocation follow the skeleton of a function (see Skeleton.h).
// docs/barrier-lowering.md shows each step.
//
// Live invocations, which have not failed, run up to the program's next
// barrier, or to the end if there is no such barrier. Where a failed invocation
// cannot compute which way a branch goes, the live invocations tell it in a
// vote. The workgroup leaves at a vote only if every invocation has failed.

#include "Unwinding.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;

void mlir::shader::unwindByReturning(FunctionOpInterface function) {
  function.walk([](AbortOp abort) {
    Emitter emit(abort);
    leaveFunction(emit);
    abort.erase();
  });
}

namespace {
class SkeletonWalker {
public:
  SkeletonWalker(const Skeleton &skeleton, FailureState &state,
                 Workgroup *workgroup, bool goesOn)
      : skeleton(skeleton), state(state), workgroup(workgroup), goesOn(goesOn) {
  }

  LogicalResult rewrite(Block &block) {
    for (const Segment &segment : skeleton.getSegments(&block))
      if (failed(guard(segment)) || failed(rewrite(segment.next)))
        return failure();
    return success();
  }

private:
  FailureOr<Value> vote(Emitter &emit, Value value) {
    if (!workgroup)
      return emitError(emit.getLoc(),
                       "an abort cannot be made safe ahead of a barrier "
                       "under this branch, since the stage has no workgroup "
                       "memory; use --bounds=clamp");
    Value agreed = workgroup->vote(emit, emit.resize(value, emit.getI32Type()));
    return value.getType().isInteger(1) ? emit.unequal(agreed, emit.i32(0))
                                        : emit.resize(agreed, value.getType());
  }

  LogicalResult rewrite(Operation *op) {
    Emitter emit(op);
    if (isCollective(op) && skeleton.mayHaveFailed(op) &&
        !skeleton.isPassed(op)) {
      workgroup->pass(emit, dyn_cast<BarrierOp>(op));
      if (!skeleton.isQuiet(op->getParentOp()))
        workgroup->stopIfFailed(emit);
    } else if (skeleton.isQuiet(op) && !skeleton.passesBarriers(op) &&
               skeleton.mayHaveFailed(
                   cast<scf::WhileOp>(op).getConditionOp())) {
      emit.setInsertionPointAfter(op);
      workgroup->stopIfFailed(emit);
    }

    if (skeleton.needsVote(op)) {
      Value choice = op->getOperand(0);
      // An index cannot pass through a variable, but what it is cast from can.
      if (auto cast = choice.getDefiningOp<arith::IndexCastUIOp>())
        choice = cast.getIn();
      FailureOr<Value> agreed = vote(emit, choice);
      if (failed(agreed))
        return failure();
      op->setOperand(0, emit.resize(*agreed, op->getOperand(0).getType()));
    }
    for (Region &region : op->getRegions())
      if (!region.empty() && failed(rewrite(region.front())))
        return failure();
    return success();
  }

  /// Moves `ops` into `block`, and turns each abort among them into a break out
  /// of `block`.
  void enclose(BlockOp block, ArrayRef<Operation *> ops) {
    for (Operation *op : ops)
      if (!skeleton.isHoisted(op))
        op->moveBefore(&block.getBody()->back());
    if (goesOn)
      return;
    block.walk([&](AbortOp abort) {
      Emitter inner(abort);
      BreakOp::create(inner, block.getLabel(), ValueRange());
      abort.erase();
    });
  }

  /// The only op of a segment that needs a guard, if that op is an `if` without
  /// an `else`. Adding "is alive" to its condition saves a branch around the
  /// segment.
  scf::IfOp findSoleBranch(ArrayRef<Operation *> ops) const {
    auto guarded = llvm::filter_to_vector(ops, [&](Operation *op) {
      return !skeleton.isHoisted(op) &&
             getSemantics(op).mobility != Mobility::Speculatable;
    });
    auto branch =
        guarded.size() == 1 ? dyn_cast<scf::IfOp>(guarded.front()) : nullptr;
    return branch && !branch.elseBlock() ? branch : nullptr;
  }

  LogicalResult guard(const Segment &segment) {
    bool mayHaveFailed = skeleton.mayHaveFailed(segment);
    ArrayRef<Operation *> ops = skeleton.getGuardedOps(segment);
    if (ops.empty() || (goesOn && !segment.decides))
      return success();
    Emitter emit(ops.front());

    // No barrier lies ahead, so a failed invocation can simply return. Drivers
    // compile that best.
    if (isa<func::ReturnOp, shader::ReturnOp>(segment.next)) {
      if (mayHaveFailed)
        emit.ifThen(state.hasFailed(emit), [&] { leaveFunction(emit); });
      return success();
    }

    if (scf::IfOp branch =
            mayHaveFailed && !segment.decides ? findSoleBranch(ops) : nullptr) {
      emit.setInsertionPoint(branch);
      branch.getConditionMutable().set(
          emit.bitAnd(state.isAlive(emit), branch.getCondition()));
      auto inner = llvm::to_vector(
          llvm::make_pointer_range(branch.thenBlock()->without_terminator()));
      emit.setInsertionPoint(branch.thenYield());
      enclose(BlockOp::create(emit), inner);
      return success();
    }

    emit.setInsertionPoint(segment.next);
    // A jump that may skip a barrier must take failed invocations along. So the
    // segment only stores which jump it chose, and the jump follows a vote.
    Value choice;
    if (segment.decides) {
      choice = emit.variable(emit.getI32Type());
      emit.store(emit.i32(0), choice);
    }
    BlockOp block;
    if (mayHaveFailed && !goesOn)
      emit.ifThen(state.isAlive(emit), [&] { block = BlockOp::create(emit); });
    else
      block = BlockOp::create(emit);
    enclose(block, ops);
    return segment.decides ? relayJumps(emit, segment, block, choice)
                           : success();
  }

  LogicalResult relayJumps(Emitter &emit, const Segment &segment, BlockOp block,
                           Value choice) {
    // A jump ahead of the first abort needs no vote: no invocation has failed
    // yet.
    auto jumps = llvm::filter_to_vector(segment.jumps, [&](Operation *jump) {
      return block->isAncestor(jump);
    });
    if (jumps.empty())
      return success();
    emit.setLoc(jumps.front()->getLoc());
    FailureOr<Value> agreed = vote(emit, emit.load(choice));
    if (failed(agreed))
      return failure();
    for (auto [index, jump] : llvm::enumerate(jumps)) {
      auto number = static_cast<int64_t>(index) + 1;
      Emitter inner(jump);
      inner.store(inner.i32(number), choice);
      BreakOp::create(inner, block.getLabel(), ValueRange());
      Operation *moved = jump;
      emit.ifThen(emit.equal(*agreed, emit.i32(number)),
                  [&] { moved->moveBefore(&emit.getBlock()->back()); });
    }
    return success();
  }

  const Skeleton &skeleton;
  FailureState &state;
  Workgroup *workgroup;
  bool goesOn;
};
} // namespace

LogicalResult mlir::shader::unwindToBarrier(FunctionOpInterface function,
                                            const Skeleton &skeleton,
                                            FailureState &state,
                                            Workgroup *workgroup, bool goesOn) {
  if (failed(SkeletonWalker(skeleton, state, workgroup, goesOn)
                 .rewrite(function.front())))
    return failure();
  if (!goesOn)
    unwindByReturning(function);
  return success();
}
