// What an abort means to each stage.

#ifndef SHADERDIALECT_LIB_ABORTS_STAGES_H
#define SHADERDIALECT_LIB_ABORTS_STAGES_H

#include "Workgroup.h"

namespace mlir::shader {

/// Copies each function that entry points share, unless its aborts are lowered
/// alike for all of them. That takes the same stage, the same kind of Room, and
/// agreement on whether failed invocations keep running (see GoOn.cpp).
void separateEntries(Globals &globals,
                     const DenseMap<Operation *, Room> &rooms);

/// Fills in the execution model and the words that name the invocation.
void identifyInvocation(Emitter &emit, Globals &globals, EntryOp entry,
                        Event &event);

/// The code around the body of an entry point that may abort.
class StageLowering {
public:
  StageLowering(Globals &globals, FailureState &state, bool markFragments)
      : globals(globals), state(state), markFragments(markFragments) {}

  /// Whether the stage must learn, after its body, if any invocation of the
  /// workgroup has failed.
  static bool pollsAtEnd(Stage stage);
  static bool hasEpilogue(Stage stage) {
    return pollsAtEnd(stage) || stage == Stage::Fragment;
  }

  /// Saves the counts of meshes and of primitives for the epilogue. A task
  /// shader then stops where it would have launched its meshes.
  void deferCounts(EntryOp entry, const CallGraph &graph);

  void emitPrologue(Emitter &emit, EntryOp entry);
  /// `workgroup` is null in a stage without workgroup memory.
  void emitEpilogue(Emitter &emit, EntryOp entry, Workgroup *workgroup);

  /// Notes which outputs the entry points write. Call this before any function
  /// changes.
  void findWrittenOutputs();

private:
  /// A whole output, or one member of its block. For an array of blocks, that
  /// member of each element.
  struct Output {
    GlobalOp global;
    std::optional<int64_t> member;
  };

  SmallVector<GlobalOp> getOutputs(EntryOp entry);
  Output findOutput(EntryOp entry, StringRef builtin);
  bool isWritten(Output output) const;
  void zeroOutputs(Emitter &emit, EntryOp entry);
  void finishFragment(Emitter &emit, EntryOp entry);
  void launchMeshes(Emitter &emit, EntryOp entry, Value anyFailed);
  void cullPrimitives(Emitter &emit, EntryOp entry, Value anyFailed);

  Globals &globals;
  FailureState &state;
  bool markFragments;
  DenseMap<Operation *, GlobalOp> payloads;
  DenseSet<Operation *> deferred;
  /// The functions that launch meshes, or call one that does.
  std::optional<DenseSet<Operation *>> launchers;
  /// Pairs of an output and a member that is used, or -1 for the whole.
  DenseSet<std::pair<Operation *, int64_t>> written;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_STAGES_H
