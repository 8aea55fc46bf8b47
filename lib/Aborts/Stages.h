// What an abort means to each stage.

#ifndef SHADERDIALECT_LIB_ABORTS_STAGES_H
#define SHADERDIALECT_LIB_ABORTS_STAGES_H

#include "Workgroup.h"

namespace mlir::shader {

/// Gives entry points their own copies of the functions that they share, unless
/// an abort is lowered alike in them: in one stage, with the same kind of room,
/// and with failed invocations that either go on or do not.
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

  /// Whether the stage has work to do after its body, in workgroups or alone.
  static bool pollsAtEnd(Stage stage);
  static bool hasEpilogue(Stage stage) {
    return pollsAtEnd(stage) || stage == Stage::Fragment;
  }

  /// Makes the ops that set counts leave them for the epilogue. A task shader
  /// then stops where it would have launched its meshes.
  void deferCounts(EntryOp entry, const CallGraph &graph);

  void emitPrologue(Emitter &emit, EntryOp entry);
  /// `workgroup` is null in a stage without workgroup memory.
  void emitEpilogue(Emitter &emit, EntryOp entry, Workgroup *workgroup);

  /// Before any function changes: notes what the entry points write.
  void findWrittenOutputs();

private:
  /// An output, or one member of it, or of each of its elements.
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
