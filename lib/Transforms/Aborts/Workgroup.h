// How the invocations of a workgroup learn that one of them has failed.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_ABORTS_WORKGROUP_H
#define SHADERDIALECT_LIB_TRANSFORMS_ABORTS_WORKGROUP_H

#include "FailureState.h"

namespace mlir::shader {

/// Four words of workgroup memory: two flags and a ballot. Polls use the flags
/// in turn. With only one, a fast invocation could fail and raise it for the
/// next barrier while a slow one was still reading it for the last.
class Workgroup {
public:
  Workgroup(Globals &globals, FailureState &state)
      : globals(globals), state(state) {}

  /// Lowers the flags, at the start of an entry point that polls.
  LogicalResult initialize(Emitter &emit, EntryOp entry);

  /// Whether any invocation has failed. The poll uses `barrier`, which stands
  /// at the insertion point, or else a new one.
  Value poll(Emitter &emit, BarrierOp barrier = {});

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
  func::FuncOp voteFunction;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_ABORTS_WORKGROUP_H
