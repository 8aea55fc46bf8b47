// What an invocation remembers of its failure, in private variables. Drivers
// inline every call and keep these in registers, so they cost what a status
// result would, and leave every signature as it is.

#ifndef SHADERDIALECT_LIB_ABORTS_FAILURESTATE_H
#define SHADERDIALECT_LIB_ABORTS_FAILURESTATE_H

#include "ShaderDialect/Aborts/AbortStrategy.h"
#include "Sites.h"

namespace mlir::shader {

class FailureState {
public:
  /// The word that holds the site has the count of its values above this bit.
  static constexpr uint32_t kSiteBits = 20;

  FailureState(Globals &globals, const Sites &sites, bool keepsDetails)
      : globals(globals), sites(sites), keepsDetails(keepsDetails) {}

  /// A private variable that starts as zero, made on first use.
  GlobalOp get(const Twine &name, Type type);

  /// Zero until the invocation fails.
  Value loadSite(Emitter &emit);
  Value hasFailed(Emitter &emit) {
    return emit.unequal(loadSite(emit), emit.i32(0));
  }
  Value isAlive(Emitter &emit) {
    return emit.equal(loadSite(emit), emit.i32(0));
  }

  void record(Emitter &emit, AbortOp abort);

  /// Makes the invocation fail because another has: it is not reported.
  void recordStop(Emitter &emit);

  /// Whether the failure of the invocation only follows from another's.
  GlobalOp getSuperseded(Emitter &emit) {
    return get("superseded", emit.getI1Type());
  }

  /// Adds `call` to the path, just after the invocation has failed in it.
  void recordCall(Emitter &emit, func::CallOp call);
  bool changesPath(func::CallOp call) const;

  /// Leaves the entry point, failed or not. Each call on the way out must be
  /// followed by leaveIfStopped.
  void stop(Emitter &emit);
  void leaveIfStopped(Emitter &emit);
  void setStopped(Emitter &emit);

  /// Fills in what was recorded.
  void read(Emitter &emit, Event &event);

private:
  Globals &globals;
  const Sites &sites;
  bool keepsDetails;
  llvm::StringMap<GlobalOp> variables;
};

/// Returns from the function, with results that nobody will read.
void leaveFunction(Emitter &emit);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ABORTS_FAILURESTATE_H
