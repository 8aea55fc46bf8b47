// Keeps an abort safe ahead of an op that needs its whole subgroup, as one on a
// cooperative matrix does.

#ifndef SHADERDIALECT_LIB_ABORTS_SUBGROUPS_H
#define SHADERDIALECT_LIB_ABORTS_SUBGROUPS_H

#include "FailureState.h"

namespace mlir::shader {

bool needsWholeSubgroup(Operation *op);

/// A failed invocation does nothing for its subgroup: it just stays away. The
/// others count themselves before such an op. A correct program has them all
/// there, so if there are fewer than at the start one has failed, and they stop
/// too. Those that come to no such op finish.
class Subgroups {
public:
  explicit Subgroups(FailureState &state) : state(state) {}

  /// What is known of the function that is guarded.
  struct Setting {
    /// Whether a failed invocation stays active; see goOnWithoutEffects.
    bool goesOn;
    /// Whether no invocation gets past a barrier once one has failed.
    bool barriersStop;
    /// Whether an op is an abort, or a call that may end in one.
    function_ref<bool(Operation *)> mayFail;
  };

  /// Adds the counts to `function`, each with a shader.abort that has no site.
  void guard(FunctionOpInterface function, const Setting &setting);

  bool isGuarded(Operation *function) const {
    return guarded.contains(function);
  }
  bool hasGuards() const { return !guarded.empty(); }

  /// Takes the first count, at the start of an entry point.
  void initialize(Emitter &emit);

private:
  FailureState &state;
  DenseSet<Operation *> guarded;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_SUBGROUPS_H
