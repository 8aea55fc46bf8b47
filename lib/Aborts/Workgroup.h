// How the invocations of a workgroup learn that one of them has failed.

#ifndef SHADERDIALECT_LIB_ABORTS_WORKGROUP_H
#define SHADERDIALECT_LIB_ABORTS_WORKGROUP_H

#include "FailureState.h"
#include "Room.h"

namespace mlir::shader {

class Workgroup {
public:
  virtual ~Workgroup();

  /// Clears the status words, at the start of an entry point. Call this last,
  /// since it clears only the words that are in use by then. If `barrier` runs
  /// before anything can fail, it orders the clearing; if null, a barrier is
  /// added.
  virtual void initialize(Emitter &emit, EntryOp entry, BarrierOp barrier) = 0;

  /// Tells the workgroup that this invocation has just failed. If another
  /// invocation failed before a barrier that this invocation has passed, the
  /// new failure is *superseded* and not reported: the invocation should have
  /// stopped at that barrier.
  virtual void raise(Emitter &emit) = 0;

  /// Counts `barrier` as passed, and moves `emit` behind it. A null `barrier`
  /// stands for another collective, before which the invocations must meet.
  virtual void pass(Emitter &emit, BarrierOp barrier) = 0;

  /// Leaves if any invocation failed before the last barrier that was passed.
  virtual void stopIfFailed(Emitter &emit) = 0;

  /// Whether any invocation has failed so far. This adds a barrier.
  virtual Value poll(Emitter &emit) = 0;

  /// Gives failed invocations the i32 `value` of the live invocations, which
  /// must all have the same value. If every invocation has failed, the
  /// workgroup leaves.
  virtual Value vote(Emitter &emit, Value value) = 0;

  /// Reduces the i32 `value` over the workgroup: to the maximum if `greatest`,
  /// and otherwise by bitwise or.
  virtual Value reduce(Emitter &emit, Value value, bool greatest) = 0;
};

/// A Workgroup that uses status words, for a `room` that is not borrowed.
std::unique_ptr<Workgroup> createWorkgroup(Globals &globals,
                                           FailureState &state, Room room);

/// A Workgroup that borrows a scalar from the memory of `entry`. It serves only
/// that entry point.
std::unique_ptr<Workgroup> createBorrowedWorkgroup(Globals &globals,
                                                   FailureState &state,
                                                   EntryOp entry, Room room);

/// Lowers each op of `function` that isWorkgroupReduction. `workgroup` is null
/// in a stage without workgroup memory. An invocation that has failed takes
/// part with zero; `state` is null if none can be there.
LogicalResult lowerReductions(Operation *function, Workgroup *workgroup,
                              FailureState *state);

/// The semantics of a barrier that acquires and releases workgroup memory.
constexpr uint32_t kWorkgroupSemantics = 0x108;

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_WORKGROUP_H
