// Where a failed invocation may be, in the functions that hold barriers.
//
// Such an invocation must reach the barrier that the others reach, without
// computing anything on the way. So it follows the *skeleton*: the barriers,
// the constructs and calls that hold one, and the jumps between them. It skips
// the *segments*, the runs of other ops in between.

#ifndef SHADERDIALECT_LIB_ABORTS_SKELETON_H
#define SHADERDIALECT_LIB_ABORTS_SKELETON_H

#include "Room.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

struct Segment {
  SmallVector<Operation *> ops;
  /// The skeleton op or terminator that follows.
  Operation *next = nullptr;
  /// The jumps out of the segment. `decides` is set if a jump can skip a part
  /// of the skeleton, so that a failed invocation must learn whether the jump
  /// was taken.
  SmallVector<Operation *> jumps;
  bool decides = false;
  /// The index of the first op that may abort, or the number of ops.
  size_t firstAbort = 0;
};

/// The functions whose entry point has no room for the status words (see
/// Room.h).
struct Shortages {
  Shortages(const CallGraph &graph, const DenseMap<Operation *, Room> &rooms);

  /// In these, a failed invocation passes each barrier, and the others do not
  /// stop.
  DenseSet<Operation *> passing;
  /// These borrow a scalar of the program's workgroup memory for each poll or
  /// vote.
  DenseSet<Operation *> borrowing;
};

class Skeleton {
public:
  /// Expects a shader.abort after each call that may fail and holds no barrier.
  Skeleton(const CallGraph &graph, const SymbolTable &symbols,
           const DenseSet<Operation *> &collective, const Shortages &shortages);

  /// Whether a failed invocation can reach a part of the skeleton of
  /// `function`.
  bool isWalked(Operation *function) const { return walked.contains(function); }

  /// Whether `op` is, holds or calls a *collective*: a barrier, or another op
  /// that the whole workgroup must run together.
  bool holdsCollective(Operation *op) const { return holders.contains(op); }

  /// Whether the function that holds `op` is in Shortages::passing.
  bool passesBarriers(Operation *op) const {
    return shortages.passing.contains(
        op->getParentOfType<FunctionOpInterface>());
  }

  /// Whether a failed invocation runs the collective `op` with the others.
  bool isPassed(Operation *op) const;

  /// The segments of a block of the skeleton, one before each skeleton op.
  ArrayRef<Segment> getSegments(Block *block) const {
    return segments.at(block);
  }

  /// Whether an invocation may have failed by the time it reaches `op`, a
  /// skeleton op or terminator, or the start of `segment`.
  bool mayHaveFailed(Operation *op) const { return failedAt.contains(op); }
  bool mayHaveFailed(const Segment &segment) const {
    return failedIn.contains(&segment);
  }

  /// The ops of `segment` that a failed invocation may have to skip.
  ArrayRef<Operation *> getGuardedOps(const Segment &segment) const {
    return ArrayRef(segment.ops)
        .drop_front(mayHaveFailed(segment) ? 0 : segment.firstAbort);
  }

  /// Whether `op` is a branch or a loop's test whose condition a failed
  /// invocation cannot compute. Where it can, the ops that compute the
  /// condition are `isHoisted`: they stay outside the guard of their segment.
  bool needsVote(Operation *op) const;
  bool isHoisted(Operation *op) const { return hoisted.contains(op); }

  /// The ops that the whole workgroup must reach for the sake of a vote, in no
  /// order: those that need one, and the first guarded op of a segment whose
  /// jumps do.
  SmallVector<Operation *> findVotes() const;

  /// Whether `op` is a loop that looks for failures once, after its end, and
  /// not at each of its barriers; see isQuietLoop.
  bool isQuiet(Operation *op) const { return quiet.contains(op); }

private:
  bool isSimpleDecider(Operation *op) const;
  void split(Block &block);
  void findJumps(Segment &segment);
  bool propagate(Block &block, bool failed);
  bool propagate(Operation *op, bool failed);
  bool note(DenseSet<Operation *> &set, Operation *op, bool value);
  bool alwaysSynchronizes(Block &block) const;
  void findLostValues(Block &block);
  void markLost(Value value);
  bool endsIfAllFail(scf::WhileOp loop) const;
  void findFollowable(Block &block);
  void hoistSlice(Value value);

  const CallGraph &graph;
  const SymbolTable &symbols;
  const Shortages &shortages;
  Uniformity uniformity;
  Operation *function = nullptr;

  DenseSet<Operation *> holders, walked, synchronizing, quiet;
  DenseMap<Block *, SmallVector<Segment, 0>> segments;
  /// The targets of jumps that enclose the current op of `split`. The flag says
  /// whether a jump to that target would skip a part of the skeleton.
  SmallVector<std::pair<Operation *, bool>> targets;

  /// Where an invocation may have failed already: before an op, at the start of
  /// a function or an iteration, and at the end of a function or block.
  DenseSet<Operation *> failedAt, failedAtStart, failedAtEnd;
  DenseSet<const Segment *> failedIn;
  bool changed = false;

  /// A failed invocation skips the ops that define `skipped`. Those values
  /// could be recomputed for it, unless they are also `lost`.
  DenseSet<Value> skipped, lost, sliced;
  SmallVector<Value> newlyLost;
  DenseSet<Operation *> followable, hoisted;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_SKELETON_H
