// What a workgroup reports when only a part of it has reached a barrier.

#ifndef SHADERDIALECT_LIB_CHECKS_BARRIER_FINDINGS_H
#define SHADERDIALECT_LIB_CHECKS_BARRIER_FINDINGS_H

#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/OtherPlaces.h"

namespace mlir::shader::barrier {

/// An op for which isWorkgroupReduction.
Value reduce(Emitter &emit, Opcode opcode, Value word);

/// What happens at a barrier that only a part of the workgroup reaches.
enum class IfMissed : uint8_t { Report, Ignore };

class Findings {
public:
  /// `entries` are those with barriers.
  Findings(Globals &globals, ArrayRef<EntryOp> entries, IfMissed ifMissed);

  /// Both count from 1, across the module.
  int64_t numberTarget() { return ++targets; }
  int64_t numberPlace(StringRef label, Operation *op) {
    return places.add(label, op) + 1;
  }

  /// Stops a workgroup of which some are away. Those have their `place`.
  void report(Emitter &emit, Value isPresent, Value place);

  /// Called once all places have their numbers.
  void finish();

  const IfMissed ifMissed;

private:
  Value findFirst(Emitter &emit, Value matches);

  Globals &globals;
  SmallVector<EntryOp> entries;
  OtherPlaces places;
  int64_t targets = 0;
  /// Null unless reports name invocations.
  GlobalOp localId, globalId;
  /// Each abort, with its choice of a place and the invocation that went there.
  SmallVector<std::tuple<AbortOp, Value, Value>> pending;
};

} // namespace mlir::shader::barrier

#endif // SHADERDIALECT_LIB_CHECKS_BARRIER_FINDINGS_H
