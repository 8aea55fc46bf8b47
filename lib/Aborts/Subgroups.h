// Keeps an abort safe ahead of an op that its whole subgroup must run together,
// such as an op on a cooperative matrix.

#ifndef SHADERDIALECT_LIB_ABORTS_SUBGROUPS_H
#define SHADERDIALECT_LIB_ABORTS_SUBGROUPS_H

#include "FailureState.h"

namespace mlir::shader {

bool needsWholeSubgroup(Operation *op);

/// A failed invocation does not follow its subgroup to such an op. Instead, the
/// live invocations count themselves with a ballot before the op. In a correct
/// program the whole subgroup arrives, so a count below that at the start of
/// the entry point means that an invocation has failed, and the rest stop too.
/// Invocations that reach no such op finish.
class Subgroups {
public:
  explicit Subgroups(FailureState &state) : state(state) {}

  /// What is known of the function that is guarded.
  struct Setting {
    /// Whether a failed invocation stays active; see goOnWithoutEffects.
    bool goesOn;
    /// Whether a barrier stops the whole workgroup once an invocation has
    /// failed.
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
