// Where some invocations of a workgroup may be away from the others.
//
// The *holders* are the barriers, and the constructs and calls that hold one.
// The runs of other ops between them are *segments*. An invocation is *away*
// from a jump that the others may not take until the end of the jump's target.
// Nobody is away after a barrier, or the workgroup would have stopped there.

#ifndef SHADERDIALECT_LIB_CHECKS_BARRIER_PLAN_H
#define SHADERDIALECT_LIB_CHECKS_BARRIER_PLAN_H

#include "ShaderDialect/Analysis/Uniformity.h"

namespace mlir::shader::barrier {

/// What a holder or a terminator needs, with the segment that ends at it.
struct Step {
  /// Somebody may be away at the start of the segment, or at its end.
  bool isGuarded = false, mayBeAway = false;
  /// Those who take a jump out of the segment only note it. If it `mayPart`,
  /// they may be fewer than all who entered.
  bool defersJumps = false, mayPart = false;
  /// The branch or loop becomes jumps, since not all may agree on its condition
  /// or be able to compute it. In the first case it is `doubtful`.
  bool isSplit = false, isDoubtful = false;
  /// Somebody may be away at the start of an iteration.
  bool countsFirst = false;
  /// Somebody may be away at the end of the block or of the split construct;
  /// and nobody is after it.
  bool rejoins = false, reunites = false;
};

struct FunctionPlan {
  /// Whether somebody may be away just before `op`, or for a terminator or a
  /// holder, where it makes its choice.
  bool mayBeApartAt(Operation *op) const;
  DenseMap<Operation *, Step> steps;
  /// Ops of segments that even those who are away may run.
  DenseSet<Operation *> harmless;
  /// Whether somebody may be away when it is called.
  bool isEnteredApart = false;
};

/// Whether `op` is a control barrier of workgroup scope.
bool isWorkgroupBarrier(Operation *op);

/// The jumps in `op`, itself included, that lead out of it.
SmallVector<Operation *> findJumpsOutOf(Operation *op);

/// The arms of a branch in the order in which they run once it is split. Those
/// without a holder come first: who aborts there is not missed at a barrier.
SmallVector<Block *> orderArms(Operation *branch,
                               function_ref<bool(Operation *)> isHolder);

/// Has an entry for each of `functions`, which come callers first, in which
/// somebody may be away at a holder.
llvm::MapVector<Operation *, FunctionPlan>
makePlans(ArrayRef<FunctionOpInterface> functions, const CallGraph &graph,
          const SymbolTable &symbols, const Uniformity &uniformity);

} // namespace mlir::shader::barrier

#endif // SHADERDIALECT_LIB_CHECKS_BARRIER_PLAN_H
