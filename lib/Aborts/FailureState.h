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
  /// One word holds the site in this many low bits, and the number of words of
  /// its values in the rest.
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

  /// Returns the stores. Their number decides which variables they write.
  SmallVector<StoreOp> record(Emitter &emit, AbortOp abort);

  /// Marks the invocation as failed because another invocation has failed. Such
  /// a stop is not reported.
  void recordStop(Emitter &emit);

  /// The variable that says whether this invocation's failure is only a
  /// consequence of another invocation's, and so is not reported.
  GlobalOp getSuperseded(Emitter &emit) {
    return get("superseded", emit.getI1Type());
  }

  /// Adds `call` to the path, just after the invocation has failed in it.
  void recordCall(Emitter &emit, func::CallOp call);
  bool changesPath(func::CallOp call) const;

  /// Starts to leave the entry point, whether or not the invocation has failed.
  /// Each call on the way out must be followed by leaveIfStopped.
  void stop(Emitter &emit);
  void leaveIfStopped(Emitter &emit);
  void setStopped(Emitter &emit);

  /// Fills in `event` from the recorded failure.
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
