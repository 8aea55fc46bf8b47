// How the invocations of a workgroup learn that one of them has failed.

#ifndef SHADERDIALECT_LIB_ABORTS_WORKGROUP_H
#define SHADERDIALECT_LIB_ABORTS_WORKGROUP_H

#include "FailureState.h"

namespace mlir::shader {

/// Each invocation counts the barriers that it passes: its *epoch*. A word of
/// workgroup memory holds the least epoch in which any has failed. Between two
/// barriers all agree on whether that is below their own, however late they
/// look: a fast invocation that fails meanwhile cannot change the answer, as it
/// could with a plain flag. A failure costs the others nothing but that look.
///
/// A vote's barriers are not the program's, so it has two flags of its own,
/// which it uses in turn.
class Workgroup {
public:
  Workgroup(Globals &globals, FailureState &state)
      : globals(globals), state(state) {}

  /// Clears the words that the code so far uses, at the start of an entry
  /// point.
  /// If `barrier` runs before anything can fail, no further one is needed.
  LogicalResult initialize(Emitter &emit, EntryOp entry, BarrierOp barrier);

  /// Tells the others, just after the invocation has failed.
  void raise(Emitter &emit);

  /// Whether another had failed before a barrier that this one has passed. The
  /// invocation then counts as stopped there, and its own failure as nothing.
  Value isSuperseded(Emitter &emit);

  /// Starts the next epoch after `barrier`, or after a new one.
  void pass(Emitter &emit, BarrierOp barrier);

  /// Leaves if any invocation failed in an earlier epoch.
  void stopIfFailed(Emitter &emit);

  /// Whether any invocation has failed so far. It takes a barrier.
  Value poll(Emitter &emit);

  /// Gives failed invocations the i32 `value` of the others, which must agree.
  /// If all have failed, they leave.
  Value vote(Emitter &emit, Value value);

private:
  Value getWord(Emitter &emit, Value index);
  Value read(Emitter &emit, Value pointer);
  func::FuncOp createVote(Location loc);

  Globals &globals;
  FailureState &state;
  GlobalOp words;
  bool usesFlags = false;
  func::FuncOp raiseFunction, voteFunction;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_WORKGROUP_H
