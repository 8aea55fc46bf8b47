// Where a failed invocation may be, in the functions that hold barriers.
//
// Such an invocation must reach the barrier that the others reach, without
// computing anything on the way. So it follows the *skeleton*: the barriers,
// the constructs and calls that hold one, and the jumps between them. It skips
// the *segments*, the runs of other ops in between.

#ifndef SHADERDIALECT_LIB_ABORTS_SKELETON_H
#define SHADERDIALECT_LIB_ABORTS_SKELETON_H

#include "ShaderDialect/Analysis/Uniformity.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::shader {

struct Segment {
  SmallVector<Operation *> ops;
  /// The skeleton op or terminator that follows.
  Operation *next = nullptr;
  /// The jumps out of the segment. If one of them can skip a part of the
  /// skeleton, the segment decides where a failed invocation goes.
  SmallVector<Operation *> jumps;
  bool decides = false;
  /// The index of the first op that may abort, or the number of ops.
  size_t firstAbort = 0;
};

/// The functions whose workgroup has no words of its own.
struct Shortages {
  /// Their barriers stop nobody.
  DenseSet<Operation *> passing;
  /// They can borrow memory, so that the workgroup can still agree.
  DenseSet<Operation *> borrowing;
};

class Skeleton {
public:
  /// Takes functions in which an abort follows each call that may fail and
  /// holds no barrier.
  Skeleton(const CallGraph &graph, const SymbolTable &symbols,
           const DenseSet<Operation *> &collective, const Shortages &shortages);

  /// Whether a failed invocation can reach a part of the skeleton of
  /// `function`.
  bool isWalked(Operation *function) const { return walked.contains(function); }

  /// Whether `op` is, holds or calls an op of the whole workgroup.
  bool holdsCollective(Operation *op) const { return holders.contains(op); }

  /// Whether the barriers of the function that holds `op` stop nobody.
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

  /// Whether a failed invocation can work out for itself where the branch or
  /// loop `op` goes. Then the ops that it needs are `isHoisted`.
  bool isFollowable(Operation *op) const { return followable.contains(op); }
  bool isHoisted(Operation *op) const { return hoisted.contains(op); }

  /// Whether `op` is a loop whose barriers stop nobody; see isQuietLoop.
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
  /// The blocks and the function that are open in `split`, each with whether a
  /// part of the skeleton stands between the current op and its end.
  SmallVector<std::pair<Operation *, bool>> targets;

  /// Failure may have happened before an op, at the start of a function or an
  /// iteration, or at the end of a function or block.
  DenseSet<Operation *> failedAt, failedAtStart, failedAtEnd;
  DenseSet<const Segment *> failedIn;
  bool changed = false;

  /// A failed invocation skips the definitions of `skipped`. It can repeat
  /// those that are not `lost`.
  DenseSet<Value> skipped, lost, sliced;
  SmallVector<Value> newlyLost;
  DenseSet<Operation *> followable, hoisted;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_SKELETON_H
