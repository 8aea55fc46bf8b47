// How the invocations of a workgroup learn that one of them has failed.

#ifndef SHADERDIALECT_LIB_ABORTS_WORKGROUP_H
#define SHADERDIALECT_LIB_ABORTS_WORKGROUP_H

#include "FailureState.h"
#include "Room.h"

namespace mlir::shader {

class Workgroup {
public:
  virtual ~Workgroup();

  /// Clears the words that the code so far uses, at the start of an entry
  /// point. If `barrier` runs before anything can fail, no further one is
  /// needed.
  virtual void initialize(Emitter &emit, EntryOp entry, BarrierOp barrier) = 0;

  /// Tells the others, just after the invocation has failed. If another had
  /// failed before a barrier that this one has passed, it is superseded: it
  /// counts as stopped there, and its own failure as nothing.
  virtual void raise(Emitter &emit) = 0;

  /// Moves past `barrier`. Null stands for another op of the whole workgroup,
  /// before which the invocations must meet.
  virtual void pass(Emitter &emit, BarrierOp barrier) = 0;

  /// Leaves if any invocation failed before the last barrier that was passed.
  virtual void stopIfFailed(Emitter &emit) = 0;

  /// Whether any invocation has failed so far. It takes a barrier.
  virtual Value poll(Emitter &emit) = 0;

  /// Gives failed invocations the i32 `value` of the others, which must agree.
  /// If all have failed, they leave.
  virtual Value vote(Emitter &emit, Value value) = 0;

  /// The bitwise or of the i32 `value` of all, or else the `greatest`.
  virtual Value reduce(Emitter &emit, Value value, bool greatest) = 0;
};

/// One that has words of its own, for a `room` that is not borrowed.
std::unique_ptr<Workgroup> createWorkgroup(Globals &globals,
                                           FailureState &state, Room room);

/// One that borrows the memory of `entry`, and serves no other entry point.
std::unique_ptr<Workgroup> createBorrowedWorkgroup(Globals &globals,
                                                   FailureState &state,
                                                   EntryOp entry, Room room);

/// The semantics of a barrier that acquires and releases workgroup memory.
constexpr uint32_t kWorkgroupSemantics = 0x108;

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_WORKGROUP_H
